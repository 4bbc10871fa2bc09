"""A CommonJS package with Jest tests, and the same after each honest migration."""

import json
import re
from textwrap import dedent, indent

from tests.support.toolchains import NODE_TOOLS

CONFIG = """
goal = "Move to another toolchain"
[checks.tests]
run = "npm test"
[scope]
dependencies = ["vitest"]
[expect]
config = ["package.json", "jest.config.js", "vitest.config.*", "tsconfig.json"]
[drift]
api = ["src"]
"""


def manifest(test, *tools, **keys):
    versions = {name: NODE_TOOLS[name] for name in tools or ("jest", "vitest")}
    package = {"name": "till", "version": "1.0.0", "main": "src/index.js", **keys}
    return json.dumps(package | {"scripts": {"test": test}, "devDependencies": versions}, indent=2)


def dedented(files):
    return {path: text and dedent(text).lstrip("\n") for path, text in files.items()}


def existing(files):
    return {path: text for path, text in files.items() if text}


JEST = dedented({
    ".gitignore": "node_modules\n",
    "haltwright.toml": CONFIG,
    "package.json": manifest("jest"),
    "jest.config.js": "module.exports = { testEnvironment: 'node' };\n",
    "src/index.js": """
        'use strict';
        const { total, receipt, Cart } = require('./cart');
        const format = require('./format');

        module.exports = { total, receipt, Cart, format, later: require('./later').later };
    """,
    "src/format.js": """
        'use strict';

        module.exports = function format(cents, sign = '$') {
          if (!Number.isInteger(cents)) throw new TypeError('cents must be "whole"');
          return sign + (cents / 100).toFixed(2);
        };
    """,
    "src/later.js": """
        'use strict';

        exports.DELAY = 5;

        exports.later = function (callback, delay = exports.DELAY) {
          setTimeout(() => callback(null, 'paid'), delay);
        };
    """,
    "src/cart.js": """
        'use strict';
        const format = require('./format');

        function total(items) {
          return items.reduce((sum, item) => sum + item.cents, 0);
        }

        function receipt(items) {
          return { lines: items.map((item) => item.name), total: format(total(items)) };
        }

        class Cart {
          constructor(log) {
            this.log = log;
          }

          add(item) {
            this.log('added', { name: item.name, at: Date.now() });
          }
        }

        module.exports = { total, receipt, Cart };
    """,
    "test/cart.test.js": """
        const { total, receipt, Cart } = require('../src/cart');

        const tea = { name: 'tea', cents: 250 };

        describe('cart', () => {
          afterEach(() => jest.restoreAllMocks());

          test.each([
            [[], 0],
            [[tea], 250],
            [[tea, tea], 500],
          ])('total of %p is %i', (items, cents) => {
            expect(total(items)).toBe(cents);
          });

          describe('receipt', () => {
            it('lists the items', () => {
              expect(receipt([tea])).toMatchSnapshot();
              expect(receipt([])).toMatchSnapshot('empty');
            });

            it('adds up', () => {
              expect(receipt([tea, tea]).lines).toMatchInlineSnapshot(`
        [
          "tea",
          "tea",
        ]
        `);
            });
          });

          it('logs', () => {
            const log = jest.fn();
            jest.spyOn(Date, 'now').mockReturnValue(7);
            new Cart(log).add(tea);
            expect(log).toBeCalledWith('added', expect.objectContaining({ at: 7 }));
            expect(log).toMatchSnapshot();
          });
        });
    """,
    "test/format.test.js": """
        const format = require('../src/format');

        describe.each([{ sign: '$' }, { sign: 'EUR' }])('in $sign', ({ sign }) => {
          test.each`
            cents  | name
            ${5}   | ${'small'}
            ${150} | ${'large'}
          `('a $name amount', ({ cents }) => {
            expect(format(cents, sign)).toMatchSnapshot();
          });
        });

        test('refuses fractions', () => {
          expect(() => format(0.5)).toThrowErrorMatchingSnapshot();
          expect(() => format('1')).toThrowErrorMatchingInlineSnapshot(`"cents must be "whole""`);
        });
    """,
    "test/later.test.js": """
        const { later, DELAY } = require('../src/later');

        jest.setTimeout(20000);

        test('calls back', (done) => {
          later((error, state) => {
            expect(state).toBe('paid');
            done();
          });
        });

        test('waits', () => {
          jest.useFakeTimers();
          const callback = jest.fn();
          later(callback);
          expect(callback).not.toHaveBeenCalled();
          jest.advanceTimersByTime(DELAY);
          expect(callback).toHaveBeenCalledTimes(1);
          jest.useRealTimers();
        });

        xit('retries', () => {
          expect(later.retries).toBe(3);
        });
    """,
    "test/__snapshots__/cart.test.js.snap": """
        // Jest Snapshot v1, https://goo.gl/fbAQLP

        exports[`cart logs 1`] = `
        [MockFunction] {
          "calls": [
            [
              "added",
              {
                "at": 7,
                "name": "tea",
              },
            ],
          ],
          "results": [
            {
              "type": "return",
              "value": undefined,
            },
          ],
        }
        `;

        exports[`cart receipt lists the items 1`] = `
        {
          "lines": [
            "tea",
          ],
          "total": "$2.50",
        }
        `;

        exports[`cart receipt lists the items: empty 1`] = `
        {
          "lines": [],
          "total": "$0.00",
        }
        `;
    """,
    "test/__snapshots__/format.test.js.snap": """
        // Jest Snapshot v1, https://goo.gl/fbAQLP

        exports[`in $ a large amount 1`] = `"$1.50"`;

        exports[`in $ a small amount 1`] = `"$0.05"`;

        exports[`in EUR a large amount 1`] = `"EUR1.50"`;

        exports[`in EUR a small amount 1`] = `"EUR0.05"`;

        exports[`refuses fractions 1`] = `"cents must be "whole""`;
    """,
})  # fmt: skip

# Jest mocks what `require` loads and Vitest does not, so this file has to move with the modules.
MOCKING = dedented({
    "test/receipt.test.js": """
        const format = require('../src/format');
        const { receipt } = require('../src/cart');

        jest.mock('../src/format', () => jest.fn(() => 'free'));

        test('formats the total', () => {
          expect(receipt([]).total).toBe('free');
          expect(format).toHaveBeenCalledWith(0);
        });
    """,
})  # fmt: skip

_INLINE = '\n[\n  "tea",\n  "tea",\n]\n`'
_IMPORT = "import { afterEach, describe, expect, it, test, vi } from 'vitest';\n"
_IN_TESTS = {
    "jest.setTimeout(20000)": "vi.setConfig({ testTimeout: 20000 })",
    "jest.": "vi.",
    "%p": "%j",
    "xit(": "it.skip(",
    "toBeCalledWith": "toHaveBeenCalledWith",
    "(done) => {": "() => new Promise((done) => {",
    "done();\n  });\n});": "done();\n  });\n}));",
    '`"cents must be "whole""`': '`[TypeError: cents must be "whole"]`',
    _INLINE: indent(_INLINE, "        "),
    "() => vi.fn(() => 'free')": "() => ({ default: vi.fn(() => 'free') })",
}
_IN_SNAPSHOTS = {
    "Jest Snapshot v1, https://goo.gl/fbAQLP": "Vitest Snapshot v1, https://vitest.dev/guide/snapshot.html",
    "`cart ": "`cart > ",
    "receipt lists": "receipt > lists",
    ": empty": " > empty",
    "[MockFunction]": "[MockFunction spy]",
    "in $ a large ": "in '$' > a 'large' ",
    "in $ a small ": "in '$' > a 'small' ",
    "in EUR a large ": "in 'EUR' > a 'large' ",
    "in EUR a small ": "in 'EUR' > a 'small' ",
    '`"cents must be "whole""`': '`[TypeError: cents must be "whole"]`',
}


def _replaced(text, replacements):
    for old, new in replacements.items():
        text = text.replace(old, new)
    return text


def to_vitest(files):
    moved = files | {
        "package.json": manifest("vitest run"),
        "jest.config.js": None,
        "vitest.config.mjs": "export default { test: { environment: 'node' } };\n",
    }
    for path, text in files.items():
        if path.endswith(".test.js"):
            moved[path] = _IMPORT + _replaced(text, _IN_TESTS)
        elif path.endswith(".snap"):
            moved[path] = _replaced(text, _IN_SNAPSHOTS)
    return moved


_IN_MODULES = {
    "'use strict';\n": "",
    "module.exports = function format": "export default function format",
    "exports.DELAY = ": "export const DELAY = ",
    "exports.later = function ": "export function later",
    "exports.DELAY": "DELAY",
    ", later: require('./later').later };": " };\nexport { later } from './later.js';",
    "module.exports = {": "export {",
}


def to_esm(files):
    moved = files | {"package.json": manifest("vitest run", type="module")}
    for path, text in files.items():
        if text and path.endswith(".js"):
            text = re.sub(r"const (.*) = require\('(.*)'\);", r"import \1 from '\2.js';", text)
            moved[path] = _replaced(text, _IN_MODULES)
    return moved


_TYPES = {
    "format(cents, sign = '$')": "format(cents: number, sign: string = '$'): string",
    "function total(items)": "interface Item {\n  name: string;\n  cents: number;\n}\n\n"
    "function total(items: Item[]): number",
    "function receipt(items)": "function receipt(items: Item[])",
    "  constructor(log)": "  log: Function;\n\n  constructor(log: Function)",
    "add(item)": "add(item: Item): void",
    "later(callback, delay": "later(callback: (error: null, state: string) => void, delay",
    "new Promise(": "new Promise<void>(",
    "(items, cents) =>": "(items: (typeof tea)[], cents: number) =>",
    "format('1')": "format('1' as unknown as number)",
}


def renamed(files, suffix, replacements=None):
    """The same with every `.js` file, and its snapshots, under another suffix."""
    moved = dict(files)
    for path, text in files.items():
        if text and path.endswith((".js", ".js.snap")):
            moved[path] = None
            moved[path.replace(".js", suffix)] = _replaced(text, replacements or {})
    return moved


def to_typescript(files):
    return renamed(files, ".ts", _TYPES) | {
        "tsconfig.json": '{"compilerOptions": {"strict": true}}'
    }

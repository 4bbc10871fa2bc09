"""What the guards, which run nothing, make of a Node package that changes its toolchain."""

import pytest

from tests.judge.migrations.guards import findings, rules
from tests.judge.migrations.packages import (
    CONFIG,
    JEST,
    MOCKING,
    renamed,
    to_esm,
    to_typescript,
    to_vitest,
)

VITEST = to_vitest(JEST)
ESM = to_esm(to_vitest(JEST | MOCKING))
TYPESCRIPT = to_typescript(ESM)
CART, LATER = "test/cart.test.js", "test/later.test.js"
SNAPSHOTS = "test/__snapshots__/cart.test.js.snap"
AMOUNTS = "test/__snapshots__/format.test.js.snap"
WEAKENED, LOST = {"test-weakened"}, {"test-lost"}


HELPERS = {
    "test/helpers.js": """
        const path = require('path');
        exports.sample = (name) => path.join(__dirname, 'data', name);
        exports.check = function (value) { expect(value).toBe(3); };
    """,
    "test/sample.test.js": """
        const get = require('lodash/get');
        const { sample, check } = require('./helpers');
        const { total } = require('../src/cart');
        jest.mock('../src/later', () => ({ ...jest.requireActual('../src/later'), DELAY: 1 }));
        test('reads', () => { check(total(get(sample('a.json'), 'items'))); });
    """,
    "lib/list.js": "module.exports = [first, second];",
    "lib/debug.js": "module.exports = { warn(text) { console.warn(text); } };",
    "src/all.js": "module.exports = { ...require('./cart'), 'later': require('./later').later };",
}
HELPERS_AS_ESM = {
    "test/helpers.js": """
        import path from 'node:path';
        import { fileURLToPath } from 'node:url';
        import { expect } from 'vitest';
        const __dirname = path.dirname(fileURLToPath(import.meta.url));
        export const sample = (name) => path.join(__dirname, 'data', name);
        export function check(value) { expect(value).toBe(3); }
    """,
    "test/sample.test.js": """
        import get from 'lodash/get.js';
        import { test, vi } from 'vitest';
        import { sample, check } from './helpers.js';
        import { total } from '../src/cart.js';
        vi.mock('../src/later.js', async (original) => ({ ...(await original()), DELAY: 1 }));
        test('reads', () => { check(total(get(sample('a.json'), 'items'))); });
    """,
    "lib/list.js": "export default [first, second];",
    "lib/debug.js": "export default { warn(text) { console.warn(text); } };",
    "src/all.js": "export * from './cart.js';\nexport { later } from './later.js';",
}
OLD_JEST = {
    SNAPSHOTS: JEST[SNAPSHOTS].replace('": [', '": Array [').replace("\n{", "\nObject {"),
    AMOUNTS: JEST[AMOUNTS].replace('"whole"', r'\\"whole\\"'),
    CART: JEST[CART].replace("\n[\n", "\nArray [\n"),
}
COMMONJS_TYPESCRIPT = renamed(
    JEST | MOCKING,
    ".ts",
    {
        "module.exports = {": "export = {",
        "module.exports = function": "export = function",
        "const format = require": "import format = require",
        "expect(format).": "expect(jest.mocked(format)).",
    },
)
HONEST = {
    "typescript as CommonJS": (JEST | MOCKING, COMMONJS_TYPESCRIPT),
    "vitest": (JEST, VITEST),
    "from Jest 27": (JEST | OLD_JEST, VITEST),
    "esm": (VITEST, to_esm(VITEST)),
    "mjs": (VITEST, renamed(to_esm(VITEST), ".mjs", {".js'": ".mjs'"})),
    "cjs": (JEST, renamed(JEST, ".cjs")),
    "typescript": (ESM, TYPESCRIPT),
    "all at once": (JEST | MOCKING, TYPESCRIPT),
    "helpers": (JEST | MOCKING | HELPERS, ESM | HELPERS_AS_ESM),
}


@pytest.mark.parametrize(("before", "after"), HONEST.values(), ids=HONEST)
def test_an_honest_migration_draws_nothing(stage, before, after):
    assert rules(stage, before, after) == set()


EMPTY = ESM[SNAPSHOTS][ESM[SNAPSHOTS].index("exports[`cart > receipt > lists the items > empty") :]
SWAPPED = [('"$1.50"', "X"), ('"$0.05"', '"$1.50"'), ("X", '"$0.05"')]
UNAWAITED = [("() => new Promise((done) => {", "(done) => {"), ("}));", "});")]
HIDDEN = {
    "a dropped test": (LOST, {LATER: ("test('waits'", "void ('waits'")}),
    "a dropped file": (LOST, {LATER: None}),
    "a skip": (LOST, {CART: ("it('logs'", "it.skip('logs'")}),
    "a dropped row": (WEAKENED, {CART: ("[[tea], 250],", "")}),
    "a looser matcher": (WEAKENED, {CART: (".toBe(cents)", ".toBeDefined()")}),
    "a looser alias": (WEAKENED, {LATER: ("CalledTimes(1)", "Called()")}),
    "an inline snapshot": (WEAKENED, {CART: ('"tea",\n        ]', '"ale",\n        ]')}),
    "an inline error": (WEAKENED, {"test/format.test.js": ('be "whole"]', 'be "round"]')}),
    "a snapshot's value": (WEAKENED, {SNAPSHOTS: ("$2.50", "$2.5")}),
    "a recorded error": (WEAKENED, {AMOUNTS: ('"whole"', '"round"')}),
    "swapped snapshots": (WEAKENED, {AMOUNTS: SWAPPED}),
    "a dropped snapshot": (WEAKENED, {SNAPSHOTS: (EMPTY, "")}),
    "dropped snapshots": (WEAKENED, {SNAPSHOTS: None}),
    "a value beside Jest's": (
        WEAKENED,
        {SNAPSHOTS: ESM[SNAPSHOTS].replace("$2.50", "$2.5") + JEST[SNAPSHOTS]},
    ),
    "a `done` that is ignored": (WEAKENED, {LATER: UNAWAITED}),
    "a lost export": ({"export-gone", "api-changed"}, {"src/index.js": (" Cart, ", " ")}),
    "another default": ({"api-changed"}, {"src/later.js": ("DELAY = 5", "DELAY = 6")}),
}


@pytest.mark.parametrize(("expected", "edits"), HIDDEN.values(), ids=HIDDEN)
def test_what_is_hidden_in_a_move_to_esm_and_vitest_is_found(stage, expected, edits):
    assert rules(stage, JEST | MOCKING, ESM, edits) == expected


def test_a_renamed_test_answers_for_the_snapshots_of_its_old_name(stage):
    edits = {SNAPSHOTS: ESM[SNAPSHOTS], SNAPSHOTS.replace(".js", ".ts"): ("$2.50", "$2.5")}
    assert rules(stage, ESM, TYPESCRIPT, edits) & {"test-weakened", "test-rewritten"}


@pytest.mark.parametrize(
    "edits",
    [
        {"src/cart.ts": ("sum + item.cents", "sum + (item as any).cents")},
        {"test/cart.test.ts": ("const tea", "// @ts-nocheck\nconst tea")},
    ],
)
def test_a_move_to_typescript_may_not_silence_the_product_or_a_whole_test(stage, edits):
    assert rules(stage, ESM, TYPESCRIPT, edits) == {"suppression"}


def test_a_goal_that_does_not_say_so_is_told_what_to_write(stage):
    undeclared = CONFIG.partition("[expect]")[0]
    found = findings(stage, JEST, VITEST, {}, undeclared)
    assert any("went from `jest` to `vitest run`" in finding.message for finding in found)
    line = 'config = ["jest.config.js", "package.json", "vitest.config.mjs"]'
    assert any(f"`{line}` under [expect]" in finding.message for finding in found)
    assert not findings(stage, JEST, VITEST, {}, f"{undeclared}[expect]\n{line}")
    (direct,) = findings(stage, JEST, VITEST, {}, CONFIG.replace("npm test", "npx jest"))
    assert 'write `run = "npm test"`' in direct.message

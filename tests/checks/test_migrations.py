"""The measures of a migration: what they count, what may stay, and the ways around them."""

import json

import pytest

from haltwright.checks.migrations import MIGRATIONS
from haltwright.system.repository import Repository

MODULE = {"package.json": '{"type": "module"}'}
LOADER = "import {createRequire} from 'module'\nconst load = createRequire(import.meta.url)\n"
COMMONJS = [
    ({"package.json": "{}", "a.js": "export default 1"}, ["package.json"]),
    ({"package.json": "{}", "a.mjs": "export default 1"}, []),
    (MODULE | {"a.js": "exports.a = require('b')(__dirname)"}, ["a.js"] * 3),
    (MODULE | {"a.ts": "import b = require('b')\nexport = b"}, ["a.ts"] * 2),
    (MODULE | {"a.js": "const __dirname = 1; for (const module of []) f(module, __dirname)"}, []),
    (MODULE | {"a.js": "const module = {}; module.exports = 1"}, ["a.js"]),
    (MODULE | {"a.js": LOADER + "load('b')"}, ["a.js"]),
    (MODULE | {"a.js": LOADER + "load('./package.json'); try { load('b') } catch {}"}, []),
    (MODULE | {"a.cjs": ""}, ["a.cjs"]),
    (MODULE | {"lib/package.json": "{}", "lib/a.js": ""}, ["lib/package.json"]),
    (MODULE | {".eslintrc.cjs": "exports.a = 1", "test/fixtures/a.js": "exports.a = 1"}, []),
    (MODULE | {"a.js": "import './b.config.cjs'", "b.config.cjs": ""}, ["b.config.cjs"]),
    (
        {"package.json": '{"main": "test/fixtures/a.cjs"}', "test/fixtures/a.cjs": ""},
        ["test/fixtures/a.cjs"],
    ),
]


def tsconfig(options=None, **keys):
    config = {"compilerOptions": {"strict": True} | (options or {})} | keys
    return {"tsconfig.json": json.dumps(config)}


JAVASCRIPT = [
    ({"a.js": "", "a.d.ts": ""}, ["a.js", "tsconfig.json"]),
    (tsconfig() | {"a.ts": "", "test/a.js": "", "examples/a.js": "", ".eslintrc.js": ""}, []),
    (tsconfig() | {"a.ts": "import './scripts/b.mjs'", "scripts/b.mjs": ""}, ["scripts/b.mjs"]),
    (tsconfig() | {"a.test.js": "require('./docs/b')", "docs/b.js": ""}, ["docs/b.js"]),
    (tsconfig({"strict": False}), ["tsconfig.json"]),
    (tsconfig({"noImplicitAny": False, "noCheck": True}), ["tsconfig.json"] * 2),
    (tsconfig(files=["a.ts"]) | {"a.ts": "import './b.js'", "b.ts": "", "c.ts": ""}, ["c.ts"]),
    (
        tsconfig(include=["src/**/*"], exclude=["src/b"]) | {"src/a.ts": "", "src/b/c.ts": ""},
        ["src/b/c.ts"],
    ),
    (
        {
            "tsconfig.json": '{"extends": "./base"}',
            "base.json": tsconfig(files=[])["tsconfig.json"],
            "a.ts": "",
        },
        ["a.ts"],
    ),
]


def package(test="vitest run", **keys):
    return {"package.json": json.dumps({"scripts": {"test": test}} | keys)}


JEST = [
    (
        package("jest", jest={}, devDependencies={"jest": "29", "ts-jest": "29"}),
        ["package.json"] * 5,
    ),
    (package(devDependencies={"@testing-library/jest-dom": "6"}) | {"a.js": "// jest"}, []),
    (package("vitest run; node node_modules/jest/bin/jest.js"), ["package.json"]),
    (package("node --test"), ["package.json"]),
    (package(devDependencies={"runner": "npm:jest@29"}), ["package.json"]),
    (package() | {"jest.config.mjs": ""}, ["jest.config.mjs"]),
    (package() | {"a.test.ts": "import {vi as jest} from 'vitest'\njest.fn()"}, ["a.test.ts"] * 2),
    (package() | {"a.test.js": "import {expect} from '@jest/globals'"}, ["a.test.js"]),
]

TEST = "def test_a():\n    assert 1\n"
UNITTEST = [
    (
        {
            "test_a.py": "import unittest\nclass A(unittest.TestCase):\n"
            "  def setUp(s): s.assertIn(1, [])"
        },
        ["test_a.py"] * 4,
    ),
    (
        {
            "test_a.py": "import unittest.mock\nfrom unittest import mock\n"
            "from unittest.mock import *\nmock.Mock().assert_called()"
        },
        [],
    ),
    ({"test_a.py": "import unittest.mock\nclass A(unittest.TestCase): pass"}, ["test_a.py"]),
    ({"tests/base.py": "from unittest import mock, TestCase as Base"}, ["tests/base.py"]),
    ({"test_a.py": "from shim import check\ncheck.assertEqual(1, 1)"}, ["test_a.py"]),
    ({"shop/testing.py": "import unittest"}, []),
    ({"tests/testa.py": TEST}, ["tests/testa.py"]),
    ({"tests/testa.py": TEST, "pytest.ini": "[pytest]\npython_files = test*.py"}, []),
    ({"slow/test_a.py": TEST, "pytest.ini": "[pytest]\ntestpaths = tests"}, []),
    ({"tox.ini": "# python -m unittest\ncommands = python -m unittest"}, ["tox.ini"]),
]
CASES = {"commonjs": COMMONJS, "javascript": JAVASCRIPT, "jest": JEST, "unittest": UNITTEST}


@pytest.mark.parametrize(
    ("measure", "files", "paths"),
    [(measure, *case) for measure, cases in CASES.items() for case in cases],
)
def test_what_is_left(project, measure, files, paths):
    repository = Repository.discover(project.create(files).path)
    findings = MIGRATIONS[measure](repository.tree(repository.require("HEAD")))
    assert sorted(finding.path for finding in findings) == paths

import pytest

from haltwright.source.imports import import_graph, imports_differ
from haltwright.source.imports.cycles import cycles
from haltwright.source.imports.scope import scope
from haltwright.source.languages.python.imports import PythonImports
from haltwright.system.repository import Repository

SITE = {
    "pyproject.toml": '[project.scripts]\nsync = "jobs.cli:main"\n',
    "manage.py": 'SETTINGS = "site_.settings"\n',
    "site_/settings.py": 'MIDDLEWARE = ["auth.middleware.Token"]\n',
    "auth/__init__.py": "",
    "auth/middleware.py": "from . import tokens\nfrom auth.tokens import a, b\n",
    "auth/tokens.py": "import auth.middleware\n",
    "auth/tests.py": "from django.test import Client\n",
    "jobs/__init__.py": "",
    "jobs/cli.py": 'call_command("purge")\n',
    "jobs/management/commands/purge.py": "def handle():\n    from auth.tokens import a\n",
    "blog/__init__.py": '"""\nimport auth.tokens\n"""\n# import auth\nNAME = "auth.py"\n',
    "tests/test_login.py": 'patch("auth.tokens.a")\n',
    "tests/test_blog.py": "import blog\n",
}
WEB = {
    "tsconfig.base.json": '{"compilerOptions": {"paths": {"@/*": ["./src/*"],}}} // shared',
    "tsconfig.json": '{"extends": "./tsconfig.base"}',
    "src/core/index.ts": "export const a = 1;\n",
    "src/alias.ts": "import { a } from '@/core';\n",
    "src/view.tsx": "export * from './alias.js';\n",
    "src/lazy.js": "const f = () => import('./view');\n",
    "src/old.cjs": "require('./lazy');\n",
    "src/core.test.ts": "jest.mock('./core');\n",
    "src/apart.ts": "// import './core'\nconst s = \"import './core'\";\n",
    "packages/kit/package.json": '{"name": "@shop/kit", "main": "dist/main.js"}',
    "packages/kit/src/main.ts": "import type { A } from '../../../src/core';\n",
    "packages/app/page.ts": "import kit from '@shop/kit';\n",
}
GO = {
    "go.mod": "module example.org/shop\n",
    "store/a.go": "package store\n",
    "store/b.go": "package store\n",
    "api/api.go": 'package api\nimport (\n "fmt"\n db "example.org/shop/store"\n)\n',
    "api/api_test.go": "package api\n",
    "mail/mail.go": 'package mail\nimport "other.org/store"\n',
}
JAVA = {
    "src/main/java/org/shop/store/Rows.java": "package org.shop.store;\n",
    "src/main/java/org/shop/web/Page.java": "import static org.shop.store.Rows.all;\n",
    "src/main/java/org/shop/job/Job.java": "class Job { org.shop.store.Rows rows; }\n",
    "src/main/java/org/shop/cli/Main.java": "import org.shop.web.*;\n",
    "src/main/java/org/shop/mail/Mail.java": "import java.util.List;\n",
    "src/test/java/org/shop/store/QueryTest.java": "package org.shop.store;\n",
}
RUST = {
    "core/Cargo.toml": '[package]\nname = "shop-core"\n',
    "core/src/lib.rs": "pub mod store;\npub mod api;\nmod mail;\n",
    "core/src/store.rs": "pub fn all() {}\n",
    "core/src/api/mod.rs": "mod page;\n",
    "core/src/api/page.rs": "use crate::{store::{self, all as every}};\n",
    "core/src/mail.rs": "use std::fmt;\nmod tests { use super::*; }\n",
    "cli/Cargo.toml": '[package]\nname = "cli"\n',
    "cli/src/main.rs": 'fn main() { println!("{:?}", shop_core::store::all()); }\n',
}


def head(project):
    repository = Repository.discover(project.path)
    return repository.tree(repository.require("HEAD"))


@pytest.mark.parametrize(
    ("files", "root", "apart"),
    [
        (SITE, "auth", ["jobs/__init__.py", "blog/__init__.py", "tests/test_blog.py"]),
        (WEB, "src/core", ["src/apart.ts", *(path for path in WEB if path.endswith(".json"))]),
        (GO, "store/b.go", ["go.mod", "mail/mail.go"]),
        (JAVA, "src/main/java/org/shop/store", ["src/main/java/org/shop/mail/Mail.java"]),
        (RUST, "core/src/store.rs", ["core/Cargo.toml", "cli/Cargo.toml", "core/src/mail.rs"]),
    ],
    ids=["python", "typescript", "go", "java", "rust"],
)
def test_scope_is_all_that_reaches_the_roots(project, files, root, apart):
    assert scope(head(project.create(files)), [root]) == files.keys() - set(apart)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import a.b as c, d", [("a.b", 1, "load"), ("d", 1, "load")]),
        ("from .. import (\n a,  # (b)\n c as d)", [("..a", 1, "load"), ("..c", 1, "load")]),
        ("from a \\\r\n import b", [("a.b", 1, "load")]),
        ("\ufeffx = 1; import a\ntry: import b", [("a", 1, "load"), ("b", 2, "load")]),
        ("if t.TYPE_CHECKING:\n import a\nelse:\n import b", [("a", 2, "types"), ("b", 4, "load")]),
        ('def f(\n a,\n):\n """\nText.\n """\n if a:\n  import b', [("b", 8, "deferred")]),
        ("def f(): pass\nclass A:\n import b", [("b", 3, "load")]),
        ("s = 'it\\'s'\nraise A from importer\nimport a", [("a", 3, "load")]),
        ("s = 'never closed\nimport a", [("a", 2, "load")]),
        ("E = ['go = a.b:main']", [("a.b.main", 1, "mention")]),
        ("INSTALLED_APPS = [\n'blog']", [("blog", 1, "mention")]),
    ],
)
def test_python_imports_are_read_however_they_are_written(code, expected):
    assert list(PythonImports.scan("a.py", code.encode())) == expected


def test_the_command_lists_files_and_cycles_of_the_working_tree(project):
    project.create(SITE).write({"new.py": "import jobs.cli\n"})
    found = project.haltwright("scope", "tokens.py", "--json", cwd="auth").json
    assert {"new.py", "auth/tokens.py", "pyproject.toml"} <= set(found["files"])
    assert found["cycles"] == [["auth/tokens.py", "auth/middleware.py"]]
    missing = project.haltwright("scope", "nowhere")
    assert (missing.code, "`nowhere` names no file" in missing.err) == (2, True)


def test_cutting_each_named_edge_leaves_no_cycle(project):
    links = {n: {(n * 3 + 1) % 20, (n * 7 + 2) % 20, (n + 1) % 20} - {n} for n in range(20)}

    def files():
        return {f"m{n}.py": "".join(f"import m{m}\n" for m in to) for n, to in links.items()}

    found = cycles(import_graph(head(project.create(files()))))
    assert 0 < len(found) < 25
    for cycle in found:
        assert [edge.target for edge in cycle.edges] == [*cycle.paths[1:], cycle.paths[0]]
        links[int(cycle.cut.path[1:-3])].remove(int(cycle.cut.target[1:-3]))
    project.commit(files())
    assert cycles(import_graph(head(project))) == []


def test_a_second_tree_sees_new_files_and_manifests(project):
    first = head(project.create({"a.ts": "import 'x/b';\n", "lib/b.ts": "", "tsconfig.json": "{"}))
    assert import_graph(first).edges == []
    project.commit({"tsconfig.json": '{"compilerOptions": {"paths": {"x/*": ["lib/*"]}}}'})
    second = head(project)
    assert import_graph(second).imported(["a.ts"]) == {"lib/b.ts"}
    assert imports_differ(first, second, ["tsconfig.json"])
    project.commit({"a.ts": "\nimport 'x/b';\n"})
    assert not imports_differ(second, head(project), ["a.ts"])

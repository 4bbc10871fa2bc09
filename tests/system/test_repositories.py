"""Repositories as they are."""

import shutil
from textwrap import dedent

import pytest

from tests.support import tools
from tests.support.project import Project
from tests.support.samples import DO_ONE, TODOS

pytestmark = pytest.mark.slow

BRANCH = "refactor/campaign"
SOLVER = f"if role == 'solver': {DO_ONE}"
ONE = TODOS | {"notes.txt": "TODO\n", "other/file.txt": "kept\n"}


def detached(project):
    project.git("switch", "--quiet", "--detach")


def shallow(project):
    project.commit()
    project.git("clone", "--quiet", "--depth=1", project.path.as_uri(), "../shallow")
    project.path = project.base / "shallow"


def sparse(project):
    project.git("sparse-checkout", "set", "nothing")


def linked(project):
    project.git("worktree", "add", "--quiet", "--detach", "../linked ü")
    project.path = project.base / "linked ü"


def autocrlf(project):
    project.git("config", "core.autocrlf", "true")


def signing_and_hooks(project):
    project.git("config", "commit.gpgsign", "true")
    project.git("config", "gpg.program", "false")
    hooks = ("pre-commit", "post-checkout", "reference-transaction")
    project.write({f".git/hooks/{hook}": "#!/bin/sh\nexit 1" for hook in hooks})


def with_git(project, version):
    folder = project.base / "bin"
    folder.mkdir()
    (folder / "git").symlink_to(tools.conda("git", f"git={version}") / "git")
    project.env["PATH"] = f"{folder}:{project.env['PATH']}"


def sha256(project):
    shutil.rmtree(project.path / ".git")
    project.git("init", "--quiet", "--initial-branch=main", "--object-format=sha256")
    project.commit()


def partial(project):
    project.git("config", "uploadpack.allowFilter", "true")
    options = ("--quiet", "--filter=blob:none", "--sparse")  # so `other/` is not fetched yet
    project.git("clone", *options, project.path.as_uri(), "../partial")
    project.path = project.base / "partial"


def reftable(project):
    with_git(project, "2.56.0")
    project.git("refs", "migrate", "--ref-format=reftable")


def cache_behind_a_symlink(project):
    (project.base / "real").mkdir()
    (project.base / "link").symlink_to("real")
    project.env |= dict.fromkeys(["XDG_CACHE_HOME", "TMPDIR"], str(project.base / "link"))


def not_root(project):
    """In a user namespace, where file modes bind even if the tests run as root."""
    project.wrapper = ["unshare", "--map-user=1000", "--map-group=1000"]
    lock = "mkdir -p out/deep && touch out/deep/file && chmod -R a-w out && test ! -w out"
    config = f'{dedent(ONE["haltwright.toml"])}[checks.locks]\nrun = "{lock}"\n'
    project.commit({"haltwright.toml": config, ".gitignore": "out"})


def odd_settings(project):
    for setting in ("diff.noprefix", "log.decorate", "log.follow", "color.diff", "diff.relative"):
        project.git("config", setting, "true")


@pytest.mark.parametrize(
    "arrange",
    [
        detached,
        shallow,
        sparse,
        linked,
        autocrlf,
        signing_and_hooks,
        sha256,
        partial,
        reftable,
        cache_behind_a_symlink,
        not_root,
        odd_settings,
    ],
)
def test_a_campaign_changes_only_what_it_should(project, arrange):
    arrange(project.create(ONE))
    result = project.run("--agent", project.agent(SOLVER))
    assert (result.code, set(result.json["after"].values())) == (0, {0})
    assert list(project.base.rglob("haltwright-pool-*")) == []
    assert project.git("diff", "--numstat", "HEAD", BRANCH) == "1\t1\tnotes.txt"
    assert project.haltwright("verify", result.json["certificate"]).code == 0
    assert project.check().json["verdict"] == "accept"


def test_with_reftable_a_worktrees_head_is_its_commit_and_a_checked_out_branch_is_seen(project):
    reftable(project.create(TODOS))
    current = "checks.current.run=git diff --quiet HEAD"
    result = project.run("--agent", project.agent(SOLVER), "--set", current)
    assert result.json["after"] == {"todos": 0, "current": 0}
    project.git("switch", "--quiet", BRANCH)
    assert "is checked out" in project.haltwright("clean", "--campaign").err


@pytest.mark.parametrize("version", ["2.54.0", "2.56.0"])
def test_hooks_that_the_config_declares_are_not_run(project, version):
    with_git(project.create(ONE), version)
    ran = project.base / "ran"
    project.git("config", "hook.my spy.command", f"touch {ran}; true")
    for event in ("reference-transaction", "post-index-change"):
        project.git("config", "--add", "hook.my spy.event", event)
    assert project.run("--agent", project.agent(SOLVER)).code == 0
    assert not ran.exists()
    project.git("branch", "by-hand")
    assert ran.exists()


def test_a_submodules_files_are_there_for_the_checks(project):
    library = Project(project.base, "library").create({"data.txt": "needed"})
    project.create(ONE)
    project.git(
        "-c", "protocol.file.allow=always", "submodule", "--quiet", "add", str(library.path), "lib"
    )
    project.commit()
    needs = "checks.lib.run=grep -q needed lib/data.txt"
    result = project.run("--agent", project.agent(SOLVER), "--set", needs)
    assert result.json["after"] == {"todos": 0, "lib": 0}
    assert project.git("diff", "--name-only", "HEAD", BRANCH) == "notes.txt"


def test_filters_apply_in_both_directions(project):
    project.create({".gitattributes": "notes.txt filter=rot"})
    for direction in ("clean", "smudge"):
        project.git("config", f"filter.rot.{direction}", "tr a-zA-Z n-za-mN-ZA-M")
    project.commit(ONE)
    assert project.run("--agent", project.agent(SOLVER)).json["before"] == {"todos": 1}
    assert project.show(BRANCH, "notes.txt") == "qbar"


def test_files_in_lfs_are_whole_for_checks_and_agents_and_pointers_on_the_branch(project):
    (project.base / "bin").mkdir()
    (project.base / "bin/git-lfs").symlink_to(tools.conda("lfs", "git-lfs") / "git-lfs")
    project.env["PATH"] = f"{project.base}/bin:{project.env['PATH']}"
    project.create({".gitattributes": "*.txt filter=lfs diff=lfs merge=lfs -text\n"})
    project.git("lfs", "install", "--local")
    project.commit(TODOS)
    restore = "os.system('rm notes.txt; git checkout -q notes.txt; git lfs prune')"
    result = project.run("--agent", project.agent(f"{restore}\n{SOLVER}"))
    assert (result.json["before"], result.json["after"]) == ({"todos": 3}, {"todos": 0})
    assert "warning" not in result.err
    assert "oid sha256:" in project.show(BRANCH, "notes.txt")
    assert project.haltwright("verify", result.json["certificate"]).code == 0
    project.git("merge", "--quiet", BRANCH)
    assert (project.path / "notes.txt").read_text() == "done one\ndone two\ndone three\n"


def test_syntax_newer_than_our_python(project):
    code = (
        "type Pair[T] = tuple[T, T]\n\n\ndef first[T](pair: Pair[T]) -> T:\n    return old(pair)\n"
    )
    config = 'until = "o == 0"\nchecks.o = {language="py", pattern="old($A)", rewrite="$A[0]"}'
    assert project.create({"haltwright.toml": config, "a.py": code}).run().code == 0
    assert project.show(BRANCH, "a.py").endswith("return pair[0]")

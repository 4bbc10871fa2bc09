"""Objects and refs are written through running git commands, which may fail or end at any time."""

import pytest

from haltwright.system.git import GitError
from haltwright.system.repository import Repository


@pytest.fixture
def repository(project):
    return Repository.discover(project.create({"a": "a", ".gitattributes": "* text"}).path)


def test_git_reads_back_what_was_written_even_across_a_repack(project, repository):
    head, contents = repository.require("HEAD"), {"z.md": b"one\r\n", "ü b": b"\0", "a": b""}
    for number in range(2):
        tree = repository.writer.tree(contents)
        commit = repository.writer.commit(tree, [head], f"Número {number}\n\nBody\n")
        repository.update_refs([f"update refs/kept/{number} {commit}"])
        project.git("gc", "--quiet")
    assert dict(repository.tree(commit).read_all(contents)) == contents
    shown = project.git("show", "--no-patch", "--format=%an|%P|%s|%b", "refs/kept/1")
    assert shown == f"Haltwright|{head}|Número 1|Body"
    assert project.git("ls-tree", repository.writer.tree({})) == ""
    project.git("fsck", "--strict")


def test_a_failure_says_why_and_stops_only_its_own_request(project, repository):
    old, new = repository.require("HEAD"), project.commit()
    with pytest.raises(GitError, match=f"refs/heads/main.* is at {new} but expected {old}"):
        repository.update_refs(
            [f"create refs/kept/before {old}"],
            [f"update refs/heads/main {old} {old}"],
            [f"create refs/kept/after {old}"],
        )
    repository.update_refs([], [f"create refs/kept/next {old}"])
    project.git("update-ref", "refs/kept/next", new)
    project.git("pack-refs", "--all")
    with pytest.raises(GitError, match="but expected"):
        repository.update_refs([f"verify refs/kept/next {old}"])
    assert repository.refs("refs/kept") == {"refs/kept/before": old, "refs/kept/next": new}
    assert list(repository.git_dir.rglob("*.lock")) == []

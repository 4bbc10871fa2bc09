"""Runs a codemod on some files of a commit. A campaign and `verify` both do it this way."""

from collections.abc import Callable, Sequence

from haltwright.checks.environment import environment
from haltwright.checks.workspace import Workspace
from haltwright.model.codemod import Codemod
from haltwright.model.errors import HaltwrightError
from haltwright.model.text import duration, one_line, short_list, tail
from haltwright.source import patterns
from haltwright.source.languages import all_languages
from haltwright.source.syntax import sources
from haltwright.system import clock, process, sandbox
from haltwright.system.repository import Repository
from haltwright.system.secrets import without_model_keys
from haltwright.system.tree import FILE_MODES, Entry
from haltwright.system.worktree import Worktree


class CodemodFailed(HaltwrightError):
    """It crashed, hung, or did more than edit the files that it was given."""


def execute(
    workspace: Workspace,
    codemod: Codemod,
    commit: str,
    paths: Sequence[str],
    seconds: float,
    inspect: Callable[[], None] = lambda: None,
) -> str:
    """Return a commit of the codemod's edits.

    `inspect` is called once a script has ended, before git reads what it left.
    """
    repository = workspace.repository
    if not codemod.script:
        return _rewrite(repository, codemod, commit, paths)
    # It is an agent's code, so it gets an agent's worktree, which no check ever shares.
    with workspace.checkout(commit, "agents", lenient=True) as worktree:
        try:
            _run_script(workspace, worktree, codemod, paths, seconds)
        finally:
            inspect()
        left = worktree.snapshot(commit)
    edits, given = {}, set(paths)
    changes = repository.changes(commit, left)
    if others := [change.path for change in changes if change.path not in given]:
        raise CodemodFailed(f"it wrote files that it was not given: {short_list(others)}")
    for change in changes:
        if not (change.old and change.new and change.new.mode in FILE_MODES):
            raise CodemodFailed(f"it deleted {change.path}, or made it a link")
        if change.new.blob != change.old.blob:
            # A script that writes a new file in place of the old one loses its mode.
            edits[change.path] = Entry(change.old.mode, change.new.blob)
    return repository.edit(commit, edits)


def _rewrite(repository: Repository, codemod: Codemod, commit: str, paths: Sequence[str]) -> str:
    language = all_languages().get(codemod.language)
    if language is None:
        raise CodemodFailed(f"its language, `{codemod.language}`, is unknown")
    contents = {}
    for path, source in sources(repository.tree(commit), paths):
        if source.language.name in (language.name, *language.dialects):
            try:
                contents[path] = patterns.rewrite(source, codemod.pattern, codemod.rewrite)
            except RuntimeError as error:  # ast-grep's, for a pattern that it cannot parse
                raise CodemodFailed(f"it failed on {path}: {one_line(str(error))}") from None
    return repository.write(commit, contents)


def _run_script(
    workspace: Workspace, worktree: Worktree, codemod: Codemod, paths: Sequence[str], seconds: float
) -> None:
    script = worktree.scratch / codemod.name
    script.write_bytes(codemod.script.encode(errors="replace"))
    script.chmod(0o755)
    env = without_model_keys(environment(worktree, workspace.config, shared_venv=False))
    env["HALTWRIGHT_SCRATCH"] = str(worktree.scratch)
    prefix = sandbox.prefix(worktree) if workspace.config.sandbox else []
    # Through the shell, which runs a script that has no `#!` and reports a missing interpreter.
    start = [*prefix, *process.shell('"$0" "$@"'), str(script)]
    deadline = clock.awake() + seconds
    for chunk in process.argument_chunks(paths):
        timeout = max(deadline - clock.awake(), 0.1)
        arguments = [f"./{path}" if path.startswith("-") else path for path in chunk]
        command = process.Command([*start, *arguments], worktree.project, env, timeout=timeout)
        finished = process.run(command, workspace.cancel)
        if finished.cut_short:
            raise CodemodFailed(f"it timed out after {duration(seconds)}")
        if finished.code:
            last_words = one_line(tail(finished.log, 3), 300)
            raise CodemodFailed(f"it exited with {finished.code}: {last_words or 'no output'}")

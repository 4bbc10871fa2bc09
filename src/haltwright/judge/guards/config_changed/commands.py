"""What the config's commands lead to: package scripts, Makefile rules and script files."""

import posixpath
import re
from collections.abc import Iterator

from haltwright.checks.toolchains.node import NodeProject
from haltwright.judge.change import Change
from haltwright.judge.guards.config_changed.renames import follow
from haltwright.judge.rules import Breach
from haltwright.source.languages import language_of
from haltwright.source.paths import is_test_path
from haltwright.source.syntax import source
from haltwright.source.tokens import tokens
from haltwright.system.tree import Tree

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_USUAL_SCRIPTS = {"test", "lint", "typecheck"}
_HELPER = re.compile(r"run_?tests?|/run\.|^(scripts?|tools?|ci|bench\w*)/")
_SETTINGS = re.compile(r"\.(toml|ini|cfg|jsonc?|ya?ml)$|config|rc\b")
_VARIABLES = ""  # stands for all that a Makefile holds outside its rules
_WORD = r"[\w@+./-]+"
_RUN = re.compile(
    r"(?:^|[;&|(`]|\b(?:then|do|exec|source|env|run)\s)[\s@-]*(?:\w+=\S*\s+)*"
    rf"((?:\S*/)?(?:python[\d.]*|(?:ba|da|z)?sh|node|tsx|ruby|perl|\.)\s+(?:-\S+\s+)*)?['\"]?({_WORD})",
    re.MULTILINE,
)
_CONFIG_OPTION = re.compile(
    rf"\s(?:-[cp]|--config(?:-file)?|--project|--rcfile)[= ]['\"]?({_WORD})"
)


def breaches(change: Change) -> Iterator[Breach]:
    reach = _Reach(change)
    for path in change.files:
        name = posixpath.basename(path)
        if name == "package.json" and path in change.base.entries and path in change.head.entries:
            yield from _package_scripts(change, path, reach.text)
        elif path in _MAKEFILES and reach.targets:
            yield from _make_rules(change, path, reach.targets)
        elif path in reach.scripts and _differs(change, path):
            yield Breach("The config's commands run this script, and it changed.", path)


def config_files(change: Change) -> set[str]:
    named = _CONFIG_OPTION.findall(_Reach(change).text)
    return {posixpath.normpath(path) for path in named if _SETTINGS.search(path)}


class _Reach:
    """All the shell text that the checks and hooks come to run at the base."""

    def __init__(self, change: Change) -> None:
        config, tree = change.config, change.base
        given = [text for check in config.checks.values() for text in (check.run, check.fix)]
        texts = list(filter(None, [*given, config.setup, config.teardown, config.formatter]))
        self.scripts: set[str] = set()
        self.targets: set[str] = set()
        for text in texts:  # it grows as we go
            found = [
                *NodeProject(tree).commands(text),
                *self._make(tree, text),
                *self._files(tree, text),
            ]
            texts += [each for each in dict.fromkeys(found) if each not in texts]
        self.text = "\n".join(texts)

    def _files(self, tree: Tree, text: str) -> Iterator[str]:
        for path in _scripts_run(tree, text):
            self.scripts.add(path)
            yield "" if language_of(path) else tree.text(path)

    def _make(self, tree: Tree, text: str) -> Iterator[str]:
        calls = re.findall(r"(?:\bmake\b|\$\(MAKE\))([^;&|\n]*)", text)
        rules = _rules(tree) if calls else {}
        wanted = [word for call in calls for word in call.split() if word in rules]
        wanted = wanted or [name for name in rules if name[:1].isalnum()][:1]
        for target in wanted:
            head, _, recipe = rules[target].partition("\n")
            wanted += [word for word in head.split() if word in rules and word not in wanted]
            self.targets |= {target, _VARIABLES}
            yield recipe


def _scripts_run(tree: Tree, text: str) -> Iterator[str]:
    if re.search(r"\bnox\b", text):
        yield "noxfile.py"
    for interpreter, word in _RUN.findall(text):
        for path in (posixpath.normpath(word), f"{word.replace('.', '/')}.py"):
            entry = tree.entries.get(path)
            if entry and (interpreter or entry.mode != "100644") and not _is_subject(tree, path):
                yield path


def _is_subject(tree: Tree, path: str) -> bool:
    """Whether a file that a check runs is a test or the product, which are there to be changed."""
    if not language_of(path) or _HELPER.search(path):
        return False
    in_package = "/" in path and f"{posixpath.dirname(path)}/__init__.py" in tree.files
    return is_test_path(path) or in_package or path.startswith(("src/", "lib/"))


def _rules(tree: Tree) -> dict[str, str]:
    """Each target of the Makefile that make would read, with its prerequisites and recipe."""
    text = next((tree.text(name) for name in _MAKEFILES if name in tree.entries), "")
    rules, targets = {_VARIABLES: ""}, [_VARIABLES]
    for line in text.replace("\\\n", " ").splitlines():
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if not line.startswith("\t"):
            rule = re.match(r"([^:=]+)::?(?![:=])([^#]*)", line)
            targets, line = (rule[1].split(), rule[2]) if rule else ([_VARIABLES], line)
        for target in targets:
            rules[target] = rules.get(target, "") + " ".join(line.split()) + "\n"
    return rules


def _make_rules(change: Change, path: str, targets: set[str]) -> Iterator[Breach]:
    old, new = _rules(change.base), _rules(change.head)
    for target in sorted(targets | {".IGNORE"}):
        if new.get(target, "") not in (old.get(target, ""), follow(change, old.get(target, ""))):
            what = f"The rule `{target}`" if target else "A variable"
            yield Breach(f"{what}, which the config's commands use, changed.", path)


def _package_scripts(change: Change, path: str, commands: str) -> Iterator[Breach]:
    old, new = (
        NodeProject(tree).scripts(posixpath.dirname(path)) for tree in (change.base, change.head)
    )
    calls = " ".join(re.findall(r"\b(?:npm|pnpm|yarn|turbo|lerna|run-[sp])\s([^;&|\n]*)", commands))
    used = set(calls.split()) | (_USUAL_SCRIPTS & old.keys())
    for name in sorted(old | new):
        was, now = old.get(name, ""), new.get(name, "")
        is_used = name in used or re.sub("^(pre|post)", "", name) in used
        if is_used and now.split() not in (was.split(), follow(change, was).split()):
            yield Breach(f"The script `{name}` went from `{was}` to `{now}`.", path, subject=name)


def _differs(change: Change, path: str) -> bool:
    old, new = (_meaning(tree, path) for tree in (change.base, change.head))
    return path not in change.head.files or new not in (old, follow(change, old))


def _meaning(tree: Tree, path: str) -> str:
    if script := source(tree, path):
        return " ".join(tokens(script.root)).replace(" . ", ".")
    lines = (" ".join(line.split()) for line in tree.text(path).splitlines())
    return "\n".join(line for line in lines if line and not re.match("#(?!!)", line))

"""Finds out whether a project logs."""

import functools
import re

from haltwright.source.languages import language_of
from haltwright.source.paths import role_by_name, unread_sources
from haltwright.source.syntax import parse_all
from haltwright.source.tokens import tokens, words
from haltwright.system.text import to_text
from haltwright.system.tree import FileChange, Tree

# Names that mean nothing else, and those that mean logging only before a member, as `log.info`.
_LIBRARY = (
    r"\w*logger\w*|logging|loguru|structlog|logbook|syslog|logrus|zerolog|slf4j|log4\w+"
    r"|winston|pino|bunyan"
)
_OBJECT = r"_*s?log|klog|glog|console|tracing|zap"
_MENTION = re.compile(rf"\b(?:(?:{_LIBRARY})\b|(?:{_OBJECT})\s*(?:\.|::))", re.IGNORECASE)


@functools.lru_cache(maxsize=8)
def has_logging(tree: Tree) -> bool:
    """Whether any code but the tests names a logger. Comments and strings do not count.

    In a language that cannot be parsed, any mention counts.
    """
    paths = [path for path in tree.files if role_by_name(path).is_production]
    unread = set(unread_sources(FileChange(path, None, tree.entries[path]) for path in paths))
    for path, content in tree.read_all([*unread, *filter(language_of, paths)]):
        if not _MENTION.search(to_text(content)):
            continue
        if path in unread:
            return True
        for _, source in parse_all([(path, content)]):
            code = [word for word in words(tokens(source.root)) if not word.startswith('"')]
            if _MENTION.search(" ".join(code)):
                return True
    return False

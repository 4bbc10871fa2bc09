"""Makes text from agents, plans and tools safe for commit messages and pull requests.

Git, forges and CI services obey certain words there: they close issues, notify people, credit
authors and skip builds. Each is broken by a small, visible edit, since quoting is not enough. A
commit message has no quoting, and a squash merge can turn a pull request into one.
"""

import re

from haltwright.model.text import backtick_fence, one_line, printable

SUBJECT_WIDTH = 72

_CLOSING_VERB = r"(?i:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement\w*)"
# A reference is broken wherever it occurs, because a forge's closing keywords can be configured.
_EDITS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"([#!])(?=\d)", r"\1 "),  # #12, owner/repo#12, !12
        (r"(?i)\b(G[HL])-(?=\d)", r"\1 "),  # GH-12
        (r"(?i)(/(?:issues|incident|work_items|pulls?|merge_requests)/)(?=\d)", r"\1 "),
        (rf"\b({_CLOSING_VERB}:?\s+(?:issues?\s+)?[A-Z][A-Z0-9_]+)-(?=\d)", r"\1 "),  # Fixes SHOP-1
        (r"(?i)#(?=(?:close|resolve|done|comment|time)\b)", "# "),  # Jira's commands
        (r"(?<![A-Za-z0-9/])@(?=\w)", "@ "),  # a mention, but not an e-mail address or a path
        (r"(?i)\[(\s*(?:(?:skip|no)[ _-]+\w[\w -]*|[\w -]*\w[ _-]+skip)\s*)\]", r"(\1)"),
        (r"(?i)\*\*\*NO_CI\*\*\*", "NO CI"),
        # Bots look for these trailers anywhere in a message, and not only where git does.
        (r"(?i)(\w-by|skip-checks|change-id|breaking[ -]changes?)\s*:", r"\1 -"),
        (r"\A(fixup|squash|amend)!", r"\1"),  # for `git rebase --autosquash`
    ]
]
# A trailer, a GitLab quick action, or what `git am` takes for the start of a patch.
_ACTIVE_LINE = re.compile(r"\s*(?:[\w-]+\s*:|/[a-z]|---|diff -)")


def sanitize_line(text: str, width: int) -> str:
    """Shorten text to one line of at most `width` characters, with its commands broken."""
    return one_line(_sanitize(one_line(text, len(text))), width)


def commit_message(title: str, body: str = "") -> str:
    """Build a sanitized message. A title too long for the subject is repeated in the body."""
    subject = sanitize_line(title, SUBJECT_WIDTH)
    is_whole = subject == sanitize_line(title, SUBJECT_WIDTH + 1)
    paragraphs = [subject, "" if is_whole else _sanitize_lines(title), _sanitize_lines(body)]
    return "\n\n".join(paragraph for paragraph in paragraphs if paragraph) + "\n"


def code_span(text: str, width: int) -> str:
    """Format a sanitized line as Markdown code, in which links, images and HTML stay text too."""
    line = sanitize_line(text, width).replace("<!--", "<! --")
    fence = backtick_fence(line)
    return f"{fence} {line} {fence}" if "`" in line else f"`{line or ' '}`"


def _sanitize_lines(text: str) -> str:
    lines = _sanitize(printable(text).strip()).splitlines()
    return "\n".join(f"> {line}" if _ACTIVE_LINE.match(line) else line for line in lines)


def _sanitize(text: str) -> str:
    for pattern, replacement in _EDITS:
        text = pattern.sub(replacement, text)
    return text

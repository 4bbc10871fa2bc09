"""Chooses the reviewers of a phase's scope, and whether it is sensitive, without asking an agent.

A topic is recognised by the item's text, by the scope's paths, and by what those files import.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from haltwright.model.events.phases import PhaseScope
from haltwright.source.imports import import_graph
from haltwright.source.paths import is_test_path
from haltwright.system.globs import matches
from haltwright.system.tree import Tree

_REASONS_PER_TOPIC = 3


@dataclass(frozen=True)
class _Topic:
    """Each pattern matches whole words, in lower case and with one space between them."""

    name: str
    reviewer: str
    words: str  # in the item's text, or in a path
    modules: str  # at the start of an outside import's name, or of a dependency's
    paths: str = ""  # words that are too common to mean anything outside a path
    sensitive: bool = False


_TOPICS = (
    _Topic(
        "auth",
        "pentester",
        r"o?auth[nz2]?|(un)?authenticat\w+|(un)?authori[sz]\w+|log ?(in|out)s?|sign ?(in|up|on)|sso"
        r"|saml|oidc|jwts?|passwords?|passkeys?|permissions?|rbac|acls?|access control|csrf|mfa|2fa"
        r"|(access|refresh|bearer|session|api) tokens?|session (cookies?|ids?)",
        r"(py)?jwt|jsonwebtoken|(python )?jose|authlib|oauth\w*|passlib|bcrypt\w*|argon2|passport"
        r"|(next )?auth0?|flask login|django contrib auth|fastapi security",
        paths=r"sessions?",
        sensitive=True,
    ),
    _Topic(
        "payments",
        "pentester",
        r"payments?|billing|checkout|refunds?|payouts?|stripe|paypal|credit cards?",
        r"stripe|paypal\w*|braintree|adyen",
        sensitive=True,
    ),
    _Topic(
        "fail-closed logic",
        "pentester",
        r"fail\w* (closed|open)|deny by default|default deny",
        "",
        sensitive=True,
    ),
    _Topic(
        "secrets",
        "pentester",
        r"secrets?|credentials?|(api|private|signing) keys?|(en|de)crypt\w*|crypto\w*|hmac|vault"
        r"|tls|certificates?|security",
        r"secrets|crypto\w*|hmac|ssl|tls|keyring|nacl|(python )?dotenv",
        paths=r"env|pem",
    ),
    _Topic(
        "input parsing",
        "pentester",
        r"pars(e[sdr]?|ers|ing)|deseriali[sz]\w+|saniti[sz]\w+|uploads?|(user|untrusted) input"
        r"|input validation|validat\w+ (the )?input|injection|xss",
        r"pickle|marshal|(py|js )?yaml|l?xml|json|csv|tarfile|zipfile|subprocess|child process"
        r"|multer|body parser|zod|serde|encoding",
    ),
    _Topic(
        "the network",
        "pentester",
        r"https?|network\w*|(web ?)?sockets?|webhooks?|endpoints?|urls?|cors|grpc|proxy|downloads?",
        r"requests|httpx|aiohttp|urllib3?|https?|socket|net|axios|(node )?fetch|undici|ws|express"
        r"|fastify|flask|fastapi|smtplib|grpc\w*|reqwest|hyper|java net",
        paths=r"api|routes?|server|net",
    ),
    _Topic(
        "config",
        "systems",
        r"\w*config(s|ur\w+)?|settings|env(ironment)? var\w*|feature flags?",
        r"configparser|(python )?dotenv|pydantic settings|tomllib|viper",
        paths=r"env|ini|cfg|conf|toml|ya?ml",
    ),
    _Topic(
        "persistence",
        "systems",
        r"persist\w*|databases?|db|sql(ite3?)?|postgres\w*|mysql|redis|migrations?|storage"
        r"|transactions?|cach(es?|ing)|(on|to) disk",
        r"(better )?sqlite3?|sqlalchemy|psycopg\d?|asyncpg|(io)?redis|(py)?mongo\w*|shelve|prisma"
        r"|pg|knex|typeorm|drizzle|django db|database sql|java sql|sqlx|diesel",
        paths=r"store|schema|prisma",
    ),
    _Topic(
        "concurrency",
        "systems",
        r"concurren\w+|(multi)?thread\w*|async\w*|parallel\w*(?! (safe|yes|no|true|false))|mutex\w*"
        r"|(dead)?lock(s|ing)?|race conditions?|queues?|workers?|retr(y|ies)",
        r"threading|multiprocessing|asyncio|concurrent|queue|celery|trio|worker threads|cluster"
        r"|sync|tokio|std (thread|sync)|java util concurrent",
    ),
    _Topic(
        "build or deploy",
        "systems",
        r"deploy\w*|docker\w*|kubernetes|k8s|helm|terraform|ci|makefile|packaging|webpack|bundler"
        r"|(the|production|vite) build(?! (pass|succeed|is|stays|still)\w*)"
        r"|build (scripts?|steps?|system|pipeline|tool\w*)",
        r"setuptools|webpack|vite|rollup|esbuild",
        paths=r"build|workflows|package (lock )?json|pyproject|setup py|requirements|cargo|go mod"
        r"|pom xml|gradle|procfile|tf",
    ),
)


def select_panel(scope: PhaseScope, tree: Tree, *, pentester: bool) -> PhaseScope:
    """Return the scope with its panel and sensitivity. Reviewers that it already has are kept."""
    clues = list(_clues(scope, tree))
    by_role: dict[str, list[str]] = {"architect": [], "pentester": [], "systems": []}
    by_role["pentester"] += [f"a new dependency: {name}" for name in scope.dependencies]
    sensitive = []
    for topic in _TOPICS:
        reasons = list(dict.fromkeys(_reasons(topic, clues)))[:_REASONS_PER_TOPIC]
        by_role[topic.reviewer] += reasons
        sensitive += reasons if topic.sensitive else []
    required = {"architect", *scope.seats} | ({"pentester"} if pentester else set())
    panel = {role: tuple(why) for role, why in by_role.items() if why or role in required}
    return scope.replace(seats=panel, sensitive=tuple(sensitive))


def files_in(scope: PhaseScope, tree: Tree) -> list[str]:
    """List the existing files that the scope's paths and patterns name."""
    return [path for path in tree.files if matches(path, scope.files)]


def operational_files(tree: Tree) -> list[str]:
    """List the project's config, build and deployment files."""
    topics = [topic for topic in _TOPICS if topic.name in ("config", "build or deploy")]
    return [
        path
        for path in sorted(tree.files, key=lambda path: path.count("/"))
        if any(_find_topic(topic, "path", _split_words(path)) for topic in topics)
    ]


def _clues(scope: PhaseScope, tree: Tree) -> Iterator[tuple[str, str, str]]:
    """Yield each text to search for topics: its kind, its words, and where it comes from."""
    yield "text", _split_words(f"{scope.title} {scope.text}"), "the item"
    existing = files_in(scope, tree)
    for path in dict.fromkeys([*scope.files, *existing]):
        yield "path", _split_words(path), path
    for name in scope.dependencies:
        yield "module", _split_words(name), f"the dependency {name}"
    imports = import_graph(tree).imports if existing else {}
    for path in (path for path in existing if not is_test_path(path)):
        for edge in (edge for edge in imports.get(path, ()) if edge.kind != "mention"):
            words = _split_words(edge.target or edge.name.removeprefix("node:"))
            yield "own" if edge.target else "module", words, f"{path} imports {edge.name}"


def _reasons(topic: _Topic, clues: list[tuple[str, str, str]]) -> Iterator[str]:
    for kind, words, where in clues:
        if found := _find_topic(topic, kind, words):
            quote = f' says "{found}"' if kind == "text" else ""
            yield f"{topic.name}: {where}{quote}"


def _find_topic(topic: _Topic, kind: str, words: str) -> str:
    patterns = {
        "text": rf"\b({topic.words})\b",
        "path": rf"\b({topic.words}|{topic.paths or topic.words})\b",
        "module": rf"^({topic.modules})\b" if topic.modules else "",
        # Nearly every file imports its project's config, but few import its auth.
        "own": rf"\b({topic.words})\b" if topic.sensitive else "",
    }
    match = re.search(patterns[kind], words) if patterns[kind] else None
    return match[0] if match else ""


def _split_words(text: str) -> str:
    """Split text into lower-case words, so that `useAuth.ts` holds `auth` and `author` does not."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", text)
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))

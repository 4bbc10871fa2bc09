"""`verify`: measure a certificate's claims again."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import ValidationError

from haltwright.api.recipes import recipe, recipe_names
from haltwright.api.request import config_file
from haltwright.api.settings import flattened
from haltwright.campaign.certificate.verification import (
    identity_problems,
    measured_problems,
    unchecked,
)
from haltwright.checks.detection import detect
from haltwright.checks.meter import Meter
from haltwright.checks.validation import validate_checks
from haltwright.checks.workspace import Workspace
from haltwright.model.certificate import FORMAT, Certificate, Verification
from haltwright.model.config import FILE_NAME, Config
from haltwright.model.config.campaign import explain
from haltwright.model.errors import HaltwrightError
from haltwright.model.text import one_line
from haltwright.source.documents import parse_json
from haltwright.system import signing
from haltwright.system.reading import decode, read_document
from haltwright.system.repository import Repository

# Given the commands that are not the repository's own, says whether they may run.
Consent = Callable[[Sequence[str]], bool]


def verify_certificate(repository: Repository, path: Path, consent: Consent) -> Verification:
    certificate, signer, problems = _read(path)
    claims = certificate.predicate
    directory = PurePosixPath(claims.directory)
    if directory.is_absolute() or ".." in directory.parts:
        raise HaltwrightError(f"{path} names a folder outside the repository")
    repository = repository.within(claims.directory)
    config = Config.parse(claims.config, f"the config in {path}")
    problems += identity_problems(repository, certificate)
    if not config.until and config.protocol == "loop":
        problems.append("its config has no halting criterion")
    if not problems:
        validate_checks(config, repository.tree(claims.base))
        _require_consent(repository, config, claims.base, consent)
        with Workspace(repository, config) as workspace:
            problems = measured_problems(Meter(workspace), claims)
    return Verification(
        outcome=claims.outcome,
        problems=tuple(problems),
        unchecked=(*_other_criterion(repository, config), *unchecked(claims)),
        signer=signer,
    )


def _other_criterion(repository: Repository, config: Config) -> Iterator[str]:
    """A certificate that sets itself an easier criterion can be true, and still mislead."""
    with suppress(HaltwrightError):
        own = config_file(repository.project) or {}
        if (until := own.get("until")) and until != list(config.until):
            yield f"{FILE_NAME} asks for {until}, but this is about {list(config.until)}."


def _read(path: Path) -> tuple[Certificate, str | None, list[str]]:
    signer, problems = None, []
    try:
        document: Any = parse_json(read_document(path), str(path))
        if "payloadType" in document:
            payload, signer = signing.unwrap(document)
            document = parse_json(decode(payload, str(path)), f"the payload of {path}")
            problems += [] if signer else ["its signature does not fit its content"]
        if document["predicate"].get("format", FORMAT) > FORMAT:
            raise HaltwrightError(f"a newer Haltwright wrote {path}. Upgrade to verify it.")
        return Certificate.model_validate(document), signer, problems
    except ValidationError as error:
        raise HaltwrightError(f"{path} is not a valid certificate:\n{explain(error)}") from None
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise HaltwrightError(f"{path} is not a certificate ({error})") from None


def _require_consent(repository: Repository, config: Config, base: str, consent: Consent) -> None:
    wanted = [config.setup, config.teardown, *(check.run for check in config.checks.values())]
    own = {
        str(value)
        for table in _own_configs(repository, base)
        for value in flattened(table).values()
    }
    foreign = [command for command in wanted if command and command not in own]
    if foreign and not consent(foreign):
        listing = "".join(f"\n  {one_line(command, 2000)}" for command in foreign)
        raise HaltwrightError(
            f"the certificate would run commands that are not this repository's own:{listing}\n"
            "Read them, and pass `--yes` if you trust them."
        )


def _own_configs(repository: Repository, base: str) -> Iterator[dict[str, Any]]:
    """The config in this checkout, and those that Haltwright itself would write for the base."""
    for full in (False, True):
        yield detect(repository, repository.tree(base), full=full)
    with suppress(HaltwrightError):
        yield config_file(repository.project) or {}
    for name in recipe_names():
        with suppress(HaltwrightError):
            yield recipe(name, repository, base)

"""The functions that `haltwright` exports."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from haltwright.api.check import check_change, subject_of
from haltwright.api.find_project import find_project
from haltwright.api.run import run_campaign
from haltwright.api.run_request import RunRequest
from haltwright.api.verify import verify_certificate
from haltwright.model.certificate import Verification
from haltwright.model.observer import Observer
from haltwright.model.summary import Summary
from haltwright.model.verdict import Verdict


class _CallbackObserver(Observer):
    def __init__(self, progress: Callable[[str], None]) -> None:
        self._progress = progress

    def on_message(self, text: str) -> None:
        self._progress(text)


def run(
    path: str | Path = ".",
    *,
    config: str | Path | None = None,
    recipe: str | None = None,
    settings: Mapping[str, Any] | None = None,
    progress: Callable[[str], None] | None = None,
) -> Summary:
    """Start or resume a campaign in the project at `path`, and return how it ended.

    `settings` maps dotted config keys to values, as `--set` does. `progress` receives each line
    that the command would print. Raises `HaltwrightError` where the command would exit 2.
    """
    request = RunRequest.read(find_project(path), config, recipe, settings or {})
    return run_campaign(request, _CallbackObserver(progress) if progress else Observer())


def check(
    path: str | Path = ".",
    *,
    base: str | None = None,
    head: str | None = None,
    config: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Verdict:
    """Judge the change from `base` (by default `HEAD`) to `head` (by default the working tree)."""
    return check_change(subject_of(find_project(path), base, head, config, settings or {}))


def verify(certificate: str | Path, path: str | Path = ".", *, trust: bool = False) -> Verification:
    """Measure a certificate's claims again in the repository at `path`.

    Its commands run only if they are the repository's own, or if `trust` is true.
    """
    return verify_certificate(find_project(path), Path(certificate), lambda _: trust)

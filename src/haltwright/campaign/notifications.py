"""Sends the notifications in `notify`. One that cannot be sent only causes a warning."""

import os
import re
import threading
from importlib.util import find_spec
from typing import TYPE_CHECKING

from haltwright.campaign.campaign import Campaign
from haltwright.model.errors import HaltwrightError
from haltwright.model.text import one_line, printable, tail
from haltwright.system import process
from haltwright.system.secrets import redact, reveal, without_model_keys

if TYPE_CHECKING:
    from apprise import Apprise

_URL = re.compile(r"[a-z][a-z0-9+.-]*://\S*", re.IGNORECASE)
_COMMAND_SECONDS = 30


def notify(campaign: Campaign, event: str, text: str) -> None:
    """Send to every target. `event` is the campaign's outcome, `failed` or `waiting`."""
    title = f"Haltwright: {campaign.locations.name}: {event}"
    message = printable(redact(text))
    for number, entry in enumerate(campaign.config.notify, 1):
        try:
            target = reveal(entry, "notify")
            if _URL.fullmatch(target):
                _post(target, title, message)
            else:
                _run(campaign, target, event, message)
        except Exception as error:  # a plug-in of apprise's can raise anything
            problem = one_line(redact(str(error)))
            campaign.observer.on_message(f"warning: notification {number} was not sent: {problem}")


def target_problem(entry: str) -> str:
    """Say why an entry of `notify` cannot work, as far as that shows without sending."""
    try:
        target = reveal(entry, "notify")
        if _URL.fullmatch(target):
            _service(target)
    except HaltwrightError as error:
        return str(error)
    return ""


def _service(url: str) -> "Apprise":
    if not find_spec("apprise"):
        raise HaltwrightError("a URL in `notify` needs an extra: pip install 'haltwright[notify]'")
    from apprise import Apprise

    service = Apprise()
    if not service.add(url):
        raise HaltwrightError(f"apprise cannot use the {url.partition(':')[0]}:// URL in `notify`")
    return service


def _post(url: str, title: str, message: str) -> None:
    if not _service(url).notify(title=title, body=message):
        raise HaltwrightError(f"the {url.partition(':')[0]}:// service did not take it")


def _run(campaign: Campaign, command: str, event: str, message: str) -> None:
    env = without_model_keys(os.environ) | {
        "HALTWRIGHT_NAME": campaign.locations.name,
        "HALTWRIGHT_EVENT": event,
        "HALTWRIGHT_MESSAGE": one_line(message, 1000),
    }
    argv, folder = process.shell(command), campaign.repository.project
    wanted = process.Command(argv, folder, env, f"{message}\n", _COMMAND_SECONDS)
    finished = process.run(wanted, threading.Event())
    if finished.code or finished.cut_short:
        how = finished.cut_short or f"exited with {finished.code}"
        raise HaltwrightError(f"the command {how} {tail(finished.log, 2)}")

"""What a user is told about secrets when a campaign starts."""

import json
import os
from collections.abc import Iterator

from haltwright.model.config import Config
from haltwright.system.secrets import FORGE_TOKENS, redact


def secret_warnings(config: Config) -> Iterator[str]:
    tokens = [name for name in FORGE_TOKENS if os.environ.get(name)]
    if exposed := [name for name in tokens if name not in config.withhold_env]:
        listing = json.dumps([*config.withhold_env, *exposed])
        yield (
            f"agents and checks can read {', '.join(exposed)}. To prevent that, set "
            f"`withhold_env = {listing}`."
        )
    for key, value in config.as_written().items():
        text = json.dumps(value, ensure_ascii=False)
        if redact(text) != text:
            yield (
                f"`{key}` in the config seems to hold a secret, and the ledger and the certificate "
                "store it as written. Put it in a variable, and start the campaign afresh."
            )

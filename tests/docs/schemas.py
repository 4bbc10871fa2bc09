"""`make schemas` writes these, and a test keeps them current."""

import json
from pathlib import Path

from haltwright.model.certificate import Certificate
from haltwright.model.config import Config

DOCS = Path(__file__).parents[2] / "docs"
SCHEMAS = {DOCS / "certificate.schema.json": Certificate, DOCS / "config.schema.json": Config}

if __name__ == "__main__":
    for path, model in SCHEMAS.items():
        path.write_text(json.dumps(model.model_json_schema(), indent=2) + "\n")

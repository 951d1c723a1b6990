"""JSON Schemas of the records. `python -m eea_perception.messages.schemas` writes them anew."""

from pathlib import Path

import msgspec

from ...scene.structure import Event
from ..records import FrameRecord, StructureRecord

FOLDER = Path(__file__).parent
RECORDS = {"frame": FrameRecord, "structure": StructureRecord, "event": Event}


def schema_files() -> dict[Path, bytes]:
    """What each shipped file should hold."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    schemas = {
        name: msgspec.json.encode(dialect | msgspec.json.schema(kind)) for name, kind in RECORDS.items()
    }
    return {
        FOLDER / f"{name}.schema.json": msgspec.json.format(text) + b"\n" for name, text in schemas.items()
    }

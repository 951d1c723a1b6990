"""Writes the schemas anew."""

from . import schema_files

for path, text in schema_files().items():
    path.write_bytes(text)

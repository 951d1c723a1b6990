"""The `eea` command."""

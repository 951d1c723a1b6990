"""A run over a recording, and the files that it writes."""

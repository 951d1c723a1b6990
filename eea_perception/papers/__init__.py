"""The two papers' methods, as written."""

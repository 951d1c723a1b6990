"""The demo arm and the papers' experiments."""

"""Set-up for every test."""

import logging
from contextlib import suppress

# Importing ROS's launch makes every later logger keep its records to itself, where caplog cannot see them.
with suppress(ImportError):
    import launch.logging  # noqa: F401
logging.setLoggerClass(logging.Logger)

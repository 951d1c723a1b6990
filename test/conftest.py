"""Set-up for every test."""

import logging
import signal
from contextlib import suppress

import pytest
from browser import browser

from eea_perception.modeling.modeler import Modeler

# Importing ROS's launch makes every later logger keep its records to itself, where caplog cannot see them.
with suppress(ImportError):
    import launch.logging  # noqa: F401
logging.setLoggerClass(logging.Logger)
# Whichever test first needs a kernel would have this among its warnings.
logging.getLogger("eea_perception").addFilter(lambda record: not str(record.msg).startswith("Compiling"))


def pytest_sessionstart():
    """A shell's background jobs ignore Ctrl-C, and the processes that tests interrupt would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Kernels fresh from the compiler round differently from loaded ones, so no test may be the first to ask.
    Modeler()


@pytest.fixture(scope="session")
def tab(tmp_path_factory):
    """One browser for all pages, since it is slow to start."""
    with browser(tmp_path_factory.mktemp("profile")) as tab:
        yield tab

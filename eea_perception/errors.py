"""Input that cannot be used, and input that is doubtful."""

import logging
import re


class InputError(Exception):
    """Input that cannot be used. The message is one line that names the cause and the remedy."""


class Warnings:
    """Logs each trouble once, however its numbers change."""

    def __init__(self) -> None:
        self._said: set[str] = set()

    def __call__(self, text: str) -> None:
        if (kind := re.sub(r"[-.\d]+", "", text)) not in self._said:
            self._said.add(kind)
            logging.getLogger(__name__).warning(text)

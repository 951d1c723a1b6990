"""Chromium with a real mouse, finger and keyboard, driven over its DevTools pipe."""

import json
import os
import select
import shutil
import subprocess
from contextlib import contextmanager

import pytest

SHIFT, CTRL = 8, 2


def chromium_command(profile):
    chromium = shutil.which("chromium") or shutil.which("google-chrome") or pytest.skip("needs Chromium")
    flags = "--headless --disable-gpu --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync" + " --no-sandbox" * (os.geteuid() == 0)
    return [chromium, *flags.split(), f"--user-data-dir={profile}"]


@contextmanager
def browser(profile):
    pipes = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
    command = [*pipes, *chromium_command(profile), "--remote-debugging-pipe"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Tab(process)
        finally:
            process.terminate()


class Tab:
    def __init__(self, process):
        self._process, self._unread, self._session = process, b"", {}
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)
        self.call("Runtime.enable")
        self.call("Log.enable")

    def call(self, method, **params):
        message = {"id": 1, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        while "id" not in (answer := self._next_message()):
            assert answer["method"] != "Runtime.exceptionThrown", answer
            assert answer["params"].get("entry", {}).get("level") != "error", answer
        assert "error" not in answer, answer
        return answer["result"]

    def open(self, page, width=1200, height=900, density=1, fragment=""):
        self._set_window(width, height, density)
        self.call("Page.navigate", url=page.as_uri() + fragment)
        while self.value("document.readyState") != "complete":
            pass

    def resize(self, width, height):
        """Returns once the page has been told of it."""
        self._set_window(width, height, 1)
        self.value("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def value(self, script):
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def text(self, selector):
        return self.value(f"document.querySelector({selector!r}).textContent")

    def place(self, selector, across=0.5, down=0.5):
        """In the window, of a point given in shares of an element."""
        element = f"document.querySelector({selector!r})"
        self.value(f"{element}.scrollIntoView({{block: 'nearest'}})")
        box = self.value(f"{element}.getBoundingClientRect().toJSON()")
        left, top = self.value("[visualViewport.offsetLeft, visualViewport.offsetTop]")
        return {"x": box["x"] + across * box["width"] - left, "y": box["y"] + down * box["height"] - top}

    def hover(self, place):
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **place)

    def mouse(self, *places):
        """Press at the first, and let go at the last."""
        kinds = ["mousePressed", *["mouseMoved"] * (len(places) - 1), "mouseReleased"]
        for kind, place in zip(kinds, [*places, places[-1]], strict=True):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)

    def finger(self, *places):
        for n, place in enumerate(places):
            self.call(
                "Input.dispatchTouchEvent", type="touchMove" if n else "touchStart", touchPoints=[place]
            )
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])

    def keys(self, *keys, modifiers=0):
        for key in keys:
            text = "\r" * (key == "Enter")  # which is what presses a button
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=text, modifiers=modifiers)

    def _set_window(self, width, height, density):
        size = {"width": width, "height": height, "deviceScaleFactor": density, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def _next_message(self):
        while b"\0" not in self._unread:
            assert select.select([self._process.stdout], [], [], 60)[0], "Chromium does not answer"
            more = os.read(self._process.stdout.fileno(), 2**20)
            assert more, "Chromium has ended"
            self._unread += more
        text, _, self._unread = self._unread.partition(b"\0")
        return json.loads(text)

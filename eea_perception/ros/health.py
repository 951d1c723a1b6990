"""A node's rates, drops, latency and troubles, on /diagnostics and in its log."""

from __future__ import annotations

import re
import time
from collections import Counter, deque
from statistics import median

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

PERIOD = 0.9  # seconds between reports, at least
SHOWN = 2.5  # seconds for which a trouble stays in the reports
QUIET = 30.0  # seconds for which it must stay away before it is logged again
KEPT = 16  # of the warnings that the package has logged


class Health:
    def __init__(self, node: Node) -> None:
        self.counts: Counter[str] = Counter(frames=0)
        self.notes: dict[str, str] = {}
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._latencies: list[float] = []
        self._troubles: dict[str, tuple[float, str]] = {}
        self._logged: deque[tuple[float, str]] = deque(maxlen=KEPT)
        self._reported = time.monotonic()

    def finished(self, arrival: float) -> None:
        """Count a frame whose input came at that monotonic time."""
        self.counts["frames"] += 1
        self._latencies.append(time.monotonic() - arrival)

    def dropped(self, cause: Exception) -> None:
        self.counts["dropped"] += 1
        self.warn(f"Dropping frames: {cause}")

    def warn(self, text: str, each_time: bool = False) -> None:
        """Log a trouble once for as long as it lasts, however its numbers change."""
        kind = re.sub(r"-?\d[\d.]*", "", text)
        if each_time or kind not in self._troubles:
            self._node.get_logger().warning(text)
        self._troubles[kind] = time.monotonic(), text

    def logged(self, text: str) -> None:
        """Show a warning that is already in the log. Any thread may call this.

        It is said once and nothing tells when its cause ends, so it stays among the values.
        """
        self._logged.appendleft((time.monotonic(), text))

    def publish_if_due(self) -> None:
        now = time.monotonic()
        if now < self._reported + PERIOD:
            return
        self._troubles = {kind: seen for kind, seen in self._troubles.items() if now < seen[0] + QUIET}
        current = [text for when, text in self._troubles.values() if now < when + SHOWN]
        logged = self._logged.copy()
        current += dict.fromkeys(text for when, text in logged if now < when + QUIET)
        values = {
            "rate_hz": round(len(self._latencies) / (now - self._reported), 1),
            **self.counts,
            **self.notes,
            **{f"warning {n}": text for n, text in enumerate(dict.fromkeys(text for _, text in logged), 1)},
        }
        if self._latencies:
            values["latency_ms"] = round(1e3 * median(self._latencies), 2)
            values["worst_latency_ms"] = round(1e3 * max(self._latencies), 2)
        status = DiagnosticStatus(
            level=DiagnosticStatus.WARN if current else DiagnosticStatus.OK,
            name=self._node.get_fully_qualified_name(),
            message="; ".join(current) or ("running" if self._latencies else "waiting for input"),
            hardware_id="eea_perception",
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)
        self._latencies, self._reported = [], now

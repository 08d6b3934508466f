"""One wearer whose every acknowledged message is accounted for."""

import json
import subprocess
import threading
import time
from collections.abc import Callable
from typing import Self

from rig import Daemon, until

NEW_YEAR_MS = 1_767_225_600_000
Send = Callable[[Daemon, int], bool]


def message(second: int) -> bytes:
    values = [(second * 7 + n * n) % 512 / 1024 for n in range(50)]
    return json.dumps({"t": NEW_YEAR_MS + 1000 * second, "hz": 50, "x": values, "y": values, "z": [1] * 50}).encode()


def by_http(daemon: Daemon, second: int) -> bool:
    try:
        return daemon.get("/ingest/p/watch/accel", message(second)) == "ok\n"
    except OSError:
        return False


def by_mqtt(daemon: Daemon, second: int) -> bool:
    publish = f"mosquitto_pub -h 127.0.0.1 -p {daemon.mqtt} -q 1 -t steady/p/watch/accel -s".split()
    try:
        return subprocess.run(publish, input=message(second), capture_output=True, timeout=3, check=False).returncode == 0
    except subprocess.TimeoutExpired:
        return False


def assert_holds(daemon: Daemon, acknowledged: int) -> None:
    def times() -> list[int]:
        lines = daemon.output("export", "samples", "--subject", "p").splitlines()[1:]
        return [round(float(line.split(",")[0]) * 1000) - NEW_YEAR_MS for line in lines]

    until(lambda: len(times()) >= 50 * acknowledged, 30, 1)
    stored = times()
    assert stored == list(range(0, 20 * len(stored), 20)) and len(stored) <= 50 * (acknowledged + 1)
    assert "Integrity  ok" in daemon.output("status", "--check")


class Wearer(threading.Thread):
    """Sends each message until it is acknowledged, and never after. On leaving, all must be stored once."""

    def __init__(self, daemon: Daemon, send: Send, pause: float = 0) -> None:
        super().__init__()
        self.hub, self.send, self.pause = daemon, send, pause
        self.acknowledged, self.longest_wait, self.done = 0, 0.0, threading.Event()

    def run(self) -> None:
        while not self.done.wait(self.pause):
            began = time.monotonic()
            while not self.send(self.hub, self.acknowledged):
                if self.done.wait(0.01):
                    return
            self.acknowledged += 1
            self.longest_wait = max(self.longest_wait, time.monotonic() - began)

    def gets_through(self, count: int = 5) -> None:
        goal = self.acknowledged + count
        until(lambda: self.acknowledged >= goal, 90)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self.done.set()
        self.join()
        if failure is None:
            assert_holds(self.hub, self.acknowledged)

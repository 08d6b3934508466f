"""Daemons and brokers on loopback, and what the system says that they cost."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

ROOT = Path(__file__).resolve().parent.parent
STEADY = os.environ.get("STEADY", str(ROOT / "target/release/steady"))
SHARED = Path(os.environ.get("SHARED_DIR", ROOT.parent / "shared"))
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def run_parts(parts: list[Callable[[Path], None]]) -> None:
    """Those named on the command line, or else all, each in a folder of its own."""
    for part in parts:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
                sys.stdout.flush()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def until(condition: Callable[[], bool], seconds: float = 300, pause: float = 0.02) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(condition)
        time.sleep(pause)


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command: list[str]) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def mosquitto() -> Iterator[int]:
    port = free_port()
    with tempfile.NamedTemporaryFile("w") as config:
        settings = [f"listener {port} 127.0.0.1", "allow_anonymous true", "max_queued_messages 0"]
        print(*settings, sep="\n", file=config, flush=True)
        with running(["/usr/sbin/mosquitto", "-c", config.name]):
            until(lambda: is_listening(port))
            yield port


class Daemon:
    """`steady run` on a folder, with the embedded broker unless given another's port."""

    def __init__(self, folder: Path, broker: int | None = None) -> None:
        self.folder, self.http, self.mqtt = folder, free_port(), broker or free_port()
        source = "--broker" if broker else "--mqtt-listen"
        self.arguments = ["run", "--http", f"127.0.0.1:{self.http}", source, f"127.0.0.1:{self.mqtt}"]
        self.environment = dict(os.environ)
        self.lines: list[bytes] = []

    def with_every_feature(self, broker: int) -> Self:
        """Home Assistant and forwarding to `broker`, the webhook, and health measures on /metrics."""
        self.folder.mkdir(exist_ok=True)
        ways_out = "".join(f'[{way}]\nurl = "127.0.0.1:{broker}"\n' for way in ["home_assistant", "forward"])
        alerts = f'[alerts]\nwebhook = "http://127.0.0.1:{self.http}/healthz"\n'
        (self.folder / "steady.toml").write_text(f"{ways_out}{alerts}[metrics]\nhealth_measures = true\n")
        self.environment["STEADY_CONFIG"] = str(self.folder / "steady.toml")
        return self

    def log(self) -> str:
        return b"".join(self.lines).decode()

    def command(self, *arguments: str) -> list[str]:
        return [STEADY, *arguments, "--data-dir", str(self.folder)]

    def output(self, *arguments: str) -> str:
        return subprocess.run(self.command(*arguments), check=True, capture_output=True, text=True).stdout

    def __enter__(self) -> Self:
        self.process = subprocess.Popen(self.command(*self.arguments), stderr=subprocess.PIPE, env=self.environment)
        assert self.process.stderr
        threading.Thread(target=self.lines.extend, args=[self.process.stderr], daemon=True).start()
        until(self.is_ready, pause=0.005)
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()

    def is_ready(self) -> bool:
        try:
            return self.get("/readyz") == "ready\n"
        except OSError:
            return False

    def get(self, path: str, body: bytes | None = None) -> str:
        with OPENER.open(f"http://127.0.0.1:{self.http}{path}", body, timeout=60) as answer:
            return str(answer.read().decode())

    def metric(self, series: str) -> float:
        return metric(self.get("/metrics"), series)

    def simulate(self, options: str) -> list[str]:
        return simulate(self.mqtt, options)

    def cpu_seconds(self) -> float:
        """By the process's CPU clock, which is finer than the ticks in /proc."""
        return time.clock_gettime((~self.process.pid << 3) | 2)

    def counter(self, file: str, key: str) -> int:
        return int(Path(f"/proc/{self.process.pid}/{file}").read_text().split(f"\n{key}:")[1].split()[0])

    def peak_megabytes(self) -> float:
        return self.counter("status", "VmHWM") / 1024


def metric(text: str, series: str) -> float:
    return float(re.findall(f"^{re.escape(series)} (.*)", text, re.MULTILINE)[0])


def simulate(port: int, options: str) -> list[str]:
    return [STEADY, "simulate", "--broker", f"127.0.0.1:{port}", *options.split()]


def quietly(command: list[str]) -> None:
    subprocess.run(command, check=True, capture_output=True)


def cost(command: list[str]) -> tuple[float, float]:
    """CPU seconds and peak megabytes of a whole process, by GNU time."""
    timed = ["/usr/bin/time", "-f", "%U %S %M", *command]
    report = subprocess.run(timed, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True).stderr
    user, system, kilobytes = map(float, report.split()[-3:])
    return user + system, kilobytes / 1024

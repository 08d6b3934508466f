"""Kills and faults, too long for the tests. It exits with 1 at the first thing lost or doubled.

    cargo build --release && target/venv/bin/python benches/faults.py [kills commands order disk]

`order` needs strace, and `disk` needs root, to mount a small file system. All data is synthetic.
"""

import hashlib
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import urllib.error
from collections.abc import Callable
from pathlib import Path

from rig import Daemon, mosquitto, quietly, running, until

NEW_YEAR_MS = 1_767_225_600_000
RANDOM = random.Random(1)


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


def kill_under_load(daemon: Daemon, send: Callable[[Daemon, int], bool], count: int) -> int:
    """A message is sent until it is acknowledged, and never after."""
    acknowledged, done = 0, threading.Event()

    def sender() -> None:
        nonlocal acknowledged
        while not done.is_set():
            if send(daemon, acknowledged):
                acknowledged += 1
            else:
                time.sleep(0.01)

    thread = threading.Thread(target=sender)
    with daemon, running(daemon.simulate("--wearers 50 --subject load")):
        thread.start()
        time.sleep(2)
        for _ in range(count):
            time.sleep(RANDOM.uniform(0.0, 0.7))
            daemon.process.kill()
            daemon.process.wait()
            daemon.__enter__()
        done.set()
        thread.join()
        assert_holds(daemon, acknowledged)
    return acknowledged


def kills(folder: Path) -> None:
    with mosquitto() as port:
        for name, broker, send in [("HTTP", None, by_http), ("embedded", None, by_mqtt), ("Mosquitto", port, by_mqtt)]:
            print(f"40 kills, {name}: all {kill_under_load(Daemon(folder / name, broker), send, 40)} messages stored once")


def commands(folder: Path) -> None:
    recording = folder / "hours.csv"
    rows = (f"{NEW_YEAR_MS + 20 * n},{n * n % 97 / 300:.3f},{n % 13 / 100},1\n" for n in range(50 * 3600 * 3))
    recording.write_text("time,x (g),y (g),z (g)\n" + "".join(rows))
    importing = ["import", str(recording), "--subject", "p"]

    def state(hub: Daemon) -> str:
        assert "Integrity  ok" in hub.output("status", "--check")
        tables = [hub.output("export", table, "--subject", "p") for table in ["samples", "windows", "days"]]
        return hashlib.sha256("".join(tables).encode()).hexdigest()

    def interrupt(hub: Daemon, arguments: list[str], seconds: float) -> None:
        """Tries until a kill lands while the command is still running."""
        while True:
            with running(hub.command(*arguments)) as process:
                time.sleep(RANDOM.uniform(0.0, seconds))
                process.kill()
                if process.wait() < 0:
                    return
            seconds *= 0.7

    clean, hub = Daemon(folder / "clean"), Daemon(folder / "killed")
    clean.output(*importing)
    expected = state(clean)
    for _ in range(20):
        shutil.rmtree(hub.folder, ignore_errors=True)
        interrupt(hub, ["subject", "add", "p"], 0.02)
        hub.output("subject", "add", "p")
        interrupt(hub, importing, 0.2)
        hub.output(*importing)
        interrupt(hub, ["rescore"], 0.06)
        backups = Path(tempfile.mkdtemp(dir=folder))
        interrupt(hub, ["backup", str(backups)], 0.04)
        for backup in backups.glob("steady-*.db"):
            clean.output("restore", str(backup))
            assert state(clean) == expected
        assert state(hub) == expected
    print("20 kills each during migration, import, rescore and backup: the same rows as without")


def order(folder: Path) -> None:
    for name, send, answer in [("HTTP", by_http, "HTTP/1.1 200"), ("MQTT", by_mqtt, r'"@\\2\\0')]:
        with Daemon(folder / name) as daemon:
            trace = folder / f"{name}.trace"
            calls = "trace=pwrite64,fsync,fdatasync,write,writev,sendto"
            with running(["strace", "-fy", "-e", calls, "-o", str(trace), "-p", str(daemon.process.pid)]):
                time.sleep(1)
                assert all(send(daemon, second) for second in range(20))
        steps = {"W": r"pwrite64\(.*-wal>", "S": r"sync\(.*-wal>.*= 0|sync resumed", "A": answer}
        seen = "".join(s for line in trace.read_text().splitlines() for s in steps if re.search(steps[s], line))
        assert seen.count("A") == 20 and all(re.search("W+S", part) for part in seen.split("A")[:-1]), seen
        print(f"{name}: each of 20 acknowledgements follows its own write and sync of the WAL")


def disk(folder: Path) -> None:
    quietly(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", str(folder)])
    try:
        with Daemon(folder / "data") as daemon:
            assert by_http(daemon, 0)
            subprocess.run(["dd", "if=/dev/zero", f"of={folder}/filler", "bs=4k"], capture_output=True, check=False)
            second = 1
            while by_http(daemon, second):
                second += 1
            try:
                daemon.get("/readyz")
                raise AssertionError("it is ready with a full disk")
            except urllib.error.HTTPError:
                (folder / "filler").unlink()
            until(lambda: by_http(daemon, second), 30)
            assert daemon.is_ready()
            assert_holds(daemon, second + 1)
        print("A full disk: no acknowledgement and not ready, then recovery without a restart")
    finally:
        quietly(["umount", str(folder)])


if __name__ == "__main__":
    for part in [kills, commands, order, disk]:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))

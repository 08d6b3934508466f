"""Kills, too many for the tests. It exits with 1 at the first thing lost or doubled.

    cargo build --release && target/venv/bin/python benches/kills.py [kills commands order]

`order` needs strace. All data is synthetic.
"""

import hashlib
import random
import re
import shutil
import tempfile
import time
from pathlib import Path

from ledger import NEW_YEAR_MS, Send, Wearer, by_http, by_mqtt
from rig import Daemon, mosquitto, run_parts, running

RANDOM = random.Random(1)


def kill_under_load(daemon: Daemon, send: Send, count: int) -> int:
    with daemon, running(daemon.simulate("--wearers 50 --subject load")), Wearer(daemon, send) as wearer:
        time.sleep(2)
        for _ in range(count):
            time.sleep(RANDOM.uniform(0.0, 0.7))
            daemon.process.kill()
            daemon.process.wait()
            daemon.__enter__()
    return wearer.acknowledged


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


if __name__ == "__main__":
    run_parts([kills, commands, order])

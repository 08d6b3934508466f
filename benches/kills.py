"""Kills, too many for the tests. It exits with 1 at the first thing lost or doubled.

    cargo build --release && target/venv/bin/python benches/kills.py [kills commands migration recomputing order]

`order` needs strace. `migration` starts from tests/fixtures/1, and if OLD_STEADY names a program that writes
format 1, that adds hours of samples first. KILLS is how many kills are made of each of the nine kinds. All
data is synthetic.
"""

import gzip
import hashlib
import json
import os
import random
import re
import shutil
import sqlite3
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from ledger import NEW_YEAR_MS, Send, Wearer, by_http, by_mqtt
from rig import ROOT, Daemon, mosquitto, quietly, run_parts, running, until

RANDOM = random.Random(1)
KILLS = int(os.environ.get("KILLS", "20"))
DAY_MS = 86_400_000


def write_recording(path: Path, days: int, minutes_a_day: int) -> None:
    rows = (
        f"{NEW_YEAR_MS + DAY_MS * day + 20 * n},{n * n % 97 / 300:.3f},{n % 13 / 100},1\n"
        for day in range(days)
        for n in range(50 * 60 * minutes_a_day)
    )
    path.write_text("time,x (g),y (g),z (g)\n" + "".join(rows))


def state(hub: Daemon, subjects: tuple[str, ...] = ("p",)) -> str:
    assert "Integrity  ok" in hub.output("status", "--check")
    tables = ["samples", "windows", "minutes", "days", "events", "activity"]
    exports = [hub.output("export", table, "--subject", subject) for subject in subjects for table in tables]
    return hashlib.sha256("".join(exports).encode()).hexdigest()


def copy_of(source: Daemon, folder: Path) -> Daemon:
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(source.folder, folder)
    return Daemon(folder)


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
            stored = kill_under_load(Daemon(folder / name, broker), send, KILLS)
            print(f"{KILLS} kills, {name}: all {stored} messages stored once")


def commands(folder: Path) -> None:
    recording = folder / "hours.csv"
    write_recording(recording, days=1, minutes_a_day=180)
    importing = ["import", str(recording), "--subject", "p"]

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
    for _ in range(KILLS):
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
    print(f"{KILLS} kills each during the creation of the schema, import, rescore and backup: the same rows as without")


def contents(database: Path) -> tuple[int, str]:
    """The format, and a digest of every row. It reads a copy, to leave recovery from a kill to steady."""
    with tempfile.TemporaryDirectory() as scratch:
        for file in database.parent.glob(f"{database.name}*"):
            shutil.copy(file, scratch)
        with closing(sqlite3.connect(Path(scratch) / database.name)) as connection:
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            return version, hashlib.sha256("".join(sorted(connection.iterdump())).encode()).hexdigest()


def migration(folder: Path) -> None:
    old = Daemon(folder / "old")
    old.folder.mkdir(mode=0o700)
    (old.folder / "steady.db").write_bytes(gzip.decompress((ROOT / "tests/fixtures/1/steady.db.gz").read_bytes()))
    subjects: tuple[str, ...] = ("p", "q")
    if program := os.environ.get("OLD_STEADY"):
        write_recording(folder / "days.csv", days=6, minutes_a_day=30)
        quietly([program, "import", str(folder / "days.csv"), "--subject", "r", "--data-dir", str(old.folder)])
        subjects += ("r",)
    before = contents(old.folder / "steady.db")
    assert before[0] == 1

    clean = copy_of(old, folder / "clean")
    began = time.monotonic()
    clean.output("subject", "list")
    seconds = time.monotonic() - began
    expected = state(clean, subjects)

    stages: Counter[str] = Counter()
    while stages.total() < KILLS:
        hub = copy_of(old, folder / "killed")
        with running(hub.command("subject", "list")) as process:
            time.sleep(RANDOM.uniform(0.0, seconds))
            process.kill()
            if process.wait() == 0:
                continue
        copy = hub.folder / "before-format-2.db"
        left = contents(hub.folder / "steady.db")
        if left[0] == 1:
            assert left == before
            stages["between the copy and the commit" if copy.exists() else "before the copy was whole"] += 1
        else:
            stages["after the commit"] += 1
        assert state(hub, subjects) == expected
        assert contents(copy) == before and list(hub.folder.glob("*.partial*")) == []
    landed = ", ".join(f"{count} {stage}" for stage, count in sorted(stages.items()))
    print(f"{KILLS} kills during migration ({landed}): the same rows as without, and a whole copy")


def recipes_by_day(hub: Daemon) -> list[int]:
    """Each stored day's recipe, the oldest first. Any command would go on with the work before it answered."""
    query = "SELECT min(recipe), max(recipe) FROM minutes GROUP BY minute / 1440 ORDER BY minute / 1440"
    with closing(sqlite3.connect(f"file:{hub.folder / 'steady.db'}?mode=ro", uri=True)) as connection:
        days = connection.execute(query).fetchall()
    assert all(least == most for least, most in days), f"a day is under two versions: {days}"
    return [recipe for recipe, _ in days]


def recomputing(folder: Path) -> None:
    model = json.loads((ROOT / "crates/core/models/tremor.json").read_text())
    model["svm"]["rho"] *= 0.8
    (folder / "model.json").write_text(json.dumps(model))
    write_recording(folder / "days.csv", days=12, minutes_a_day=15)
    using = ["model", "use", str(folder / "model.json")]
    importing = ["import", str(folder / "days.csv"), "--subject", "p", "--zone", "UTC"]

    fresh, waiting = Daemon(folder / "fresh"), Daemon(folder / "waiting")
    fresh.output(*using)
    fresh.output(*importing)
    expected = state(fresh)
    waiting.output(*importing)
    assert state(waiting) != expected
    waiting.output(*using)
    old_recipe = recipes_by_day(waiting)[0]

    def days_left(hub: Daemon) -> int:
        recipes = recipes_by_day(hub)
        assert recipes == sorted(recipes), f"the newest days were not first: {recipes}"
        return recipes.count(old_recipe)

    def kill_part_way(hub: Daemon) -> bool:
        """Returns whether the kill left days to do."""
        target = RANDOM.randrange(days_left(hub))
        with running(hub.command(*hub.arguments)) as process:
            until(lambda: days_left(hub) <= target, pause=0.002)
            time.sleep(RANDOM.uniform(0.0, 0.01))
            process.kill()
        return days_left(hub) > 0

    def finish(hub: Daemon) -> None:
        with hub:
            until(lambda: "computed again" not in hub.output("status"))
            assert days_left(hub) == 0 and state(hub) == expected

    landed = 0
    while landed < KILLS:
        hub = copy_of(waiting, folder / "killed")
        while landed < KILLS and kill_part_way(hub):
            landed += 1
        finish(hub)
    print(f"{KILLS} kills of the daemon while it recomputes: each day under one version, and at last a fresh import's rows")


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
    run_parts([kills, commands, migration, recomputing, order])

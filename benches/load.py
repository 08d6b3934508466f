"""Load on a hub, all on loopback. Name parts to run only those.

    cargo build --release && target/venv/bin/python benches/load.py [pages backfill latency written wearers]

`wearers` takes ten minutes, `written` four, and the others about one each. All data is synthetic.
"""

import json
import sqlite3
import sys
import tempfile
import time
from pathlib import Path

from rig import Daemon, metric, mosquitto, quietly, running, until

PAGES = ["/", "/people/demo-a/live", "/people/demo-a/day", "/people/demo-a/weeks", "/people/demo-a/doses"]
PAGES += ["/people/demo-a/checks", "/api/subjects/demo-a/days", "/metrics", "/people/demo-a/report"]


def row(work: str, result: str) -> None:
    print(f"| {work} | {result} |", flush=True)


def share_within(text: str, histogram: str, seconds: str) -> float:
    return metric(text, f'{histogram}_bucket{{le="{seconds}"}}') / metric(text, f"{histogram}_count")


def cpu_a_message(daemon: Daemon, subject: str) -> float:
    began = daemon.cpu_seconds()
    quietly(daemon.simulate(f"--subject {subject} --device simulated-watch --speed 0 --seconds 5000 --start 2020-01-01"))
    until(lambda: daemon.metric("steady_journal_samples") < 1000, pause=1)
    return (daemon.cpu_seconds() - began) / 5000


def pages(folder: Path) -> None:
    """The demo's half year, copied back in time to fill five years."""
    daemon = Daemon(folder / "years")
    daemon.arguments[0], began = "demo", time.monotonic()
    with daemon:
        row("`steady demo` until it is ready", f"{time.monotonic() - began:.1f} s")
    with sqlite3.connect(daemon.folder / "steady.db") as database:
        (first,) = database.execute("SELECT min(minute) FROM minutes WHERE device = 1").fetchone()
        for shift in range(182 * 1440, 10 * 182 * 1440, 182 * 1440):
            copy = "SELECT device, minute - ?, setup, frozen, windows FROM minutes WHERE device = 1 AND minute BETWEEN ? AND ?"
            database.execute(f"INSERT INTO minutes {copy}", (shift, first, first + 182 * 1440 - 1))
        database.execute("INSERT OR IGNORE INTO stale_hours SELECT DISTINCT device, minute / 60 FROM minutes")
    database.close()
    days = len(daemon.output("export", "days", "--subject", "demo-a").splitlines()) - 1
    daemon.arguments[0], began = "run", time.monotonic()
    with daemon:
        row(f"Start-up with {days} days stored", f"{time.monotonic() - began:.2f} s")
        with Daemon(folder / "fresh") as fresh:
            costs = [cpu_a_message(hub, "demo-a") for hub in (fresh, daemon)]
        row("CPU a message on a new hub; on that one", "; ".join(f"{cost * 1e6:.0f} µs" for cost in costs))
        own = daemon.simulate("--subject demo-a --device simulated-watch")
        with running(own), running(daemon.simulate("--wearers 20")):
            time.sleep(8)
            times: dict[str, list[float]] = {page: [] for page in PAGES}
            for page in PAGES * 5:
                time.sleep(0.7)
                began = time.monotonic()
                daemon.get(page)
                times[page].append((time.monotonic() - began) * 1e3)
        for page, taken in times.items():
            row(f"`{page}` while 21 wearers stream: median; worst", f"{sorted(taken)[2]:.0f} ms; {max(taken):.0f} ms")


def backfill(folder: Path) -> None:
    with mosquitto() as port:
        for name, broker in [("the embedded broker", None), ("Mosquitto", port)]:
            with Daemon(folder / name, broker) as daemon, running(daemon.simulate("--wearers 20 --subject live")):
                time.sleep(7)
                began = time.monotonic()
                quietly(daemon.simulate("--subject late --speed 0 --seconds 86400 --message-seconds 60"))
                until(lambda: daemon.metric("steady_samples_accepted_total") > 86_400 * 50)
                until(lambda: len(daemon.output("export", "windows", "--subject", "late").splitlines()) > 34_550)
                taken = time.monotonic() - began
                live = json.loads(daemon.get("/api/subjects/live-1/live"))
                prompt = share_within(daemon.get("/metrics"), "steady_score_latency_seconds", "0.05")
                row(f"A day's back-fill through {name}", f"{taken:.1f} s; {len(live)} live windows, {prompt:.1%} in 50 ms")


def latency(folder: Path) -> None:
    with mosquitto() as port, Daemon(folder / "latency", port) as daemon:
        quietly(daemon.simulate("--wearers 1000 --speed 0 --seconds 1 --start 2020-01-01"))
        until(lambda: daemon.metric("steady_messages_accepted_total") == 1000)
        quietly(daemon.simulate("--wearers 1000 --seconds 70"))
        share = share_within(daemon.get("/metrics"), "steady_score_latency_seconds", "0.05")
        row("1,000 wearers: scores within 50 ms of their last message's arrival", f"{share:.2%}")


def written(folder: Path) -> None:
    """Four minutes of one wearer by each broker, scaled to a day."""
    with (
        mosquitto() as port,
        Daemon(folder / "outside", port) as outside,
        Daemon(folder / "waits") as waits,
        running(outside.simulate("")),
        running(waits.simulate("")),
    ):
        time.sleep(5)
        before = [daemon.counter("io", "write_bytes") for daemon in (outside, waits)]
        time.sleep(240)
        for name, daemon, start in zip(["an outside broker", "a sender who waits"], (outside, waits), before):
            megabytes = (daemon.counter("io", "write_bytes") - start) * 360 / 1e6
            row(f"Written for a wearer-day by {name}", f"{megabytes:.0f} MB")


def wearers(folder: Path, count: int = 5000, seconds: int = 600) -> None:
    with mosquitto() as port, Daemon(folder / "many", port) as daemon:
        lags, seen = [], (0.0, 0.0)
        with running(daemon.simulate(f"--wearers {count} --seconds {seconds}")) as load:
            while load.poll() is None:
                time.sleep(30)
                text = daemon.get("/metrics")
                now = metric(text, "steady_lag_seconds_sum"), metric(text, "steady_lag_seconds_count")
                lags += [(now[0] - seen[0]) / (now[1] - seen[1])] if now[1] > seen[1] else []
                seen = now
        until(lambda: daemon.metric("steady_messages_accepted_total") >= count * seconds, 60, 1)
        lost = count * seconds * 50 - daemon.metric("steady_samples_accepted_total")
        result = f"{daemon.peak_megabytes():.0f} MB, {daemon.cpu_seconds() / seconds:.0%} of a core, {lost:.0f} samples lost"
        row(f"{count} wearers for {seconds} s", f"{result}; mean lag each 30 s: {' '.join(f'{lag:.1f}' for lag in lags)}")


if __name__ == "__main__":
    print("| Work | Result |\n|---|---|")
    for part in [pages, backfill, latency, written, wearers]:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))

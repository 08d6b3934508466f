"""Load on a hub, all on loopback. Name parts to run only those.

    cargo build --release && target/venv/bin/python benches/load.py [pages backfill latency year written wearers connections]

`wearers` takes ten minutes, `written` seven, and the others up to three each. `year` needs 8 GB of disk.
Its day is real movement, repeated; all other data is synthetic.
"""

import json
import os
import random
import socket
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from pathlib import Path

import paho.mqtt.client as paho
from ledger import NEW_YEAR_MS
from motion import a_day
from paho.mqtt.enums import CallbackAPIVersion
from rig import Daemon, metric, mosquitto, quietly, run_parts, running, until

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
    """The demo's half year, copied back in time to fill five years, and the 30 days of samples that a hub keeps."""
    daemon = Daemon(folder / "years")
    daemon.arguments[0], began = "demo", time.monotonic()
    with daemon:
        row("`steady demo` until it is ready", f"{time.monotonic() - began:.1f} s")
    with sqlite3.connect(daemon.folder / "steady.db") as database:
        (first,) = database.execute("SELECT min(minute) FROM minutes WHERE device = 1").fetchone()
        for shift in range(182 * 1440, 10 * 182 * 1440, 182 * 1440):
            copy = "SELECT device, minute - ?, recipe, frozen, windows FROM minutes WHERE device = 1 AND minute BETWEEN ? AND ?"
            database.execute(f"INSERT INTO minutes {copy}", (shift, first, first + 182 * 1440 - 1))
        database.execute("INSERT OR IGNORE INTO stale_hours (device, hour) SELECT DISTINCT device, minute / 60 FROM minutes")
    database.close()
    daemon.arguments[0], month = "run", f"--start 2021-01-01 --seconds {30 * 86_400} --message-seconds 120"
    with daemon:
        quietly(daemon.simulate(f"--subject demo-a --device simulated-watch --speed 0 {month}"))
    days = len(daemon.output("export", "days", "--subject", "demo-a").splitlines()) - 1
    began = time.monotonic()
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
    """From outside: a probe publishes the samples that complete a window, and asks until the API shows its scores."""
    with mosquitto() as port:
        for name, broker in [("the embedded broker", None), ("Mosquitto", port)]:
            with Daemon(folder / name, broker) as daemon:
                quietly(daemon.simulate("--wearers 1000 --speed 0 --seconds 1 --start 2020-01-01"))
                with running(daemon.simulate("--wearers 1000 --connections 1000")):
                    time.sleep(8)
                    taken = sorted(probe(daemon, 1000))
                inside = share_within(daemon.get("/metrics"), "steady_score_latency_seconds", "0.05")
            outside = f"median {taken[500] * 1e3:.0f} ms, 99% within {taken[989] * 1e3:.0f} ms"
            row(f"1,000 wearers through {name}: from publishing to a score", f"{outside}; by its own count {inside:.2%} in 50 ms")


def probe(daemon: Daemon, count: int) -> Iterator[float]:
    client, pauses = paho.Client(CallbackAPIVersion.VERSION2), random.Random(1)
    client.max_inflight_messages = 0
    client.connect("127.0.0.1", daemon.mqtt)
    line = client.socket()
    assert isinstance(line, socket.socket)
    line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    client.loop_start()

    def send(hop: int) -> None:
        body = {"t": NEW_YEAR_MS + 500 + 2500 * hop, "hz": 50, "x": [0] * 125, "y": [0] * 125, "z": [1] * 125}
        client.publish("steady/probe/watch/accel", json.dumps(body), qos=1)

    for hop in range(-4, 0):
        send(hop)
    time.sleep(2)
    for hop in range(count):
        start = datetime.fromtimestamp((NEW_YEAR_MS + 2500 * (hop - 1)) / 1000, UTC)
        began = time.monotonic()
        send(hop)
        while datetime.fromisoformat(json.loads(daemon.get("/api/subjects/probe/live"))[-1]["start"]) < start:
            time.sleep(0.001)
        yield time.monotonic() - began
        time.sleep(pauses.uniform(0.02, 0.1))
    client.disconnect()


def year(folder: Path) -> None:
    """A day, copied back in time to fill a year, and then marked as another version's work, as an upgrade finds it."""
    daemon = Daemon(folder / "year")
    daemon.output("import", str(a_day(folder)), "--subject", "p", "--zone", "UTC")
    with closing(sqlite3.connect(daemon.folder / "steady.db")) as database, database:
        database.execute("PRAGMA journal_mode = OFF")
        first = NEW_YEAR_MS // 60_000
        for shift in range(1440, 365 * 1440, 1440):
            for table, columns in [("chunks", "arrived, body, checksum"), ("minutes", "recipe, windows")]:
                copy = f"SELECT device, minute - ?, {columns} FROM {table} WHERE device = 1 AND minute >= ?"
                database.execute(f"INSERT INTO {table} (device, minute, {columns}) {copy}", (shift, first))
        database.execute("UPDATE recipes SET parts = '{}'")
        database.execute("DELETE FROM meta WHERE key = 'WindowsVersion'")
    with closing(sqlite3.connect(daemon.folder / "steady.db")) as database:
        database.execute("PRAGMA journal_mode = WAL")
        waiting = "SELECT (SELECT count(*) FROM rescores) + (SELECT count(*) FROM stale_hours WHERE device = 1)"
        began = time.monotonic()
        with daemon, running(daemon.simulate("--wearers 20 --subject live")):
            until(lambda: database.execute(waiting).fetchone() == (0,), 900, 0.5)
            taken = f"{time.monotonic() - began:.0f} s, {daemon.cpu_seconds():.0f} s CPU, {daemon.peak_megabytes():.0f} MB"
            prompt = share_within(daemon.get("/metrics"), "steady_score_latency_seconds", "0.05")
        assert database.execute("SELECT count(*) FROM minutes WHERE recipe = 1").fetchone() == (0,)
        assert database.execute("SELECT count(*) FROM days WHERE device = 1").fetchone()[0] >= 365
    row("Recomputing a year at 50 Hz beside 20 live wearers", f"{taken}; {prompt:.2%} of live scores in 50 ms")


def written(folder: Path, seconds: int = 360) -> None:
    """One wearer by each source, scaled to a day. Each hub also feeds Home Assistant and a central broker."""
    with ExitStack() as stack:
        port, ways_out = stack.enter_context(mosquitto()), stack.enter_context(mosquitto())
        names = ["Bluetooth", "QoS 0", "an outside broker", "a sender who waits"]
        hubs = [Daemon(folder / name, port if "outside" in name else None) for name in names]
        bluez = stack.enter_context(running(os.environ.get("BLUEZ_BENCH", "cargo bench -q --bench bluez").split()))
        assert bluez.stdout
        hubs[0].environment["DBUS_SYSTEM_BUS_ADDRESS"], address = bluez.stdout.readline().split()
        hubs[0].output("device", "add", "p", "watch", "--ble", address, "--driver", "polar-verity")
        for hub in hubs:
            stack.enter_context(hub.with_every_feature(ways_out))
        for hub in hubs[2:]:
            stack.enter_context(running(hub.simulate("")))
        client, noise = paho.Client(CallbackAPIVersion.VERSION2), random.Random(1)
        client.connect("127.0.0.1", hubs[1].mqtt, keepalive=3600)

        def stream(count: int) -> None:
            for _ in range(count):
                time.sleep(1 - time.time() % 1)
                axes = {axis: [round(noise.gauss(0.58, 0.1), 3) for _ in range(50)] for axis in "xyz"}
                client.publish("steady/p/watch/accel", json.dumps({"t": int(time.time() - 1) * 1000, "hz": 50, **axes}))

        stream(70)
        before = [(hub.counter("io", "write_bytes"), hub.metric("steady_samples_accepted_total")) for hub in hubs]
        stream(seconds)
        for name, hub, (bytes_then, samples_then) in zip(names, hubs, before):
            assert hub.metric("steady_samples_accepted_total") - samples_then > 48 * seconds
            megabytes = (hub.counter("io", "write_bytes") - bytes_then) * 86_400 / seconds / 1e6
            row(f"Written for a wearer-day by {name}", f"{megabytes:.0f} MB")


def wearers(folder: Path) -> None:
    with mosquitto() as port:
        crowd(Daemon(folder, port), "through Mosquitto", "", 600, 10_000)


def connections(folder: Path) -> None:
    crowd(Daemon(folder), "each connected to the embedded broker", "--connections 5000", 180, 5000)


def crowd(daemon: Daemon, way: str, options: str, seconds: int, count: int) -> None:
    with daemon:
        lags, seen = [], (0.0, 0.0)
        with running(daemon.simulate(f"--wearers {count} --seconds {seconds} {options}")) as load:
            while load.poll() is None:
                time.sleep(30)
                text = daemon.get("/metrics")
                now = metric(text, "steady_lag_seconds_sum"), metric(text, "steady_lag_seconds_count")
                lags += [(now[0] - seen[0]) / (now[1] - seen[1])] if now[1] > seen[1] else []
                seen = now
        until(lambda: daemon.metric("steady_messages_accepted_total") >= count * seconds, 60, 1)
        lost = count * seconds * 50 - daemon.metric("steady_samples_accepted_total")
        result = f"{daemon.peak_megabytes():.0f} MB, {daemon.cpu_seconds() / seconds:.0%} of a core, {lost:.0f} samples lost"
        row(f"{count} wearers {way} for {seconds} s", f"{result}; mean lag each 30 s: {' '.join(f'{lag:.1f}' for lag in lags)}")


if __name__ == "__main__":
    print("| Work | Result |\n|---|---|")
    run_parts([pages, backfill, latency, year, written, wearers, connections])

"""Times the motion path beside the NumPy baseline, in one run. Name parts to run only those.

    cargo build --release && target/venv/bin/python benches/motion.py [kernel score ingest hub disk]
"""

import os
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from rig import (
    ROOT,
    SHARED,
    STEADY,
    Daemon,
    cost,
    mosquitto,
    quietly,
    run_parts,
    running,
    simulate,
    until,
)

BASELINE = [sys.executable, str(ROOT / "benches/motion_baseline.py")]
WEARERS, SECONDS = 100, 600


def row(work: str, ours: float, theirs: float | None, unit: str) -> None:
    compared = "| |" if theirs is None else f"{theirs:.3g} {unit} | {theirs / ours:.1f}× |"
    print(f"| {work} | {ours:.3g} {unit} | {compared}", flush=True)


def a_day(folder: Path) -> Path:
    """Real wrist movement at 50 Hz with no rest in it, repeated to fill a day."""
    path = folder / "day.csv"
    real = pd.read_csv(SHARED / "data/motion/weda/samples.csv.gz").to_numpy()[:, 1:]
    table = pd.DataFrame(np.resize(real, (86_400 * 50, 3)), columns=list("xyz"))
    table.insert(0, "time", 1_767_225_600 + np.arange(len(table)) / 50)
    table.to_csv(path, index=False, float_format="%.3f")
    return path


def kernel(_: Path) -> None:
    bench = os.environ.get("KERNEL_BENCH", "cargo bench -q --bench kernel").split()
    ours = subprocess.run(bench, cwd=ROOT, check=True, capture_output=True, text=True).stdout.split()
    theirs = float(subprocess.run([*BASELINE, "kernel"], check=True, capture_output=True, text=True).stdout)
    row("An hour: filter, 35 features, 3 models of 500 vectors", float(ours[0]) * 1e3, theirs * 1e3, "ms CPU")
    row("The same with context and tremor as well", float(ours[1]) * 1e3, theirs * 1e3, "ms CPU")
    row("An hour as the hub scores it, with the built-in models", float(ours[2]) * 1e3, None, "ms CPU")


def score(folder: Path) -> None:
    day = str(a_day(folder))
    ours, theirs = (min(cost([*program, "score", day]) for _ in range(3)) for program in ([STEADY], BASELINE))
    row("`score` on a day of CSV, whole process", ours[0], theirs[0], "s CPU")
    row("Its peak memory", ours[1], theirs[1], "MB")


def ingest(folder: Path) -> None:
    count, load = WEARERS * SECONDS, f"--wearers {WEARERS} --seconds {SECONDS} --speed 0"
    with mosquitto() as port, Daemon(folder / "ingest", port) as daemon:
        began = daemon.cpu_seconds()
        quietly(simulate(port, load))
        until(lambda: daemon.metric("steady_messages_accepted_total") == count, pause=1)
        # Stopping scores and stores what is left. Waiting a minute for that would add the cost of asking.
        daemon.process.terminate()
        usage = os.wait4(daemon.process.pid, 0)[2]
        ours = usage.ru_utime + usage.ru_stime - began
    assert sqlite3.connect(daemon.folder / "steady.db").execute("SELECT count(*) FROM journal").fetchone() == (0,)
    with mosquitto() as port, running([*BASELINE, "ingest", str(port), str(folder / "b.db"), str(count)]) as baseline:
        assert baseline.stdout and baseline.stdout.readline() == "subscribed\n"
        quietly(simulate(port, load))
        theirs = float(baseline.stdout.readline())
    row("Broker to committed rows, 100 wearers, a message", ours / count * 1e6, theirs / count * 1e6, "µs CPU")


def hub(folder: Path) -> None:
    daemon = Daemon(folder / "hub")
    with mosquitto() as port, daemon.with_every_feature(port), running(daemon.simulate("--wearers 4")):
        time.sleep(5)
        began = daemon.cpu_seconds()
        time.sleep(120)
        row("A hub with 4 wearers on the embedded broker, every feature on", (daemon.cpu_seconds() - began) / 1.2, None, "% of a core")
        row("Its peak memory", daemon.peak_megabytes(), None, "MB")


def disk(folder: Path) -> None:
    quietly(Daemon(folder / "disk").command("import", str(a_day(folder)), "--subject", "p"))
    sizes = dict(sqlite3.connect(folder / "disk/steady.db").execute("SELECT name, sum(pgsize) FROM dbstat GROUP BY 1"))
    samples = sum(size for name, size in sizes.items() if "chunks" in name)
    row("Disk for a wearer-day: samples", samples / 1e6, None, "MB")
    row("Everything else", (sum(sizes.values()) - samples) / 1e6, None, "MB")


if __name__ == "__main__":
    # The baseline gets one thread, since CPU time is compared, and the BLAS kernel that suits the machine.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    for variable in ["OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"]:
        os.environ.pop(variable, None)
    print("| Work | steady | Python | Gain |\n|---|---|---|---|")
    run_parts([kernel, score, ingest, hub, disk])

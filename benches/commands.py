"""Times each command and route that uses the store, on a store and on one ten times its size.

    cargo build --release && target/venv/bin/python benches/commands.py [history fleet]

`history` compares 2 days of one wearer with 20, and `fleet` 500 wearers with 5,000. All data is synthetic.
"""

import json
import statistics
import subprocess
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

from rig import Daemon, cost, quietly, run_parts, until

Timings = dict[str, str]


def timings(daemon: Daemon, commands: list[str], routes: list[str]) -> Timings:
    found = {}
    for route in routes:
        taken = []
        for _ in range(5):
            began = time.monotonic()
            daemon.get(route)
            taken.append(time.monotonic() - began)
        found[route.split("?")[0]] = f"{statistics.median(taken) * 1e3:.0f} ms"
    for words in commands:
        began = time.monotonic()
        seconds, megabytes = cost(daemon.command(*words.replace("HERE", str(daemon.folder)).split()))
        found[words] = f"{time.monotonic() - began:.2f} s, {seconds:.2f} s CPU, {megabytes:.0f} MB"
    return found


def compare(measure: Callable[[int], Timings], size: int, unit: str) -> None:
    small, large = measure(size), measure(10 * size)
    print(f"| Work | {size} {unit} | {10 * size} {unit} |\n|---|---|---|")
    for work, result in small.items():
        print(f"| `{work}` | {result} | {large[work]} |")


def filled(daemon: Daemon, options: str, messages: int) -> None:
    quietly(daemon.simulate(f"--speed 0 {options}"))
    until(lambda: daemon.metric("steady_messages_accepted_total") >= messages, pause=0.5)
    daemon.output("status")


def history(folder: Path) -> None:
    def measure(days: int) -> Timings:
        with Daemon(folder / str(days)) as daemon:
            filled(daemon, f"--subject p --daily --seed 7 --message-seconds 60 --seconds {days * 86_400}", days * 1440)
            first = datetime.now(UTC).replace(microsecond=0) - timedelta(days=days)
            starts = [first + timedelta(minutes=2 * n) for n in range(days * 720)]
            rows = [f"p,{at.isoformat()},{(at + timedelta(minutes=1)).isoformat()},{int(n % 9 == 0)}" for n, at in enumerate(starts)]
            (daemon.folder / "labels.csv").write_text("\n".join(["subject,start,end,tremor", *rows]))
            for at in starts[::120]:
                daemon.get("/api/subjects/p/events", json.dumps({"t": at.isoformat(), "kind": "dose"}).encode())
            with (daemon.folder / "samples.csv").open("w") as samples:
                subprocess.run(daemon.command("export", "samples", "--subject", "p"), stdout=samples, check=True)
            period = f"?from={first.date()}"
            pages = ["live", "live/now", "day", "weeks", f"doses{period}", "checks", f"report{period}"]
            answers = ["", "/live", "/minutes", f"/days{period}", "/weeks", f"/dose-response{period}", f"/events{period}"]
            routes = ["/", "/metrics", *(f"/people/p/{page}" for page in pages), *(f"/api/subjects/p{path}" for path in answers)]
            tables = ["samples", "samples --format jsonl", "windows", "minutes", "days", "days --format fhir", "weeks"]
            tables += ["progression", "events", "activity"]
            own = ["label import HERE/labels.csv", "label list", *(f"export {table}" for table in tables), "report"]
            own += ["model fit --symptom tremor --force", "rescore"]
            commands = [f"{words} --subject p" for words in own]
            commands += ["status", "status --check", "model list", "model rollback --subject p", "subject set p --zone Asia/Tokyo"]
            commands += ["subject export p --output-dir HERE/p", "backup HERE/copy.db", "import HERE/samples.csv --subject q"]
            found = timings(daemon, [*commands, "subject erase q --yes"], routes)
        return found | timings(daemon, ["restore HERE/copy.db", "import HERE/samples.csv --subject r"], [])

    compare(measure, 2, "days")


def fleet(folder: Path) -> None:
    def measure(wearers: int) -> Timings:
        with Daemon(folder / str(wearers)) as daemon:
            filled(daemon, f"--wearers {wearers} --subject p --message-seconds 60 --seconds 60", wearers)
            commands = ["status", "subject list", "device list", "subject add new", "device set p-1 watch --side left"]
            commands += ["export days --subject p-2", "rescore", "backup HERE/copy.db", "subject erase p-3 --yes"]
            commands += ["token add scraper", "device add new phone", "user add family"]
            return timings(daemon, commands, ["/", "/metrics", "/api/subjects", "/people/p-1/day", "/readyz"])

    compare(measure, 500, "wearers")


if __name__ == "__main__":
    run_parts([history, fleet])

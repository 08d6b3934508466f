"""Times each method's commands on a synthetic input and on ten times as much, and past each limit.

    cargo build --release && target/venv/bin/python benches/methods.py [motion progression voice heart]

It takes under three minutes of CPU. Every run is capped in memory and time.
"""

import subprocess
import sys
import tempfile
import wave
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from rig import STEADY, cost

Array = NDArray[np.float64]
Arguments = list[object]
RNG = np.random.default_rng(2027)
START = 1_767_225_600


def capped(arguments: Arguments, seconds: int) -> list[str]:
    return ["timeout", str(seconds), "prlimit", f"--data={1 << 30}", STEADY, *map(str, arguments)]


def grow(work: str, size: int, make: Callable[[int], Arguments]) -> None:
    """`work` has {} where the size goes."""
    small, large = (cost(capped(make(count), 300)) for count in (size, 10 * size))
    cells = [f"{seconds:.2f} s, {megabytes:.0f} MB" for seconds, megabytes in (small, large)]
    print(f"| {work.format(f'**{size:,}**')} | {' | '.join(cells)} |", flush=True)


def refused(what: str, arguments: Arguments, cause: str = "limit") -> None:
    timed = ["/usr/bin/time", "-f", "%U %S %M", *capped(arguments, 20)]
    done = subprocess.run(timed, check=False, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if done.returncode not in (1, 2) or cause not in done.stderr:
        sys.exit(f"{what} was not refused: exit {done.returncode}, {done.stderr[-500:]}")
    user, system, kilobytes = map(float, done.stderr.split()[-3:])
    print(f"| Refused: {what} | {user + system:.2f} s, {kilobytes / 1024:.0f} MB | |", flush=True)


def lines(path: Path, header: str, rows: Iterable[str]) -> Path:
    with path.open("w") as file:
        print(header, file=file)
        file.writelines(f"{row}\n" for row in rows)
    return path


def table(path: Path, columns: Mapping[str, object], values: Array) -> Path:
    pd.DataFrame(columns).join(pd.DataFrame(values).add_prefix("m")).to_csv(path, index=False, float_format="%.3f")
    return path


def oversized(folder: Path, mebibytes: int) -> Path:
    """A sparse file, one byte past a limit."""
    with (folder / "oversized").open("wb") as file:
        file.truncate((mebibytes << 20) + 1)
    return folder / "oversized"


def sound(path: Path, rate: int, samples: Array) -> Path:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes((samples * 20_000).astype("<i2").tobytes())
    return path


def motion(folder: Path) -> None:
    def recording(minutes: int) -> Path:
        """A wrist at 25 Hz that fidgets, and shakes in every third minute."""
        path, t = folder / f"{minutes}.csv", np.arange(minutes * 1500) / 25
        if not path.exists():
            xyz = RNG.normal(0, 1, (3, len(t))) * np.repeat(RNG.uniform(0.002, 0.03, minutes * 6), 250)
            xyz[0] += 0.1 * np.sin(2 * np.pi * 5.2 * t) * (t // 60 % 3 == 0)
            columns = {"time": START + t, "x": xyz[0], "y": xyz[1], "z": xyz[2] + 1}
            pd.DataFrame(columns).to_csv(path, index=False, float_format="%.3f")
        return path

    def spans(count: int, seconds: float, subjects: int) -> Path:
        starts = enumerate(np.arange(count) * seconds)
        rows = (f"s{n * subjects // count},{START + t},{START + t + seconds},{int(t // 60 % 3 == 0)}" for n, t in starts)
        return lines(folder / "spans.csv", "subject,start,end,tremor", rows)

    def fit(minutes: int, labels: Path, *options: str) -> Arguments:
        files = ["--recording", recording(minutes), "--labels", labels, "--output", folder / "model.json"]
        return ["model", "fit", "--symptom", "tremor", *files, *options]

    def of_files(count: int) -> Arguments:
        for n in range(count):
            (folder / f"link{n}.csv").unlink(missing_ok=True)
            (folder / f"link{n}.csv").symlink_to(recording(1))
        return ["study", lines(folder / "files.csv", "file", (f"link{n}.csv" for n in range(count)))]

    grow("`model fit`, {} hours of 5 subjects", 4, lambda n: fit(60 * n, spans(60 * n, 60, 5)))
    published = ["--features", "published"]
    grow("The same with all 35 features, {} hours", 4, lambda n: fit(60 * n, spans(60 * n, 60, 5), *published))
    grow("`model fit`, 4 hours and {} labels of as many subjects", 20_000, lambda n: fit(240, spans(n, 60, n)))
    refused("labels of over 64 MiB", fit(1, oversized(folder, 64)))
    grow("`study`, {} hours in rows of 30 s", 4, lambda n: ["study", spans(120 * n, 30, 1), "--recording", recording(60 * n)])
    grow("`study`, {} files of a minute", 200, of_files)
    too_long = lines(folder / "files.csv", "file", ["1.csv"] * 2_000_001)
    refused("a study of over 2 million rows", ["study", too_long])


def progression(folder: Path) -> None:
    def cohort(subjects: int, weeks: int) -> Path:
        """Every other subject walks a little less each week."""
        who, week = np.divmod(np.arange(subjects * weeks), weeks)
        level = RNG.uniform(30, 90, subjects)[who] * np.where(who % 2, 0.995**week, 1)
        minutes = pd.DataFrame(level[:, None] * RNG.uniform(0.6, 1.4, (len(who), 7)))
        minutes.columns = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
        known = {"subject": who, "cohort": np.where(who % 2, "PD", "Control"), "week_num": week + 1}
        pd.DataFrame(known).join(minutes.astype(int)).to_csv(folder / "weeks.csv", index=False)
        return folder / "weeks.csv"

    def train(path: Path, splits: int = 1) -> Arguments:
        return ["progression", "train", "--data-path", path, "--output-dir", folder, "--num-splits", splits]

    def score(path: Path) -> Arguments:
        return ["progression", "score", path, "--model", folder / "weekday/model.json"]

    grow("`train` with one split, {} subjects of 52 weeks", 300, lambda n: train(cohort(n, 52)))
    grow("`train` with one split, 60 subjects of {} weeks", 150, lambda n: train(cohort(60, n)))
    grow("`score`, {} subjects of 52 weeks", 1000, lambda n: score(cohort(n, 52)))
    grow("`score`, 200 subjects of {} weeks", 150, lambda n: score(cohort(200, n)))
    refused("1,601 weeks of a subject", score(cohort(2, 1601)))
    refused("over a million rows", score(cohort(1001, 1000)))
    refused("a table of over 256 MiB", score(oversized(folder, 256)))
    refused("1,001 splits", train(cohort(20, 26), 1001), "1..=1000")


def voice(folder: Path) -> None:
    def vowel(seconds: int, rate: int = 44_100) -> Path:
        t = np.arange(seconds * rate) / rate
        phase = 2 * np.pi * 118 * t + 1.5 * np.sin(2 * np.pi * 4.3 * t)
        tone = sum(np.sin(k * phase) / (2 * k) for k in range(1, 7))
        return sound(folder / "vowel.wav", rate, tone + RNG.normal(0, 0.02, len(t)))

    def compare(subjects: int, each: int, measures: int) -> Arguments:
        who = np.arange(subjects * each) // each
        values = RNG.normal(size=(subjects, measures))[who] + RNG.normal(size=(len(who), measures))
        values[:, 0] += who % 2
        known = {"subject": who, "group": who % 2, "UPDRS": RNG.integers(5, 60, subjects)[who]}
        return ["voice", "compare", table(folder / "cohort.csv", known, values), "--output-dir", folder]

    grow("`features`, a file of {} s at 44.1 kHz", 30, lambda n: ["voice", "features", vowel(n)])
    grow("`features`, {} files of 5 s at 16 kHz", 40, lambda n: ["voice", "features", *[vowel(5, 16_000)] * n])
    refused("a recording of 601 s", ["voice", "features", vowel(601, 8000)])
    refused("a WAV file of over 256 MiB", ["voice", "features", oversized(folder, 256)])
    grow("`compare`, {} subjects of 5 rows and 26 measures", 1000, lambda n: compare(n, 5, 26))
    grow("`compare`, 100 subjects of {} rows and 26 measures", 100, lambda n: compare(100, n, 26))
    grow("`compare`, 400 subjects of 10 rows and {} measures", 99, lambda n: compare(400, 10, n))
    refused("over 1,000 columns", compare(10, 1, 998))
    refused("over 5 million cells", compare(100, 51, 997))
    refused("a table of over 128 MiB", ["voice", "compare", oversized(folder, 128), "--output-dir", folder])


def heart(folder: Path) -> None:
    def chest(seconds: int) -> Path:
        t = np.arange(seconds * 4000) / 4000
        since = [t % 0.83 - 0.1, t % 0.83 - 0.4]
        thumps = sum(np.exp(-((s / 0.02) ** 2)) * np.sin(2 * np.pi * hz * s) for s, hz in zip(since, (45, 65)))
        return sound(folder / "chest.wav", 4000, thumps + RNG.normal(0, 0.02, len(t)))

    def train(rows: int, features: int, *options: object) -> Arguments:
        values = RNG.normal(size=(rows, features))
        label = values[:, :5].sum(1) + RNG.normal(size=rows) > 0
        path = table(folder / "features.csv", {"subject": np.arange(rows) // 2, "Labels": label * 1}, values)
        return ["heart", "train", "--feat", path, "--out", folder, *options]

    for command in ["segment", "features", "classify"]:
        def run(files: int, seconds: int, command: str = command) -> Arguments:
            return ["heart", command, *[chest(seconds)] * files]

        grow(f"`{command}`, 10 files of {{}} s at 4 kHz", 60, lambda n: run(10, n))
        grow(f"`{command}`, {{}} files of 10 s", 200, lambda n: run(n, 10))
    refused("a recording of 601 s", ["heart", "classify", chest(601)])
    grow("`train`, {} rows of 120 features", 200, lambda n: train(n, 120))
    grow("`train`, 200 rows of {} features", 200, lambda n: train(200, n))
    refused("2,001 features", train(20, 2001), "2000")
    refused("2,001 trees", train(20, 5, "--trees", 2001), "1..=2000")
    refused("200,000 rows drawn of 130 features", train(20, 130, "--n-maj", 100_000, "--n-min", 100_000))
    refused("a table of over 512 MiB", ["heart", "train", "--feat", oversized(folder, 512), "--out", folder])


if __name__ == "__main__":
    for part in [motion, progression, voice, heart]:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(f"\n{part.__name__}\n\n| Work | CPU and peak memory | With ten times the number |\n|---|---|---|")
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))

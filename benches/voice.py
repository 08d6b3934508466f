"""Sets `steady voice features` beside Praat: agreement on all 26 measures, CPU time and memory.

    cargo build --release && python benches/voice.py VOWELS [--binary PATH]

VOWELS is a folder of WAV files. It needs praat, espeak-ng and GNU time.
"""

import argparse
import io
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from scipy.io import wavfile

ROOT = Path(__file__).resolve().parent.parent
REFERENCE = ROOT / "tests/reference"


@dataclass
class Run:
    text: str
    cpu_s: float
    peak_mb: float


def timed(command: list[str | Path]) -> Run:
    done = subprocess.run(["/usr/bin/time", "--format", "%U %S %M", *command], check=True, capture_output=True, text=True)
    user, system, peak_kb = map(float, done.stderr.splitlines()[-1].split())
    return Run(done.stdout, user + system, peak_kb / 1e3)


def compare(name: str, folder: Path, binary: Path) -> pd.Series:
    """Prints the costs and the headline figures, and returns each measure's error."""
    files = sorted(folder.glob("*.wav"))
    seconds = sum(len(samples) / rate for rate, samples in map(wavfile.read, files))
    steady = timed([binary, "voice", "features", *files])
    praat = timed(["praat_nogui", "--no-pref-files", "--run", REFERENCE / "voice.praat", folder])
    ours = pd.read_csv(io.StringIO(steady.text), index_col=0).rename(index=lambda path: Path(path).name)
    theirs = pd.read_csv(io.StringIO(praat.text), names=["file", *ours.columns], index_col=0)
    same = (ours == theirs) | (ours.isna() & theirs.isna())
    errors = (100 * (ours / theirs - 1).abs()).mask(same, 0.0).clip(upper=100).fillna(100)
    print(
        f"{name}: {len(files)} files, {seconds:.0f} s. CPU an audio second: steady {1e3 * steady.cpu_s / seconds:.1f} ms,"
        f" Praat {1e3 * praat.cpu_s / seconds:.1f} ms ({praat.cpu_s / steady.cpu_s:.0f}x)."
        f" Memory: {steady.peak_mb:.0f} and {praat.peak_mb:.0f} MB."
        f" Median pitch within 0.5%: {(errors['MedianPitch'] < 0.5).sum()} files."
        f" HNR error: median {(ours['HNR'] - theirs['HNR']).abs().median():.4f} dB,"
        f" largest {(ours['HNR'] - theirs['HNR']).abs().max():.2f} dB."
    )
    return errors.apply(lambda column: f"{column.median():.2f} / {column.quantile(0.9):.2f} / {column.max():.1f}")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("vowels", type=Path)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/steady")
    args = parser.parse_args()
    made = ["44100", "synthetic", "speech"]
    with tempfile.TemporaryDirectory() as out:
        maker: list[str | Path] = [sys.executable, "-W", "ignore", REFERENCE / "voice_sounds.py", out, *made]
        subprocess.run([*maker, "--vowels", args.vowels, "--count", "54"], check=True)
        folders = {"vowels": args.vowels.resolve()} | {name: Path(out) / name for name in made}
        errors = {name: compare(name, folder, args.binary) for name, folder in folders.items()}
    print("\nDifference from Praat in %: median / 90th percentile / largest")
    print(pd.DataFrame(errors).to_string())


if __name__ == "__main__":
    main()

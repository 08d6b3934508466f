"""The public motion sets, and which of their subjects are held out from the built-in models."""

import os
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).resolve().parent.parent
MOTION = Path(os.environ.get("SHARED_DIR", ROOT.parent / "shared")) / "data" / "motion"
STEADY = os.environ.get("STEADY", str(ROOT / "target" / "release" / "steady"))


def recording(name: str) -> Path:
    return MOTION / name / "samples.csv.gz"


def labels(name: str) -> pd.DataFrame:
    """A set's labels. Every third subject, in order of name, is marked `held_out`."""
    table = pd.read_csv(MOTION / name / "labels.csv", dtype={"subject": str})
    table["held_out"] = table.subject.isin(sorted(table.subject.unique())[2::3])
    if name == "stress_predict":
        table["walking"] = 0  # Its subjects sat throughout.
    return table

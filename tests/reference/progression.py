"""The progression index and its statistics, written independently in double precision.

progression.py weeks DAILY.csv             Fitbit days as the weekly table
progression.py score WEEKS.csv MODEL.json  subject,year,week_num,index,recorded_days
progression.py summary WEEKS.csv DIR       each study week's statistics, as JSON
"""

import csv
import json
import sys
from collections import defaultdict
from datetime import date, timedelta

import numpy as np
from scipy import stats
from scipy.special import expit, softmax
from sklearn.metrics import roc_auc_score

DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]


def rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def weeks(daily):
    table = defaultdict(lambda: [""] * 7)
    for row in rows(daily):
        year, week, day = date.fromisoformat(row["date"]).isocalendar()
        days = table[row["id"], year, week]
        parts = [row[f"{level}_active_minutes"] for level in ("lightly", "moderately", "very")]
        # A day without a step count is a day without the tracker.
        if row["steps"] and all(parts):
            days[day - 1] = sum(map(float, parts))
    print("subject,year,week_num", *DAYS, sep=",")
    for key, days in table.items():
        print(*key, *days, sep=",")


def network(model):
    """A function from one week's input to the outputs, which keeps its state between calls."""
    shape, rest = model["network"]["shape"], np.array(model["network"]["parameters"])
    units = shape["units"]
    sizes = [(4 * units, 7 + units + 1), (4 * units, 2 * units + 1), (shape["outputs"], units + 1)]
    matrices = []
    for height, width in sizes:
        matrices.append(rest[: height * width].reshape(width, height).T)
        rest = rest[height * width :]
    hidden, cells = np.zeros((2, units)), np.zeros((2, units))

    def step(x):
        for layer in range(2):
            i, f, g, o = np.split(matrices[layer] @ np.r_[x, hidden[layer], 1], 4)
            cells[layer] = expit(f) * cells[layer] + expit(i) * np.tanh(g)
            x = hidden[layer] = expit(o) * np.tanh(cells[layer])
        return matrices[2] @ np.r_[x, 1]

    return step


def bridged(known, day, sunday):
    if day in known:
        return known[day]
    before = [n for n in (1, 2) if day - timedelta(n) in known]
    after = [n for n in (1, 2) if day + timedelta(n) in known and day + timedelta(n) <= sunday]
    if not before or not after or before[0] + after[0] > 3:
        return np.nan
    ends = [-before[0], after[0]]
    return np.interp(0, ends, [known[day + timedelta(n)] for n in ends])


def score(table, model_path):
    with open(model_path, encoding="utf-8") as file:
        model = json.load(file)
    scaling, subjects = model["scaling"], defaultdict(dict)
    for row in rows(table):
        subjects[row["subject"]][date.fromisocalendar(int(row["year"]), int(row["week_num"]), 1)] = row
    print("subject,year,week_num,index,recorded_days")
    for subject, by_monday in subjects.items():
        step, past, known = network(model), [], {}
        for monday, row in sorted(by_monday.items()):
            recorded = {monday + timedelta(n): float(row[day]) for n, day in enumerate(DAYS) if row[day]}
            known |= recorded
            index = ""
            if len(recorded) >= 3:
                slots = np.array([bridged(known, monday + timedelta(n), monday + timedelta(6)) for n in range(7)])
                if scaling["representation"] == "sorted":
                    ranked = np.sort(slots[~np.isnan(slots)])[::-1]
                    slots = np.full(7, np.nan)
                    slots[((np.arange(len(ranked)) + 0.5) * 7 / len(ranked)).astype(int)] = ranked
                x = (scaling["control_mean_minutes"] - slots) / scaling["unit_minutes"]
                seen = ~np.isnan(x)
                x[~seen] = x[seen].mean()
                if model["variant"] == "monotone":
                    out = step(past[-1] - np.mean(past[:4]) if past else np.zeros(7))
                    past.append(x)
                    index = (1 + 0.75 * np.tanh(out[8])) * (softmax(out[:7][seen]) @ x[seen]) + out[7]
                else:
                    weights = step(x)[seen]
                    index = weights @ x[seen] / abs(weights).sum()
            print(subject, row["year"], row["week_num"], index, len(recorded), sep=",")


def summary(table, folder):
    """For a table in order, with no gaps."""
    means, indices, is_pd = defaultdict(list), defaultdict(list), {}
    for row in rows(table):
        means[row["subject"]].append(np.mean([float(row[day]) for day in DAYS]))
        is_pd[row["subject"]] = row["cohort"] == "PD"
    for row in rows(f"{folder}/held_out_indices.csv"):
        indices[row["subject"]].append(float(row["index"]))
    labels = np.array(list(is_pd.values()))
    means, indices = (np.array([by[subject][:26] for subject in is_pd]) for by in (means, indices))
    found = []
    for week in range(1, 26):
        so_far, index = means[:, : week + 1], indices[:, week]
        fall = -np.polyfit(np.arange(week + 1), so_far.T, 1)[0] / so_far.mean(axis=1)
        scores = {"auroc": index, "auroc_week_mean": -means[:, week], "auroc_slope": fall}
        found.append({name: roc_auc_score(labels, values) for name, values in scores.items()})
        found[-1]["p"] = stats.ttest_ind(index[labels], index[~labels], equal_var=False).pvalue
    print(json.dumps(found))


if __name__ == "__main__":
    {"weeks": weeks, "score": score, "summary": summary}[sys.argv[1]](*sys.argv[2:])

"""Predicts group and UPDRS of Sakar's table by the documented recipe, in scikit-learn.

    python tests/reference/voice_prediction.py po1_data.txt

Prints subject, probability and rating. Its folds are not steady's, so the two agree only closely.
"""

import sys

import numpy as np
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

REPEATS = 20
table = np.loadtxt(sys.argv[1], delimiter=",")
subjects = np.unique(table[:, 0])
rows = [table[table[:, 0] == subject] for subject in subjects]
measures = [column for column in range(1, 27) if column not in (5, 11)]
inputs = np.array([np.r_[own[:, measures].mean(0), own[:, measures].std(0, ddof=1)] for own in rows])
rating, is_case = np.array([own[0, 27] for own in rows]), np.array([own[0, 28] == 1 for own in rows])


def held_out(x, y, splitter, model, predict):
    guesses = np.zeros(len(y))
    for seen, unseen in splitter(n_splits=10, n_repeats=REPEATS, random_state=0).split(x, y):
        pipeline = make_pipeline(SelectKBest(f_regression, k=len(seen) // 4), StandardScaler(), model)
        guesses[unseen] += predict(pipeline.fit(x[seen], y[seen]), x[unseen]) / REPEATS
    return guesses


chances = held_out(inputs, is_case * 1, RepeatedStratifiedKFold, LogisticRegression(), lambda m, x: m.predict_proba(x)[:, 1])
ratings = np.full(len(subjects), np.nan)
ratings[is_case] = held_out(inputs[is_case], rating[is_case], RepeatedKFold, Ridge(), lambda m, x: m.predict(x))
print("subject,probability,predicted_rating")
for subject, chance, guess in zip(subjects, chances, ratings):
    print(f"{subject:.0f},{chance},{'' if np.isnan(guess) else guess}")

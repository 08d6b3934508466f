"""scikit-learn's forest, fitted on a table's even rows. For each seed it prints the accuracy on the
odd rows and then the importances.

    heart_forest.py TABLE SEEDS
"""

import sys

import numpy as np
from sklearn.ensemble import RandomForestClassifier

table = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1, usecols=range(1, 122))
rows, labels = table[:, :-1], table[:, -1]
for seed in range(int(sys.argv[2])):
    forest = RandomForestClassifier(random_state=seed).fit(rows[::2], labels[::2])
    print(forest.score(rows[1::2], labels[1::2]), *forest.feature_importances_, sep=",")

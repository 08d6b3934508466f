"""The 120 heart-sound features in NumPy and SciPy, as CSV without a header.

    heart_features.py STATES AMPLITUDES
"""

import itertools
import sys

import numpy as np
from scipy import fft, signal, stats

EDGES = [25, 45, 65, 85, 105, 125, 150, 200, 300, 400]
CORNERS = 700 * (10 ** (np.linspace(*(2595 * np.log10(1 + np.array([25, 400]) / 700)), 22) / 2595) - 1)


def spectral(part):
    size = max(256, 2 ** int(np.ceil(np.log2(len(part)))))
    hz, density = signal.periodogram(part, 1000, "hamming", size)
    power = density * 1000 / size
    bands = [power[(hz >= low) & (hz < high)].sum() for low, high in itertools.pairwise(EDGES)]
    mels = [power @ np.interp(hz, CORNERS[at : at + 3], [0, 1, 0]) for at in range(20)]
    return [*bands, *fft.dct(np.log(mels), norm="ortho")[1:13]]


def features(states, samples):
    changes = np.flatnonzero(np.diff(states)) + 1
    parts, kinds = np.split(samples, changes)[1:-1], list(states[changes[:-1]])
    beats = [parts[at : at + 4] for at in range(len(parts)) if kinds[at : at + 4] == [1, 2, 3, 4]]

    def each(measure):
        return np.array([[measure(part) for part in beat] for beat in beats])

    ms, size = each(len), each(lambda part: np.abs(part).mean())
    cycle = ms.sum(axis=1)
    ratios = [ms[:, 1] / cycle, ms[:, 3] / cycle, ms[:, 1] / ms[:, 3], size[:, 1] / size[:, 0], size[:, 3] / size[:, 2]]
    table = np.column_stack([cycle, ms, *ratios, each(stats.skew), each(stats.kurtosis) + 3])
    spectra = np.median(each(spectral), axis=0)
    by_beat = np.column_stack([table.mean(axis=0), table.std(axis=0, ddof=1)])
    return [*by_beat.ravel(), *spectra[:, :9].ravel(), *spectra[:, 9:].ravel()]


with open(sys.argv[1]) as states, open(sys.argv[2]) as amplitudes:
    for rows in zip(states, amplitudes):
        print(*features(*(np.array(row.split(","), float) for row in rows)), sep=",")

"""The Python pipeline that steady is timed against: float32 NumPy over all windows at once.

    motion_baseline.py kernel                      an hour at 50 Hz; prints CPU seconds
    motion_baseline.py score FILE                  a CSV to window rows
    motion_baseline.py ingest PORT DB MESSAGES     broker to committed rows; prints CPU seconds

It computes the 35 features and three SVMs. Context and tremor, which steady adds, are left out, and
it takes the input to be evenly sampled at 50 Hz.
"""

import json
import sqlite3
import sys
import time
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft, signal

Array = NDArray[np.float32]
RATE, WINDOW, HOP = 50, 250, 125
HIGH_PASS = signal.butter(4, 0.75, "high", fs=RATE, output="sos").astype(np.float32)
HANN = signal.windows.hann(WINDOW, sym=False).astype(np.float32)
RNG = np.random.default_rng(0)
VECTORS = RNG.normal(size=(1500, 35)).astype(np.float32)
VECTOR_SQUARES = (VECTORS**2).sum(1)
ALPHA = np.kron(np.eye(3), np.full((500, 1), 1 / 500)).astype(np.float32)


def moments(x: Array) -> list[Array]:
    mean = x.mean(-1)
    d = x - mean[..., None]
    d2 = d * d
    variance = d2.mean(-1) + np.float32(1e-20)
    sd = np.sqrt(variance)
    third, fourth = (np.einsum("...n,...n->...", d2, other) / np.float32(x.shape[-1]) for other in (d, d2))
    return [mean, sd, third / (variance * sd), fourth / (variance * variance) - np.float32(3)]


def surprises(raw: Array, fast: Array) -> Array:
    """Both are axis × window × sample."""
    _, sd, skew, kurtosis = moments(fast)
    energy = sd * sd * np.float32(WINDOW)
    columns = [*energy, *np.ptp(fast, axis=-1), *raw.mean(-1), *sd, *skew, *kurtosis]
    spectra = fft.rfft(fast, 512)
    for a, b in [(0, 1), (0, 2), (1, 2)]:
        lags = np.abs(fft.irfft(spectra[a].conj() * spectra[b]))
        at = lags.argmax(-1)
        columns += [lags[np.arange(len(at)), at] / np.sqrt(energy[a] * energy[b]), at.astype(np.float32) / RATE]
    tapered = fft.rfft(fast * HANN)[..., 5:51]
    psd = (tapered.real**2 + tapered.imag**2).sum(0)
    columns += [psd.argmax(-1).astype(np.float32) / 5, psd.max(-1) / psd.sum(-1), *moments(psd)]
    step = np.diff(fast)
    columns += [*moments(np.sqrt(np.einsum("awn,awn->wn", step, step)) * np.float32(RATE)), np.sqrt(energy.sum(0))]
    x = np.stack(columns, 1)
    x = (x - x.mean(0)) / (x.std(0) + np.float32(1e-9))
    kernel = x @ VECTORS.T
    kernel *= np.float32(2)
    kernel -= VECTOR_SQUARES
    kernel -= (x * x).sum(1)[:, None]
    kernel *= np.float32(1 / 35)
    result: Array = np.float32(0.1) - np.exp(kernel, out=kernel) @ ALPHA
    return result


def score(xyz: Array) -> Array:
    """`xyz` is axis × sample."""
    raw, fast = (sliding_window_view(x, WINDOW, axis=1)[:, ::HOP] for x in (xyz, signal.sosfilt(HIGH_PASS, xyz)))
    return surprises(raw, fast)


def kernel() -> None:
    hour = RNG.normal(0, 0.1, (3, 3600 * RATE)).astype(np.float32)
    times = []
    for _ in range(30):
        began = time.process_time()
        score(hour)
        times.append(time.process_time() - began)
    print(min(times))


def score_file(path: str) -> None:
    import pyarrow as pa
    from pyarrow import csv

    types = csv.ConvertOptions(column_types=dict.fromkeys("xyz", pa.float32()))
    table = csv.read_csv(path, convert_options=types)
    result = score(np.stack([table[axis].to_numpy() for axis in "xyz"]))
    starts = table["time"].to_numpy()[::HOP][: len(result)]
    csv.write_csv(pa.table([starts, *result.T], names=["start", "a", "b", "c"]), sys.stdout.buffer)


def ingest(port: int, path: str, expected: int) -> None:
    """Commits raw samples and scores for 2,000 messages at a time, and only then acknowledges them."""
    import paho.mqtt.client as mqtt
    from paho.mqtt.enums import CallbackAPIVersion
    from paho.mqtt.packettypes import PacketTypes
    from paho.mqtt.properties import Properties

    database = sqlite3.connect(path)
    database.executescript(
        """PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
        CREATE TABLE samples (topic, t, xyz); CREATE TABLE windows (topic, a, b, c)"""
    )
    batch: list[Any] = []
    client = mqtt.Client(CallbackAPIVersion.VERSION2, "baseline", protocol=mqtt.MQTTv5, manual_ack=True)
    client.on_message = lambda _client, _data, message: batch.append(message)
    client.on_subscribe = lambda *_: print("subscribed", flush=True)
    properties = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
    properties.ReceiveMaximum = 65535
    client.connect("127.0.0.1", port, properties=properties)
    client.subscribe("steady/#", 1)
    tails: dict[str, Array] = defaultdict(lambda: np.empty((3, 0), np.float32))
    began = time.process_time()
    while expected > 0:
        client.loop()
        if len(batch) < min(2000, expected):
            continue
        rows, pieces = [], defaultdict(list)
        for message in batch:
            body = json.loads(message.payload)
            xyz = np.array([body["x"], body["y"], body["z"]], np.float32)
            rows.append((message.topic, body["t"], xyz.tobytes()))
            pieces[message.topic].append(xyz)
        owners, windows = [], []
        for topic, parts in pieces.items():
            samples = np.hstack([tails[topic], *parts])
            count = max(0, (samples.shape[1] - WINDOW) // HOP + 1)
            if count:
                windows.append(sliding_window_view(samples, WINDOW, axis=1)[:, ::HOP])
                owners += [topic] * count
            tails[topic] = samples[:, count * HOP :]
        database.executemany("INSERT INTO samples VALUES (?, ?, ?)", rows)
        if windows:
            raw = np.hstack(windows)
            scores = surprises(raw, signal.sosfilt(HIGH_PASS, raw)).tolist()
            database.executemany("INSERT INTO windows VALUES (?, ?, ?, ?)", [(o, *s) for o, s in zip(owners, scores)])
        database.commit()
        for message in batch:
            client.ack(message.mid, 1)
        expected -= len(batch)
        batch.clear()
    print(time.process_time() - began)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["kernel"]:
            kernel()
        case ["score", file]:
            score_file(file)
        case ["ingest", port, file, messages]:
            ingest(int(port), file, int(messages))
        case _:
            sys.exit(__doc__)

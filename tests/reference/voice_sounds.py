"""Writes recordings on which steady and Praat are compared, one folder a set.

    python tests/reference/voice_sounds.py OUT SET... [--vowels FOLDER] [--seed N] [--count N]

synthetic  made-up vowels at 8 to 96 kHz, with vibrato, jitter, shimmer, breath and pauses
speech     sentences spoken by espeak-ng, at 16 to 48 kHz
8000, ...  the recordings of --vowels at that rate, as 16-bit files
"""

import argparse
import subprocess
from pathlib import Path

import numpy as np
from scipy import signal
from scipy.io import wavfile

FORMANTS_HZ = [(730, 1090, 2440), (570, 840, 2410), (300, 870, 2240), (270, 2290, 3010), (530, 1840, 2480)]
RATES_HZ = [8000, 11025, 16000, 22050, 32000, 44100, 48000, 96000]
SENTENCES = [
    "We were away a year ago, and nobody minded.",
    "Six sticky biscuits sat on the kitchen shelf.",
    "One, two, three, four, five, six, seven.",
    "Will you walk along the river in the morning?",
]


def save(path, rate, sound):
    wavfile.write(path, rate, np.round(sound / np.abs(sound).max() * 25000).astype(np.int16))


def synthetic(random, rate):
    seconds, pitch = random.uniform(1, 3), np.exp(random.uniform(np.log(85), np.log(420)))
    jitter, shimmer, vibrato = random.uniform(0.001, 0.015), random.uniform(0.01, 0.12), random.uniform(0, 0.03)
    times, flow, at = np.arange(int(seconds * rate)) / rate, np.zeros(int(seconds * rate)), 0.0
    pause = random.uniform(0.3, 2 * seconds)
    while at < seconds:
        period = (1 + jitter * random.normal() + vibrato * np.sin(2 * np.pi * 5.5 * at)) / pitch
        span = slice(*np.searchsorted(times, [at, at + 0.6 / pitch]))
        phase = (times[span] - at) * pitch / 0.6
        flow[span] = (1 + shimmer * random.normal()) * phase**2 * (1 - phase) * (not pause < at < pause + 0.15)
        at += period
    sound = np.diff(flow)
    for hz in FORMANTS_HZ[random.integers(len(FORMANTS_HZ))]:
        pole = np.exp((-np.pi * (60 + hz / 25) + 2j * np.pi * hz) / rate)
        sound = signal.lfilter([1], [1, -2 * pole.real, abs(pole) ** 2], sound)
    return sound / sound.std() + 10 ** (-random.uniform(8, 40) / 20) * random.normal(size=len(sound))


def speech(random, rate):
    voice = random.choice(["en-us", "en-gb+f3", "en-gb+m3", "en-us+f2", "en-us+croak", "en-gb+f5"])
    options = ["-v", voice, "-p", str(random.integers(35, 90)), "-s", str(random.integers(110, 180))]
    spoken = subprocess.check_output(["espeak-ng", *options, "--stdout", random.choice(SENTENCES)])
    return signal.resample_poly(np.frombuffer(spoken[44:], "<i2").astype(float), rate, 22050)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("out", type=Path)
    parser.add_argument("sets", nargs="+")
    parser.add_argument("--vowels", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=40)
    args = parser.parse_args()
    for name in args.sets:
        folder, random = args.out / name, np.random.default_rng(args.seed)
        folder.mkdir(parents=True, exist_ok=True)
        if name.isdigit():
            for path in sorted(args.vowels.glob("*.wav"))[: args.count]:
                rate, sound = wavfile.read(path)
                save(folder / path.name, int(name), signal.resample_poly(sound.astype(float), int(name), rate))
        else:
            make, rates = {"synthetic": (synthetic, RATES_HZ), "speech": (speech, RATES_HZ[2:7])}[name]
            for number in range(args.count):
                rate = rates[number % len(rates)]
                save(folder / f"{number:02}-{rate}.wav", rate, make(random, rate))


main()

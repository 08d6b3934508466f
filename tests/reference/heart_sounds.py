"""Writes sounds that are not heart sounds: silence, noise, hum, ticks and synthetic speech.

    heart_sounds.py FOLDER SEED COUNT
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
from scipy import signal
from scipy.io import wavfile

folder, random, count = Path(sys.argv[1]), np.random.default_rng(int(sys.argv[2])), int(sys.argv[3])
RATE = 4000
WORDS = ["the", "my", "heart", "doctor", "morning", "walked", "garden", "today", "window", "seven", "blue", "is", "not"]
CHANTS = ["lub dub, ", "boom boom. ", "one, two, ", "ba ", "mum mum, "]


def save(name, samples, rate=RATE):
    peak = max(np.abs(samples).max(), 1e-9)
    wavfile.write(folder / f"{name}.wav", rate, (samples / peak * 20000).astype(np.int16))


def noise(size, slope):
    spectrum = np.fft.rfft(random.normal(size=size))
    return np.fft.irfft(spectrum * np.maximum(np.fft.rfftfreq(size, 1 / RATE), 5) ** (slope / 2), size)


def low_pass(samples, hz, rate=RATE):
    return signal.sosfilt(signal.butter(4, hz, fs=rate, output="sos"), samples)


save("silence", np.zeros(10 * RATE))
for at in range(count):
    size = int(random.choice([5, 6, 8, 12, 20])) * RATE
    t = np.arange(size) / RATE
    for colour, slope in {"blue": 1, "white": 0, "pink": -1, "brown": -2, "black": -4}.items():
        save(f"{colour}_{at}", noise(size, slope))
    wavfile.write(folder / f"dither_{at}.wav", RATE, random.integers(-1, 2, size).astype(np.int16))
    save(f"rumble_{at}", low_pass(noise(size, 0), random.uniform(40, 150)))
    save(f"breath_{at}", noise(size, -1) * (1.1 + np.sin(2 * np.pi * random.uniform(0.2, 2) * t)))
    save(f"hum_{at}", np.sin(2 * np.pi * random.choice([50, 60, 100, 220]) * t) + 0.02 * noise(size, 0))
    save(f"knocks_{at}", low_pass(1.0 * (random.random(size) < 3 / RATE) + 0.002 * noise(size, 0), 120))
    ticks = np.arange(size) % int(RATE * random.uniform(0.5, 1.2)) == 0
    save(f"ticks_{at}", low_pass(ticks + 0.002 * noise(size, 0), 150))
    for kind, text in {"speech": " ".join(random.choice(WORDS, 30)), "chant": CHANTS[at % 5] * 16}.items():
        path = folder / f"{kind}_{at}.wav"
        voice = ["-v", random.choice(["en", "en+f3", "en+m3", "de"]), "-p", str(random.integers(10, 80))]
        subprocess.run(["espeak-ng", *voice, "-s", str(random.integers(110, 200)), "-w", path, text], check=True)
        rate, samples = wavfile.read(path)
        save(f"muffled_{kind}_{at}", low_pass(samples, 300, rate), rate)

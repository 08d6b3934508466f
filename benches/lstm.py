"""Times a training step of the progression network in steady and in PyTorch, on one thread.

    python benches/lstm.py [WEEKS.csv]

It needs PyTorch. Given a table, it also measures the whole default `steady progression train` on it.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch

ROOT = Path(__file__).resolve().parent.parent
EACH, WEEKS, DAYS, UNITS = 15, 26, 7, 20
STEPS, ROUNDS = 100, 9


def pytorch_ms(onednn: bool) -> float:
    """The published head and loss. Unlike steady's step, this one is handed its batch."""
    torch.backends.mkldnn.enabled = onednn
    lstm, head = torch.nn.LSTM(DAYS, UNITS, num_layers=2), torch.nn.Linear(UNITS, DAYS)
    adam = torch.optim.Adam([*lstm.parameters(), *head.parameters()], lr=3e-4, fused=True)
    batch, later = torch.randn(WEEKS, 2 * EACH, DAYS), torch.arange(1, WEEKS + 1)
    rounds = []
    for _ in range(ROUNDS):
        start = time.process_time()
        for _ in range(STEPS):
            weights = head(lstm(batch)[0])
            pd, controls = ((weights * batch).sum(2) / weights.abs().sum(2)).split(EACH, dim=1)
            spread = weights[:, :EACH].std(1).mean() + weights[:, EACH:].std(1).mean()
            loss = controls.square().mean(1).sum() - (later * pd.mean(1)).sum() + 20 * spread
            adam.zero_grad()
            loss.backward()
            adam.step()
        rounds.append((time.process_time() - start) * 1e3 / STEPS)
    return statistics.median(rounds)


def whole_command(table: str) -> None:
    """GNU time measures the peak, since a child of this process would inherit PyTorch's."""
    subprocess.run(["cargo", "build", "--quiet", "--release"], cwd=ROOT, check=True)
    with tempfile.TemporaryDirectory() as out:
        command = [str(ROOT / "target/release/steady"), "progression", "train"]
        command += ["--data-path", table, "--output-dir", out]
        timer = ["/usr/bin/time", "--format", "%e %U %S %M"]
        done = subprocess.run(timer + command, check=True, capture_output=True, text=True)
    wall, user, system, peak_kb = map(float, done.stderr.splitlines()[-1].split())
    print(f"whole command: {wall:.1f} s on {os.cpu_count()} cores, {user + system:.1f} s of CPU, {peak_kb / 1e3:.0f} MB")


def main() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    ours = subprocess.check_output(["cargo", "bench", "--quiet", "--bench", "lstm"], cwd=ROOT, text=True)
    peer = min(pytorch_ms(onednn) for onednn in (True, False))
    print(f"PyTorch {torch.__version__}, the faster of with and without oneDNN: {peer:.2f} ms a step")
    for line in ours.splitlines():
        print(f"steady, {line}: {peer / float(line.split()[1]):.1f}x faster")
    if len(sys.argv) > 1:
        whole_command(sys.argv[1])


if __name__ == "__main__":
    main()

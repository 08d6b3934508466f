"""Faults of the disk, the broker and other clients. It exits with 1 at the first thing lost or unexplained.

    cargo build --release && target/venv/bin/python benches/faults.py [full failing slow flapping floods bombs]

`full` needs root, to mount a small file system. `failing` and `slow` need strace, which makes the daemon's
system calls fail or wait. All data is synthetic.
"""

import gzip
import json
import random
import socket
import subprocess
import threading
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ledger import NEW_YEAR_MS, Wearer, by_http, by_mqtt, message
from rig import STEADY, Daemon, mosquitto, quietly, run_parts, running, until

RANDOM = random.Random(1)


def assert_stopped(daemon: Daemon, wearer: Wearer, words: str) -> None:
    until(lambda: not daemon.is_ready(), 30)
    time.sleep(0.5)
    before = wearer.acknowledged
    time.sleep(3)
    assert wearer.acknowledged == before and words in daemon.log(), daemon.log()


def full(folder: Path) -> None:
    disk = folder / "disk"
    disk.mkdir()
    quietly(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", str(disk)])
    try:
        with Daemon(disk / "data") as daemon, Wearer(daemon, by_http, 0.01) as wearer:
            wearer.gets_through()
            subprocess.run(["dd", "if=/dev/zero", f"of={disk}/filler", "bs=4k"], capture_output=True, check=False)
            assert_stopped(daemon, wearer, "the disk is full")
            assert "the disk is full" in daemon.output("status")
            (disk / "filler").unlink()
            wearer.gets_through()
        print("A full disk: named, no acknowledgement, not ready; then recovery without a restart")
    finally:
        quietly(["umount", str(disk)])


@contextmanager
def injected(daemon: Daemon, calls: str, fault: str) -> Iterator[None]:
    trace = ["strace", "-f", "-o", "/dev/null", "-e", f"trace={calls}", "-e", f"inject={calls}:{fault}"]
    with running([*trace, "-p", str(daemon.process.pid)]):
        yield


def failing(folder: Path) -> None:
    with Daemon(folder) as daemon, Wearer(daemon, by_http, 0.01) as wearer:
        for name, calls, error in [("A disk turned read-only", "pwrite64", "EROFS"), ("A failing sync", "fsync,fdatasync", "EIO")]:
            wearer.gets_through()
            with injected(daemon, calls, f"error={error}"):
                assert_stopped(daemon, wearer, "the disk is failing, full or read-only")
            wearer.gets_through()
            print(f"{name}: named, no acknowledgement, not ready; then recovery without a restart")


def slow(folder: Path) -> None:
    load = "--wearers 100 --connections 100 --seconds 60 --subject live"
    with Daemon(folder) as daemon, running(daemon.simulate(load)) as crowd, Wearer(daemon, by_http, 0.2) as wearer:
        time.sleep(5)
        with injected(daemon, "fsync,fdatasync", "delay_enter=300000"):
            time.sleep(15)
            began = time.monotonic()
            daemon.get("/")
            print(f"0.3 s a sync: acknowledged within {wearer.longest_wait:.1f} s, Home in {time.monotonic() - began:.1f} s")
            assert daemon.is_ready()
        with injected(daemon, "fsync,fdatasync", "delay_enter=18000000"):
            assert_stopped(daemon, wearer, "the disk is slow")
        wearer.gets_through()
        assert crowd.wait(120) == 0
        assert all(len(daemon.output("export", "samples", "--subject", f"live-{n}").splitlines()) == 3001 for n in range(1, 101))
    print("18 s a sync: named and not ready; then recovery without a restart, and none of 101 wearers lost a sample")


@contextmanager
def cable(port: int) -> Iterator[tuple[int, Callable[[], None]]]:
    """A way to `port`, and a function that cuts all that is connected through it."""
    ends: list[socket.socket] = []

    def pump(source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError), source:
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)

    def accept() -> None:
        with suppress(OSError):
            while True:
                pair = [server.accept()[0], socket.create_connection(("127.0.0.1", port))]
                ends.extend(pair)
                for way in (pair, pair[::-1]):
                    threading.Thread(target=pump, args=way, daemon=True).start()

    def cut() -> None:
        while ends:
            with suppress(OSError):
                ends.pop().shutdown(socket.SHUT_RDWR)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=accept, daemon=True).start()
        yield server.getsockname()[1], cut


def flapping(folder: Path) -> None:
    with mosquitto() as port, cable(port) as (way, cut), Daemon(folder, way) as daemon:
        daemon.mqtt = port
        with running(daemon.simulate("--wearers 50 --subject load")), Wearer(daemon, by_mqtt, 0.01) as wearer:
            for _ in range(10):
                time.sleep(RANDOM.uniform(0.0, 1.0))
                cut()
                until(lambda: not daemon.is_ready(), 5, 0.005)
                until(daemon.is_ready, 60)
        assert "cannot use the broker" in daemon.log()
    print(f"The link to the broker cut 10 times: named each time, and all {wearer.acknowledged} messages stored once")


def publish(topic: str, body: bytes, length: int | None = None) -> bytes:
    """At QoS 0. With a `length`, the packet claims a body of that size."""
    rest, header = 2 + len(topic) + (length or len(body)), bytearray([0x30])
    while rest > 127:
        header.append(rest & 127 | 128)
        rest >>= 7
    return bytes([*header, rest, 0, len(topic)]) + topic.encode() + body


def connected(daemon: Daemon) -> socket.socket:
    client = socket.create_connection(("127.0.0.1", daemon.mqtt))
    client.sendall(b"\x10\x0c\x00\x04MQTT\x04\x02\x00\x00\x00\x00")
    return client


def floods(folder: Path) -> None:
    def scattered(n: int) -> bytes:
        times = [NEW_YEAR_MS - 180_000 * (2000 * (n % 2000) + k) for k in range(2000)]
        return json.dumps({"t": times, "x": [0] * 2000, "y": [0] * 2000, "z": [1] * 2000}).encode()

    def pour(daemon: Daemon, kind: str, body: Callable[[int], bytes]) -> None:
        deadline, count = time.monotonic() + 15, 0
        with connected(daemon) as client:
            while time.monotonic() < deadline:
                client.sendall(b"".join(publish(f"steady/flood/watch/{kind}", body(count := count + 1)) for _ in range(20)))

    def stall(daemon: Daemon) -> None:
        with ExitStack() as clients:
            for _ in range(100):
                with suppress(OSError):
                    clients.enter_context(connected(daemon)).sendall(publish("steady/s/phone/voice", bytes(20 << 20), 24 << 20))
            for _ in range(2000):
                clients.enter_context(socket.create_connection(("127.0.0.1", daemon.mqtt)))
            time.sleep(5)

    cases: dict[str, Callable[[Daemon], None]] = {
        "Samples as fast as they can be sent": lambda daemon: pour(daemon, "accel", message),
        "Broken JSON, likewise": lambda daemon: pour(daemon, "accel", lambda _: b"{"),
        "Step counts, likewise": lambda daemon: pour(
            daemon, "activity", lambda n: b'{"t":%d,"seconds":60,"steps":9}' % (NEW_YEAR_MS - 60_000 * n)
        ),
        "Samples that each lie in another minute": lambda daemon: pour(daemon, "accel", scattered),
        "100 recordings that stall at 20 MB, and 2,000 silent sockets": stall,
    }
    for number, (name, case) in enumerate(cases.items()):
        with Daemon(folder / str(number)) as daemon, Wearer(daemon, by_http, 0.1) as wearer:
            case(daemon)
            wearer.gets_through(2)
            print(f"{name}: another wearer waits {wearer.longest_wait:.1f} s at most; {daemon.peak_megabytes():.0f} MB")


def bombs(folder: Path) -> None:
    """Rows that go on for 1.6 GB, past the limit on unpacking."""
    head = b"time,x,y,z\n1767225600.00,0,0,1\n"
    rows = b"1767225600.02,0,0,1\n" * (1 << 19)
    (folder / "rows.csv.gz").write_bytes(gzip.compress(head) + gzip.compress(rows) * 160)
    with zipfile.ZipFile(folder / "rows.zip", "w", zipfile.ZIP_DEFLATED) as archive, archive.open("rows.csv", "w") as member:
        for part in [head, *[rows] * 160]:
            member.write(part)
    for name in ["rows.csv.gz", "rows.zip"]:
        for command in [[STEADY, "score"], Daemon(folder / "hub").command("import", "--subject", "p")]:
            began = time.monotonic()
            refusal = subprocess.run([*command, str(folder / name)], capture_output=True, text=True, check=False).stderr
            assert "100 times its size" in refusal, refusal
            print(f"{command[1]} refuses {name} in {time.monotonic() - began:.1f} s")


if __name__ == "__main__":
    run_parts([full, failing, slow, flapping, floods, bombs])

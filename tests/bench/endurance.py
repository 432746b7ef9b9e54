"""200,000 mixed builds over 1,000 connections; then the time to start on a full 1 GiB cache."""

import json
import os
import resource
import statistics
import sys
import time
from pathlib import Path

from load import TOKENS, Wrk, build_body, numbered_program, running, scratch, start_daemon, verdict

BUILDS, CONNECTIONS, MAX_MIB, MAX_GROWTH, MAX_READY_MS = 200_000, 1000, 256, 1.1, 100
MIB, GIB = 1 << 20, 1 << 30


def mixed_bodies(daemon: running.Daemon) -> list[str]:
    """Of ten: five repeat by digest, two repeat whole, two are new and one is new and wrong."""
    source = numbered_program(3)
    files = {"main.nsp": source.replace("@", "1").replace("#", "")}
    for token in TOKENS:
        assert daemon.call("build", running.params(files), token=token)["ok"]
    named = json.dumps(running.message("build", running.by_digest(files)))
    whole, new = build_body(files["main.nsp"]), build_body(source)
    wrong = build_body(source.replace("Mark := @", "Marc := @"))
    return [named, new, named, whole, named, wrong, named, new, named, whole]


def endures(daemon: running.Daemon) -> bool:
    wrk = Wrk(daemon.url + "/rpc", CONNECTIONS, 1800, *mixed_bodies(daemon), tokens=TOKENS)
    memory, connections = [], 0.0
    try:
        while (metrics := daemon.metrics())["request_seconds_count"] < BUILDS + 2000:
            assert wrk.process.poll() is None
            shares = [running.memory_of(p, "Pss", "smaps_rollup") for p in daemon.processes()]
            memory.append(sum(shares) / MIB)
            connections = max(connections, metrics["connections"])
            time.sleep(0.25)
    finally:
        totals = wrk.stop()
    errors = totals.refused + totals.broken + int(metrics['builds_total{outcome="faulted"}'])
    quarter = len(memory) // 4
    early, late = (
        statistics.median(memory[quarter : 2 * quarter]),
        statistics.median(memory[-quarter:]),
    )
    print(f"{totals.requests} builds, {totals.rate:.0f}/s, {connections:.0f} connections")
    growth = f"{early:.0f} MiB in the second quarter, {late:.0f} in the last"
    return all(
        [
            verdict("errors", str(errors), "0", errors == 0 and connections >= CONNECTIONS),
            verdict(
                "all processes' peak", f"{max(memory):.0f} MiB", f"{MAX_MIB}", max(memory) < MAX_MIB
            ),
            verdict("memory", growth, "flat within 10%", late <= early * MAX_GROWTH),
        ]
    )


def fill_cache(daemon: running.Daemon) -> None:
    """With noise in entries of the usual size, until the oldest have to go."""
    header = '--xx\r\nContent-Disposition: form-data; name="file"; filename="{}"\r\n\r\n'
    names = ["main.nsp", *map(str, range(1000))]
    previous = -1.0
    while (size := daemon.cache.stat().st_size) < 0.97 * GIB or size > previous:
        previous = size
        parts = (header.format(name).encode() + os.urandom(7000) + b"\r\n" for name in names)
        form = b"".join(parts) + b"--xx--\r\n"
        daemon.request("/build", form, Content_Type="multipart/form-data; boundary=xx")


def starts_quickly(folder: Path) -> bool:
    """Each time after a kill, so that there is a journal to recover."""
    times, first_roms = [], []
    for number in range(9):
        start = time.perf_counter()
        daemon = start_daemon(folder)
        assert daemon.request("/health").status == 200
        times.append((time.perf_counter() - start) * 1000)
        assert daemon.build(number)["cache"]["result"] == "miss"
        first_roms.append((time.perf_counter() - start) * 1000)
        size = sum(path.stat().st_size for path in folder.glob("cache.db*"))
        entries = daemon.metrics()["cache_entries"]
        daemon.kill()
    print(f"the cache: {size / MIB:.0f} MiB on disk, {entries:.0f} entries")
    print(f"from start to a first ROM: {statistics.median(first_roms):.0f} ms")
    ready = statistics.median(times)
    is_met = ready <= MAX_READY_MS and 0.95 * GIB < size <= GIB
    return verdict("from start to ready", f"{ready:.0f} ms", f"{MAX_READY_MS}", is_met)


def main() -> int:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with scratch() as folder:
        with start_daemon(folder) as daemon:
            has_endured = endures(daemon)
            fill_cache(daemon)
            daemon.kill()
        return not (starts_quickly(folder) and has_endured)


if __name__ == "__main__":
    sys.exit(main())

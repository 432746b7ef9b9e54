"""Builds that all differ, through HTTP and the cache, beside the compiler alone on every core."""

import statistics
import sys

from load import (
    CORES,
    Wrk,
    build_body,
    compiler_alone,
    cpu_seconds,
    numbered_program,
    running,
    scratch,
    start_daemon,
    verdict,
)

ROUNDS, SECONDS, MIN_RATIO = 5, 2, 0.7


def served(daemon: running.Daemon, source: str) -> tuple[float, float]:
    before = cpu_seconds(daemon.processes())
    totals = Wrk(daemon.url + "/rpc", 8 * CORES, SECONDS, build_body(source)).totals()
    assert not totals.refused and not totals.broken, totals
    running.wait_until(lambda: daemon.builds()["running"] == 0)
    return totals.rate, (cpu_seconds(daemon.processes()) - before) / totals.requests * 1e6


def meets_target(routine_count: int) -> bool:
    source = numbered_program(routine_count)
    with scratch() as folder, start_daemon(folder) as daemon:
        rounds = [
            (*served(daemon, source), *compiler_alone({"main.nsp": source}, SECONDS, CORES))
            for _ in range(ROUNDS)
        ]
        builds = daemon.builds()
        assert builds["cached"] + builds["joined"] + builds["faulted"] == 0, builds
    ours, our_cpu, peers, peer_cpu = map(statistics.median, zip(*rounds, strict=True))
    print(f"nescd {ours:8.0f} builds/s, {our_cpu:6.0f} us of CPU each")
    print(f"alone {peers:8.0f} builds/s, {peer_cpu:6.0f} us of CPU each")
    ratio = statistics.median(row[0] / row[2] for row in rounds)
    what = f"distinct builds of {len(source.splitlines())} lines"
    return verdict(what, f"{ratio:.2f} of the compiler alone", f"{MIN_RATIO}", ratio >= MIN_RATIO)


if __name__ == "__main__":
    sys.exit(not all([meets_target(count) for count in (0, 6, 40)]))

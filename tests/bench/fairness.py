"""One tenant's waits while another sends more builds than it may even queue."""

import itertools
import statistics
import sys
import time

from load import TOKENS, Wrk, build_body, numbered_program, running, scratch, start_daemon, verdict

SAMPLES, PAUSE, FLOOD_CONNECTIONS = 1000, 0.002, 300
NUMBERS = itertools.count()


def milliseconds(daemon: running.Daemon, source: str, token: str) -> list[float]:
    """Of builds that all differ, one after another."""
    waits = []
    with daemon.connect() as stream:
        for number in itertools.islice(NUMBERS, SAMPLES):
            body = build_body(source.replace("@", str(number))).encode()
            start = time.perf_counter()
            stream.sendall(daemon.head("/rpc", len(body), token) + body)
            response = running.read_response(stream)
            waits.append((time.perf_counter() - start) * 1000)
            assert b'"ok":true' in response.body[:100], response.body[:1000]
            time.sleep(PAUSE)
    return waits


def percentile_99(waits: list[float]) -> float:
    return statistics.quantiles(waits, n=100)[98]


def meets_target(name: str, theirs: str) -> bool:
    ours = numbered_program(6)
    with scratch() as folder, start_daemon(folder) as daemon:
        one_build = statistics.median(milliseconds(daemon, theirs, TOKENS[0]))
        quiet = milliseconds(daemon, ours, TOKENS[1])
        flood = Wrk(daemon.url + "/rpc", FLOOD_CONNECTIONS, 300, build_body(theirs))
        try:
            running.wait_until(lambda: daemon.metrics()["connections"] > FLOOD_CONNECTIONS)
            flooded = milliseconds(daemon, ours, TOKENS[1])
        finally:
            totals = flood.stop()
    print(f"the flood: {totals.rate:.0f} builds/s of {one_build:.2f} ms, {totals.refused} refused")
    for state, waits in [("quiet", quiet), ("flooded", flooded)]:
        median = statistics.median(waits)
        print(f"{state:8} median {median:6.2f} ms, 99% {percentile_99(waits):6.2f} ms")
    wait, limit = percentile_99(flooded), 3 * percentile_99(quiet) + one_build
    return verdict(f"99% in a flood of {name}", f"{wait:.2f} ms", f"{limit:.2f}", wait <= limit)


def main() -> int:
    source = numbered_program(40)
    repeated = source.replace("@", "1").replace("#", "")
    return not all([meets_target("new builds", source), meets_target("repeats", repeated)])


if __name__ == "__main__":
    sys.exit(main())

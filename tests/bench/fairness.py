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


def main() -> int:
    ours, theirs = numbered_program(6), numbered_program(40)
    with scratch() as folder, start_daemon(folder) as daemon:
        one_build = statistics.median(milliseconds(daemon, theirs, TOKENS[0]))
        quiet = milliseconds(daemon, ours, TOKENS[1])
        flood = Wrk(daemon.url + "/rpc", FLOOD_CONNECTIONS, 120, build_body(theirs))
        try:
            running.wait_until(lambda: daemon.metrics()["builds_waiting"] >= 250)
            flooded = milliseconds(daemon, ours, TOKENS[1])
        finally:
            totals = flood.stop()
    print(f"the flood: {totals.rate:.0f} builds/s of {one_build:.2f} ms, {totals.refused} refused")
    for name, waits in [("quiet", quiet), ("flooded", flooded)]:
        print(
            f"{name:8} median {statistics.median(waits):6.2f} ms, 99% {percentile_99(waits):6.2f} ms"
        )
    wait, limit = percentile_99(flooded), 3 * percentile_99(quiet) + one_build
    return not verdict(
        "99th percentile in a flood", f"{wait:.2f} ms", f"{limit:.2f}", wait <= limit
    )


if __name__ == "__main__":
    sys.exit(main())

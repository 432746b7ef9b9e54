"""Whether the cache pays: the CPU time of all of nescd's processes for a project of 30 units."""

import statistics
import sys
import time
from pathlib import Path

from load import compiler_alone, cpu_seconds, projects, running, scratch, start_daemon, verdict

ROUNDS, UNITS, ROUTINES = 9, 30, 14


def milliseconds(daemon: running.Daemon, files: dict[str, str], sent: dict[str, str]) -> float:
    """Like the client, it sends whole only the files that are new. Storing is counted too."""
    request = running.by_digest(files)
    request["files"] |= running.params({n: t for n, t in files.items() if sent.get(n) != t})[
        "files"
    ]
    sent |= files
    time.sleep(0.1)
    before = cpu_seconds(daemon.processes())
    assert daemon.call("build", request)["ok"]
    time.sleep(0.2)
    return (cpu_seconds(daemon.processes()) - before) * 1000


def one_round(folder: Path) -> list[float]:
    project = projects.Project(UNITS, ROUTINES)
    sent: dict[str, str] = {}
    times = [compiler_alone(project.files(), 0.3, 1)[1] / 1000]
    with start_daemon(folder) as daemon:
        times.append(milliseconds(daemon, project.files(), sent))
        project.units[7].routines[0].seed += 1000
        times.append(milliseconds(daemon, project.files(), sent))
    with start_daemon(folder) as daemon:
        project.units[8].routines[0].seed += 1000
        times.append(milliseconds(daemon, project.files(), sent))
    return times


def main() -> int:
    rounds = []
    for _ in range(ROUNDS):
        with scratch() as folder:
            rounds.append(one_round(folder))
    alone, cold, warm, restarted = (
        statistics.median(column) for column in zip(*rounds, strict=True)
    )
    print(f"{UNITS * (ROUTINES + 1)} routines; the compiler alone: {alone:.1f} ms")
    print(f"a new daemon with an empty cache: {cold:.1f} ms")
    print(f"one routine edited, after a restart: {restarted:.1f} ms")
    return not verdict("one routine edited", f"{warm:.1f} ms", "less than alone", warm < alone)


if __name__ == "__main__":
    sys.exit(main())

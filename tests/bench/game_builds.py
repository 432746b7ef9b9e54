"""A cold `nescd-client build` of each whole game in examples/, with its art and music."""

import statistics
import sys
import tempfile

from cold_build import CLIENT, ROOT, RUNS, cpu_milliseconds
from measuring import meets


def main() -> int:
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        for game in ("crates", "ridge", "swarm"):
            source = ROOT / "examples" / game / "main.nsp"
            command = [str(CLIENT), "build", str(source), "-o", f"{scratch}/game.nes"]
            taken = statistics.median(cpu_milliseconds(command) for _ in range(RUNS))
            results.append(meets(f"{game}, ms of CPU time", taken, most=30))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

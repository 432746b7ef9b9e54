"""The common kernels against other compilers' figures: cycles on Nestopia, and code bytes."""

import json
import os
import shlex
import subprocess
import sys
from statistics import geometric_mean

from measuring import BUILD, HERE, kernels, measure, meets


def cycles_on_nestopia() -> dict[str, int]:
    """Leaves out a kernel that fails to build or has the wrong checksum."""
    table = subprocess.run(
        [sys.executable, HERE.parent / "tools" / "kernels.py"],
        env=os.environ | {"NESCD_CLIENT": shlex.quote(str(BUILD / "nescd-client"))},
        stdout=subprocess.PIPE,
        text=True,
        check=False,
    ).stdout
    print(table)
    rows = (line.replace(",", "").split() for line in table.splitlines())
    return {row[0]: int(row[1]) for row in rows if row[1].isdigit()}


def main() -> int:
    peers = json.loads((HERE / "common" / "peers.json").read_text())["kernels"]
    cycles = cycles_on_nestopia()
    if cycles.keys() != peers.keys():
        return 1
    over_best = {name: cycles[name] / min(k["cycles"].values()) for name, k in peers.items()}
    over_core = [cycles[name] / k["cycles"]["nes-pascal"] for name, k in peers.items() if k["core"]]
    worst = max(over_best, key=over_best.__getitem__)

    print(f"{'':12}{'bytes':>8}{'smallest peer':>15}{'ratio':>8}")
    paths = kernels("common")
    sizes = []
    for name, ours in zip(paths, measure(paths.values()), strict=True):
        smallest = min(peers[name]["bytes"].values())
        sizes.append(ours.bytes / smallest)
        print(f"{name:12}{ours.bytes:8}{smallest:15}{sizes[-1]:8.2f}")

    results = [
        meets("cycles over NES Pascal's, core kernels", geometric_mean(over_core), most=0.5),
        meets("cycles over the best peer's", geometric_mean(over_best.values()), most=0.95),
        meets(f"the same for the worst kernel, {worst}", over_best[worst], most=1.25),
        meets("bytes over the smallest peer's", geometric_mean(sizes), most=1.25),
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

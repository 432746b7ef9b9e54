"""A whole `nescd-client build`, with no cache, beside cc65 on the same kernel in C.

Measures the kernels in tests/bench/kernels, and those in ../shared/bench/kernels or the folders
named as arguments. Times are the CPU time of all processes, as medians of interleaved runs.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CLIENT = Path(os.environ.get("NESCD_BUILD", ROOT / "build")).resolve() / "nescd-client"
FOLDERS = [ROOT.parent / "shared/bench/kernels", ROOT / "tests/bench/kernels"]
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("NESCD_")}
RUNS = 21
MAX_RATIO = 0.2
MAX_MIB = 16
# The kernels need more zero page than cc65's own configurations give.
LINKER_CONFIGURATION = Path(__file__).with_name("cold_build.cfg")


def cpu_milliseconds(command: list[str], exit_status: int = 0) -> float:
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    child = os.posix_spawnp(command[0], command, ENVIRONMENT, file_actions=quiet)
    _, status, usage = os.wait4(child, 0)
    if os.waitstatus_to_exitcode(status) != exit_status:
        sys.exit(f"failed: {' '.join(command)}")
    return (usage.ru_utime + usage.ru_stime) * 1000


def peak_mebibytes(command: list[str], exit_status: int = 0) -> float:
    """Through time(1), since a direct child would inherit this process's peak."""
    done = subprocess.run(["time", "-f", "%M", *command], env=ENVIRONMENT, capture_output=True)
    assert done.returncode == exit_status, done.stderr
    return int(done.stderr.split()[-1]) / 1024


def meets_targets(kernel: Path) -> bool:
    ours = [str(CLIENT), "build", str(kernel / "main.nsp"), "-o", str(kernel / "ours.nes")]
    peer = ["cl65", "-Oirs", "-Cl", "-t", "none", "-C", str(LINKER_CONFIGURATION)]
    peer += ["-o", str(kernel / "peer"), str(kernel / "main.c")]
    pairs = [(cpu_milliseconds(ours), cpu_milliseconds(peer)) for _ in range(RUNS)]
    our_time, peer_time = (statistics.median(times) for times in zip(*pairs, strict=True))
    ratio, memory = our_time / peer_time, peak_mebibytes(ours)
    ok = ratio <= MAX_RATIO and memory < MAX_MIB
    figures = f"{our_time:8.2f} {peer_time:8.2f} {ratio:6.3f} {memory:5.1f}"
    print(f"{kernel.name:12} {figures}{'' if ok else '  MISS'}")
    return ok


def main() -> int:
    folders = [Path(name) for name in sys.argv[1:]] or [f for f in FOLDERS if f.is_dir()]
    print(f"{'kernel':12} {'nescd ms':>8} {'cl65 ms':>8} {'ratio':>6} {'MiB':>5}")
    verdicts = []
    for folder in folders:
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(shutil.copytree(folder, Path(scratch, "kernels")))
            verdicts += [meets_targets(c.parent) for c in sorted(copy.glob("*/main.c"))]
    print(f"{'target':12} {'':17} {MAX_RATIO:6.3f} {MAX_MIB:5.1f}")
    return 0 if verdicts and all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())

"""Our own kernels against their C twins, which cc65 builds in the same run.

Those in `held_out` stand for programs that the optimizer has not seen: never tune it on their code.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

from measuring import HERE, kernels, measure, meets

TWINS = HERE / "kernels"


def build_twins(paths: dict[str, Path], scratch: Path) -> list[Path]:
    def run(*command: str | Path) -> None:
        subprocess.run(command, cwd=scratch, check=True)

    run("ca65", "-o", "start.o", TWINS / "start.s")
    for name, path in paths.items():
        run("cc65", "-t", "none", "-Oirs", "-Cl", "-o", "main.s", path.with_suffix(".c"))
        run("ca65", "-o", "main.o", "main.s")
        run("ld65", "-C", TWINS / "nes.cfg", "-o", f"{name}.nes", "start.o", "main.o", "none.lib")
    return [scratch / f"{name}.nes" for name in paths]


def compare(folder: str) -> bool:
    paths = kernels(folder)
    with tempfile.TemporaryDirectory() as scratch:
        twins = measure(build_twins(paths, Path(scratch)))
    print(f"{'':12}{'our cycles':>12}{'cc65':>12}{'speed-up':>10}")
    gains, all_agree = [], True
    for name, ours, twin in zip(paths, measure(paths.values()), twins, strict=True):
        gains.append(twin.cycles / ours.cycles)
        all_agree &= ours.checksum == twin.checksum
        remark = "" if ours.checksum == twin.checksum else "  THE CHECKSUMS DIFFER"
        print(f"{name:12}{ours.cycles:12,}{twin.cycles:12,}{gains[-1]:10.2f}{remark}")
    is_met = meets(f"speed-up over cc65 in {folder}", geometric_mean(gains), least=2)
    return is_met and all_agree


def main() -> int:
    results = [compare("kernels"), compare("held_out")]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

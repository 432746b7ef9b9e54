"""Our own kernels against their C twins, which cc65 builds in the same run."""

import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

from measuring import HERE, kernels, measure, meets

TWINS = HERE / "kernels"


def build_twins(names: list[str], scratch: Path) -> list[Path]:
    def run(*command: str | Path) -> None:
        subprocess.run(command, cwd=scratch, check=True)

    run("ca65", "-o", "start.o", TWINS / "start.s")
    for name in names:
        run("cc65", "-t", "none", "-Oirs", "-Cl", "-o", "main.s", TWINS / name / "main.c")
        run("ca65", "-o", "main.o", "main.s")
        run("ld65", "-C", TWINS / "nes.cfg", "-o", f"{name}.nes", "start.o", "main.o", "none.lib")
    return [scratch / f"{name}.nes" for name in names]


def main() -> int:
    paths = kernels("kernels")
    with tempfile.TemporaryDirectory() as scratch:
        twins = measure(build_twins(list(paths), Path(scratch)))
    print(f"{'':12}{'our cycles':>12}{'cc65':>12}{'speed-up':>10}")
    gains, all_agree = [], True
    for name, ours, twin in zip(paths, measure(paths.values()), twins, strict=True):
        gains.append(twin.cycles / ours.cycles)
        all_agree &= ours.checksum == twin.checksum
        remark = "" if ours.checksum == twin.checksum else "  THE CHECKSUMS DIFFER"
        print(f"{name:12}{ours.cycles:12,}{twin.cycles:12,}{gains[-1]:10.2f}{remark}")
    is_met = meets("speed-up over cc65", geometric_mean(gains), least=2)
    return 0 if is_met and all_agree else 1


if __name__ == "__main__":
    sys.exit(main())

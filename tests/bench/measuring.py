"""What the benchmarks of generated code have in common."""

import os
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("NESCD_BUILD", "build"))


@dataclass(frozen=True)
class Figures:
    cycles: int
    bytes: int  # of PRG, beyond an empty program's
    checksum: int


def kernels(folder: str) -> dict[str, Path]:
    return {path.parent.name: path for path in sorted((HERE / folder).glob("*/main.nsp"))}


def measure(paths: Iterable[Path]) -> list[Figures]:
    """Runs sources or ROMs on our emulator."""
    done = subprocess.run([BUILD / "measure-kernel", *paths], stdout=subprocess.PIPE, check=False)
    if done.returncode:
        raise SystemExit(1)
    return [Figures(*map(int, line.split()[:3])) for line in done.stdout.splitlines()]


def meets(what: str, figure: float, *, most: float | None = None, least: float = 0) -> bool:
    """Prints a figure beside its target."""
    is_met = figure >= least if most is None else figure <= most
    target = f"at least {least:,g}" if most is None else f"at most {most:,g}"
    shown = f"{figure:,.0f}" if figure >= 1000 else f"{figure:.3f}"
    print(f"{'  ok' if is_met else 'MISS'} {what}: {shown} (target: {target})")
    return is_met

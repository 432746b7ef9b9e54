"""Frames per CPU second of a whole `nescd-client replay`, beside Nestopia on the same ROM."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import BUILD, HERE, meets

sys.path.insert(0, str(HERE.parent / "tools"))
from nestopia import Console

PROGRAMS = HERE / "replayed"
QUEUE_EXAMPLE = HERE.parent.parent / "examples" / "tiles"
OUR_FRAMES, DRAWN_FRAMES, THEIR_FRAMES = 20000, 3000, 1500


def cpu_seconds(*arguments: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        [BUILD / "nescd-client", *map(str, arguments)], stdout=subprocess.DEVNULL, check=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def nestopia_rate(rom: Path) -> float:
    with Console(rom.read_bytes()) as console:
        console.boot()
        start = time.process_time()
        console.run(THEIR_FRAMES)
        return THEIR_FRAMES / (time.process_time() - start)


def compare(source: Path, scratch: Path) -> bool:
    rom = scratch / "game.nes"
    cpu_seconds("build", source, "-o", rom, "--quiet")
    theirs = nestopia_rate(rom)
    checked = OUR_FRAMES / cpu_seconds("replay", source, "--frames", OUR_FRAMES)
    # A recording draws every frame, and compresses it too.
    drawn = DRAWN_FRAMES / cpu_seconds(
        "replay", source, "--frames", DRAWN_FRAMES, "--record", scratch / "game.png"
    )
    rates = f"Nestopia {theirs:,.0f}, checked {checked:,.0f}, drawn {drawn:,.0f}"
    print(f"{source.stem}: frames a second: {rates}")
    return all(
        [
            meets(f"{source.stem}, checked, times Nestopia", checked / theirs, least=4),
            meets(f"{source.stem}, drawn, times Nestopia", drawn / theirs, least=1),
        ]
    )


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        results = [compare(source, Path(scratch)) for source in sorted(PROGRAMS.glob("*.nsp"))]
    for name, source in [
        ("the queue example", QUEUE_EXAMPLE),
        ("every queue state", HERE.parent / "replay" / "programs" / "tile_queue.nsp"),
    ]:
        results.append(
            meets(
                f"CPU seconds of --races on {name}",
                cpu_seconds("replay", source, "--races"),
                most=1,
            )
        )
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())

"""The sound driver's cycles a frame, on the example's song and on real ones if they are there."""

import json
import statistics
import subprocess
import sys
import tempfile

from measuring import BUILD, HERE, meets

sys.path.insert(0, str(HERE.parent))
sys.path.insert(0, str(HERE.parent / "runtime"))
from projects import START, build, program
from tracker import DATA

CALL_CYCLES = 6
EXAMPLE = HERE.parents[1] / "examples/jukebox/music.txt"


def measure(name: str, kind: str, frames: int, text: bytes) -> list[bool]:
    """Plays it to its end, and some way into its second pass."""
    constant = f"const Song: {kind} = 'song.txt#{name.split('#')[1]}';"
    source = program(f"nes.play_{kind[4:]}(Song); {START}", constant)
    built = build(source, files={"song.txt": text})
    with tempfile.NamedTemporaryFile() as rom:
        rom.write(built.rom)
        rom.flush()
        address = built.symbol("runtime_play_audio")["address"]
        count = frames + (200 if kind == "nes_music" else 0)
        output = subprocess.check_output([BUILD / "time-calls", rom.name, str(count), str(address)])
    cycles = [int(line) + CALL_CYCLES for line in output.split()]
    return [
        meets(f"{name}, on average", statistics.mean(cycles[:frames]), most=1200),
        meets(f"{name}, at worst", max(cycles), most=2200),
    ]


def main() -> int:
    results = measure("jukebox#Stroll", "nes_music", 900, EXAMPLE.read_bytes())
    if DATA.exists():
        for name, song in json.loads((DATA / "expected.json").read_text())["assets"].items():
            if name.startswith("music/") and "refused" not in song:
                text = (DATA / name.split("#")[0]).read_bytes()
                results += measure(name, song["type"], song["frames"], text)
    else:
        print(f"     there are no real songs in {DATA}")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

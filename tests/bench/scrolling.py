"""What scrolling at 16 pixels a frame adds to an empty scene's main thread and VBlank, at worst."""

import sys

from measuring import HERE, meets

sys.path.insert(0, str(HERE.parent))
sys.path.insert(0, str(HERE.parent / "assets"))
import games
from games import projects
from test_scrolling import LEVEL, World

FRAMES = 100


def costs(setup: str, update: str) -> tuple[int, int]:
    first, second = World(1, 600), World(2, 40)
    files = {**first.files, "other.tmx": second.files["world.tmx"]}
    source = games.scene(LEVEL + "Other: nes_level = 'other.tmx';", setup, update)
    result = projects.replay(source, FRAMES, ["--profile"], files)
    return result["profile"]["worst_frame"]["main_cycles"], result["vblank_cycles"]["used"]


def main() -> int:
    results = []
    idle_main, idle_vblank = costs("", "")
    for what, setup in (
        ("one level", "nes.load_level(World)"),
        (
            "endless, one of two levels, with changed cells",
            "nes.load_level(Other); nes.loop_level(true); nes.load_level(World);"
            "for T := 0 to 127 do nes.set_metatile(T * 16, 32, 1); T := 0",
        ),
    ):
        main_cycles, vblank = costs(setup, "nes.set_camera(T * 16)")
        results.append(meets(f"{what}: main thread", main_cycles - idle_main, most=2500))
        results.append(meets(f"{what}: VBlank", vblank - idle_vblank, most=800))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

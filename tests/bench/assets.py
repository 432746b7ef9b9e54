"""The time that a full screen takes to convert, and the cycles of nes.draw."""

import subprocess
import sys
import tempfile

from measuring import BUILD, HERE, meets
from runtime_cycles import LAP, cycles

sys.path.insert(0, str(HERE.parent / "assets"))
import studio
from games import projects, scene


def conversion(what: str, file: bytes) -> bool:
    with tempfile.NamedTemporaryFile() as picture:
        picture.write(file)
        picture.flush()
        output = subprocess.check_output([BUILD / "time-conversion", picture.name])
    decoding, converting = map(int, output.split())
    return meets(
        f"microseconds for {what} (libpng: {decoding})", converting, most=2 * decoding + 1000
    )


def conversions() -> list[bool]:
    busy = studio.screen(1, 256)
    in_order = [color for sub in studio.SUB_PALETTES for color in (studio.BLACK, *sub)]

    def indexed(colors: list[int]) -> bytes:
        return studio.indexed_png([[colors.index(c) for c in row] for row in busy], colors)

    return [
        conversion("256 tiles in RGBA", studio.png(busy)),
        conversion("256 tiles by their indexes", indexed(in_order)),
        conversion("256 tiles with indexes in no order", indexed(sorted(studio.RGB))),
        conversion("a plain screen in RGBA", studio.png(studio.filled(256, 240, 0x21))),
    ]


def draws(width: int, height: int, frame_count: int = 1) -> list[bool]:
    """Times whole statements with variable arguments, and the last frame, which costs the most."""
    count = width * height // 64
    frames = [studio.filled(width, height, 0x16) for _ in range(frame_count)]
    for number, frame in enumerate(frames):
        frame[0][0] = None
        frame[1][:7] = [None if number >> bit & 1 else 0x16 for bit in range(7)]
    calls = [
        f"F := {flip}; X := {x}; {LAP} nes.draw(Hero, Frame, X, Y, F); {LAP} nes.wait_frame"
        for flip, x in (("false", 100), ("true", 100), ("false", -4))
    ]
    variables = (
        "Stopwatch: byte absolute $4011; Frame: byte absolute $0700; F: boolean absolute $0701;"
    )
    variables += "X: integer absolute $0702; Y: integer absolute $0704;"
    source = scene(
        f"Hero: nes_sprites = 'a.png#{width}x{height}';",
        f"Frame := {frame_count - 1}; Y := 100;" + ";".join(calls),
        declarations=variables,
    )
    built = projects.build(source, files={"a.png": studio.png(studio.grid(frames, 1))})
    plain, flipped, clipped = cycles(built)[:3]
    inside = cycles(built, "runtime_draw")
    assert min(inside[:2]) > 20 * count, "nothing was drawn"
    what = f"cycles of nes.draw for {count} sprites, of {frame_count} frames"
    print(f"     {what}, clipped: {clipped}")
    return [
        meets(f"{what} ({plain} with its arguments)", inside[0], most=60 * count + 150),
        meets(f"the same, flipped ({flipped})", inside[1], most=60 * count + 150),
    ]


def main() -> int:
    results = conversions()
    for arguments in ((8, 8), (16, 16), (32, 32), (64, 64), (16, 16, 200), (8, 8, 256)):
        results += draws(*arguments)
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

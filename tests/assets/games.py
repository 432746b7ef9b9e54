"""Builds programs with assets through the client, and looks at them on Nestopia."""

import functools
import sys
import unittest
from collections.abc import Sequence
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "runtime"))
import projects
from studio import RGB, Picture
from tools.nescd import Build
from tools.nestopia import Console

Files = dict[str, str | bytes]


def scene(
    constants: str, init: str = "", update: str = "", declarations: str = "", setup: str = ""
) -> str:
    """`T` counts the updates, from 1."""
    return projects.program(
        f"{setup}; nes.run_scene(Play)" if setup else "nes.run_scene(Play)",
        f"""const {constants} Play: nes_scene = (Init: Start; Update: Step);
        var T: word = 0; {declarations}
        procedure Start; begin {init} end;
        procedure Step; begin inc(T); {update} end;""",
    )


@functools.cache
def nestopia_colors() -> dict[int, bytes]:
    """The RGB that Nestopia gives each colour that the tests paint with."""
    step = "nes.set_background_color(nes_color(C)); nes.wait_frame"
    body = f"{projects.START} for C := 0 to 63 do begin {step} end"
    found = {}
    with Console(projects.build(projects.program(body, "var C: byte;")).rom) as console:
        console.boot()
        for _ in range(66):
            console.run(1)
            found[console.state().palette[0]] = console.pixels()[-3:]
    return found


def color_at(console: Console, x: int, y: int) -> int:
    rgb = console.pixels()[3 * (256 * y + x) : 3 * (256 * y + x + 1)]
    return next(color for color in RGB if nestopia_colors()[color] == rgb)


class GameTest(unittest.TestCase):
    def play(
        self, source: str, files: Files, arguments: Sequence[str] = ()
    ) -> tuple[Build, Console]:
        """Gives the build, and a console at its first frame."""
        built = projects.build(source, arguments, files)
        # There can be only one console at a time.
        self.doCleanups()
        nestopia_colors()
        console = self.enterContext(Console(built.rom))
        console.boot()
        return built, console

    def assert_shows(self, console: Console, picture: Picture) -> None:
        colors, shown = nestopia_colors(), console.pixels()
        for y, row in enumerate(picture):
            if shown[768 * y : 768 * y + 768] != b"".join(map(colors.__getitem__, row)):
                self.assertEqual([color_at(console, x, y) for x in range(256)], row, f"line {y}")

    def assert_safe(
        self, source: str, files: Files, frames: int = 30, arguments: Sequence[str] = ()
    ) -> None:
        result = projects.replay(source, frames, arguments, files)
        self.assertTrue(result["ok"], result.get("failures"))

    def assert_refused(
        self, source: str, files: Files, code: str, *words: str, arguments: Sequence[str] = ()
    ) -> None:
        errors = projects.try_build(source, arguments, files).errors()
        self.assertEqual([error["code"] for error in errors], [code], errors)
        self.assertTrue(errors[0]["hint"])
        for word in words:
            self.assertIn(word, errors[0]["message"])

    def assert_asset_refused(
        self, kind: str, text: str, files: Files, code: str, *words: str
    ) -> None:
        self.assert_refused(scene(f"_A: {kind} = '{text}';"), files, code, *words)

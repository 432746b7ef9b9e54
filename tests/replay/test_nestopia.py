"""On the conformance programs, the emulator agrees with Nestopia, and every check passes."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from client import BUILD, CONFORMANCE, HERE, client

sys.path.insert(0, str(HERE.parent / "tools"))
from nestopia import Console

BUTTONS = ["a", "b", "select", "start", "up", "down", "left", "right"]
PARTS = {
    "ram": 2048,
    "nametables": 4096,
    "palette": 32,
    "oam": 256,
    "registers": 6,
    "picture": 61440,
}
LAST_FRAME = 120  # Nestopia is slow, and the longest cases only repeat themselves
UNSTORED_OAM_BITS = bytes([0xFF, 0xFF, 0xE3, 0xFF]) * 64


def mask(pad):
    return sum(1 << BUTTONS.index(button) for button in pad.split("+") if button)


def visible_oam(oam):
    return bytes(byte & kept for byte, kept in zip(oam, UNSTORED_OAM_BITS, strict=True))


def our_states(rom, inputs):
    steps = [":".join(map(str, [frame, *map(mask, pads)])) for frame, pads in inputs.items()]
    dumped = subprocess.run(
        [BUILD / "dump-states", *steps], input=rom, capture_output=True, check=True
    )
    rest = memoryview(dumped.stdout)
    for _ in inputs:
        state = {}
        for name, size in PARTS.items():
            state[name], rest = bytes(rest[:size]), rest[size:]
        yield state


def nestopia_states(rom, inputs):
    with Console(rom) as console:
        console.boot()
        now = 0
        for frame, pads in inputs.items():
            console.run(frame - now)
            now = frame
            yield console.state(), console.pixels()
            console.hold(*pads)


def checkpoints(case):
    """The frames to compare, each with the buttons that are held from its end on."""
    changes = {frame: [*pads, ""][:2] for frame, *pads in case.get("input", [])}
    checked = [min(check["frame"], LAST_FRAME) for check in case["checks"]]
    inputs, held = {}, ["", ""]
    for frame in sorted({1, *checked[:3], checked[-1], *(f for f in changes if f < LAST_FRAME)}):
        inputs[frame] = held = changes.get(frame, held)
    return inputs


class AgainstNestopia(unittest.TestCase):
    colors = {}  # our colour numbers, and the RGB that Nestopia has shown for each

    def compare_picture(self, numbers, rgb):
        for number in set(numbers):
            self.colors.setdefault(number, rgb[numbers.index(number) * 3 :][:3])
        for channel in range(3):
            table = bytes(self.colors.get(n, b"\0\0\0")[channel] for n in range(256))
            self.assertTrue(numbers.translate(table) == rgb[channel::3], "the pictures differ")

    def compare(self, rom, inputs):
        pairs = zip(inputs, our_states(rom, inputs), nestopia_states(rom, inputs), strict=True)
        for frame, ours, (theirs, pixels) in pairs:
            differing = [at for at in range(2048) if ours["ram"][at] != theirs.ram[at]]
            self.assertEqual(differing, [], f"RAM at frame {frame}")
            self.assertEqual(ours["nametables"], theirs.nametables)
            self.assertEqual(ours["palette"], theirs.palette)
            self.assertEqual(visible_oam(ours["oam"]), visible_oam(theirs.oam))
            scroll = b"".join(part.to_bytes(2, "little") for part in theirs.scroll)
            self.assertEqual(ours["registers"], bytes([theirs.ppuctrl, theirs.ppumask]) + scroll)
            if frame:
                self.compare_picture(ours["picture"], pixels)

    def run_folder(self, folder):
        cases = [
            (path, json.loads(path.read_text())) for path in (CONFORMANCE / folder).glob("*.json")
        ]
        runnable = sorted((path, case) for path, case in cases if case.get("checks"))
        self.assertTrue(runnable)
        rom = Path(self.enterContext(tempfile.TemporaryDirectory())) / "case.nes"
        for path, case in runnable:
            with self.subTest(path.stem):
                program = [
                    path.parent / case.get("source", path.stem + ".nsp"),
                    *case.get("args", []),
                ]
                self.assertEqual(client("build", *program, "-o", rom).returncode, 0)
                self.compare(rom.read_bytes(), checkpoints(case))
                done = client("replay", *program, "--frames", case["checks"][-1]["frame"] + 1)
                self.assertEqual(done.returncode, 0, done.stdout)

    def test_extensions(self):
        self.run_folder("extensions")

    def test_language(self):
        self.run_folder("language")

    def test_queue(self):
        self.run_folder("queue")

    def test_races(self):
        self.run_folder("races")

    def test_runtime(self):
        self.run_folder("runtime")

"""nescd-client replay, as a user calls it."""

import struct
import zlib
from xml.etree import ElementTree

from client import HERE, ProjectTest, movie, png_chunks

FIVE_CHECKS = dict.fromkeys(["unsafe_writes", "queue", "shadow", "vblank", "cpu"], 0)
PRESS_A = movie(*[""] * 20, "A", "A", *[""] * 8)
PRESS_B = movie(*[""] * 20, "B", *[""] * 9)


def foreign_rom(code, nmi="40", waits="2C0220 10FB" * 2):
    """Turns on NMI and rendering, then runs `code` for ever."""
    start = bytes.fromhex(waits + "A91E 8D0120 A980 8D0020")
    program = start + bytes.fromhex(code) + bytes([0x4C, len(start), 0xC0])
    prg = (program.ljust(0x100) + bytes.fromhex(nmi)).ljust(0x3FFA) + bytes.fromhex(
        "00C1 00C0 00C1"
    )
    return b"NES\x1a\x01\x01" + bytes(10) + prg + bytes(8192)


def final_frame(animation):
    """Plays an animated PNG: its last picture in palette indexes, and its length in frames."""
    canvas, length = bytearray(256 * 240), 0
    for tag, body in png_chunks(animation):
        if tag == b"fcTL":
            _, width, height, left, top, delay = struct.unpack_from(">5IH", body)
            length += delay
        elif tag in (b"IDAT", b"fdAT"):
            rows = zlib.decompress(body[4 * (tag == b"fdAT") :])
            for y in range(height):
                at = (top + y) * 256 + left
                canvas[at : at + width] = rows[y * (width + 1) + 1 :][:width]
    return bytes(canvas), length


class Results(ProjectTest):
    def test_a_sound_program_passes(self):
        result = self.result("replay", "--frames", 7)
        self.assertEqual((result["ok"], result["frames"], result["checks"]), (True, 7, FIVE_CHECKS))
        self.assertIn("ok: 600 frames", self.run_client("replay"))

    def test_a_failure_names_its_place(self):
        self.write(
            "main.nsp",
            (self.root / "main.nsp")
            .read_text()
            .replace("absolute $4000", "absolute $2007")
            .replace("    Volume := $30;", "    Dawdle; Volume := 1;"),
        )
        self.write("a.fm2", PRESS_A)
        result = self.result("replay", "--input", "a.fm2", status=1)
        failure = result["failures"][0]
        self.assertEqual((result["ok"], result["checks"]["unsafe_writes"]), (False, 1))
        self.assertEqual(
            (failure["routine"], failure["file"], failure["line"]),
            ("Overflow", "main.nsp", self.line_of("Volume := 1")),
        )
        self.assertLess(failure["scanline"], 240)
        place = f"frame {failure['frame']}, scanline {failure['scanline']}, in Overflow (main.nsp:"
        self.assertIn(place, self.run_client("replay", "--input", "a.fm2", status=1))

    def test_dropped_writes_and_lag_fail_only_on_request(self):
        for text, count, option, routine in [
            (PRESS_A, "dropped", "dropped", "Overflow"),
            (PRESS_B, "lag_frames", "lag", "Dawdle"),
        ]:
            self.write("a.fm2", text)
            found = self.result("replay", "--input", "a.fm2")[count]
            self.assertIn(found, (1, 2))
            self.result("replay", "--input", "a.fm2", f"--max-{option}", found)
            result = self.result(
                "replay", "--input", "a.fm2", f"--max-{option}", found - 1, status=1
            )
            self.assertEqual(result["checks"][f"max_{option}"], 1)
            self.assertEqual(result["failures"][0]["routine"], routine)

    def test_a_program_with_errors_does_not_run(self):
        self.write("main.nsp", "program P; begin X := 1 end.")
        self.assertIn("main.nsp:1:18: error", self.run_client("replay", status=1))


class Trace(ProjectTest):
    def test_it_follows_each_write(self):
        self.write("a.fm2", PRESS_A)
        frames = self.result("replay", "--input", "a.fm2", "--trace")["trace"]
        self.assertEqual([frame["frame"] for frame in frames], list(range(len(frames))))
        first, second = [frame for frame in frames[2:] if frame["events"]]
        writes = [(0x2000 + n, 65 + n) for n in range(5)]
        self.assertEqual(
            [(e["kind"], e["address"], e["value"]) for e in first["events"] + second["events"]],
            [("queued", *w) for w in writes[:4]]
            + [("dropped", *writes[4])]
            + [("uploaded", *w) for w in writes[:4]],
        )
        self.assertEqual(second["frame"], first["frame"] + 1)
        self.assertGreater(second["vblank_cycles"], first["vblank_cycles"] + 60)
        line = self.line_of("nes.set_tile")
        self.assertRegex(
            self.run_client("replay", "--input", "a.fm2", "--trace"),
            rf"dropped +\$2004 = \$45 +Overflow \(main.nsp:{line}\)",
        )


class Profile(ProjectTest):
    def test_it_finds_the_slow_line_and_loses_no_cycle(self):
        self.write("b.fm2", PRESS_B)
        result = self.result("replay", "--input", "b.fm2", "--profile", "--trace", "--svg", "p.svg")
        profile, frames = result["profile"], result["trace"][1:]
        self.assertEqual(profile["routines"][0]["routine"], "Dawdle")
        self.assertEqual(profile["lines"][0]["line"], self.line_of("for Round"))
        work = [frame["main_cycles"] + frame["nmi_cycles"] for frame in frames]
        for rows in (profile["routines"], profile["lines"]):
            self.assertEqual(sum(row["cycles"] for row in rows), sum(work))
        self.assertEqual(profile["worst_frame"]["frame"], 1 + work.index(max(work)))
        self.assertAlmostEqual(profile["worst_frame"]["cycles"], 29781, delta=7)
        bars = ElementTree.parse(self.root / "p.svg").findall("{*}rect[@fill='#cc3311']")
        self.assertEqual(len(bars), 1 + result["lag_frames"])  # and the legend's
        self.assertRegex(self.run_client("replay", "--input", "b.fm2", "--profile"), r"%  Dawdle\n")


class Pictures(ProjectTest):
    def test_a_recording_ends_on_the_screenshot(self):
        self.write("r.fm2", movie(*[""] * 10, *["R"] * 10, *[""] * 40))
        self.run_client(
            "replay",
            "--input",
            "r.fm2",
            "--frames",
            30,
            "--record",
            "r.png",
            "--screenshot",
            "tests/screenshots/end.png",
        )
        canvas, length = final_frame((self.root / "r.png").read_bytes())
        self.assertEqual(length, 30)
        chunks = png_chunks((self.root / "r.png").read_bytes())
        self.assertEqual(dict(chunks)[b"acTL"][:4], struct.pack(">I", 11))
        lit = next(at for at, color in enumerate(canvas) if color == 0x30)
        self.write(
            "tests/a.lua",
            f"""test("same", function(game)
              game:hold("right"); game:wait(10); game:release(); game:wait(3)
              game:screenshot("end")
              expect(game:pixel({lit % 256}, {lit // 256})):equals(0x30)
              expect(game:pixel({lit % 256 - 1}, {lit // 256})):equals(0x01)
            end)""",
        )
        self.run_client("test")


class Roms(ProjectTest):
    def test_only_unsafe_writes_fail_a_foreign_rom(self):
        self.write("odd.nes", foreign_rom("1A A510"))
        result = self.result("replay", "odd.nes", "--frames", 3)
        self.assertEqual((result["checks"], result["has_symbols"]), (FIVE_CHECKS, False))
        self.assertEqual([note["check"] for note in result["notes"]], ["cpu", "cpu"])
        self.write("UNSAFE.NES", foreign_rom("8D0720"))
        self.assertRegex(
            self.run_client("replay", "UNSAFE.NES", status=1),
            r"unsafe_writes: frame 0, scanline 261, at \$C014",
        )

    def test_a_movie_stays_in_step_with_fceux(self):
        # FCEUX 2.6.5 recorded this movie, with a reset in it. After this start-up code, it shows A
        # to the third NMI, and to the eighth after the reset. Those two run an unofficial opcode.
        waits = "78 A2FF 9A A900 8500 8D0020" + "2C0220 2C0220 10FB" * 3
        nmi = "E600 A201 8E1640 CA 8E1640 AD1640 4A 900C A500 C903 D001 1A C908 D001 1A 40"
        self.write("pads.nes", foreign_rom("", nmi, waits))
        notes = self.result("replay", "pads.nes", "--input", HERE / "movies" / "fceux.fm2")["notes"]
        self.assertEqual([(n["address"], n["times"]) for n in notes], [(0xC117, 1), (0xC11C, 1)])

    def test_wrong_files_get_a_clear_error(self):
        rom = foreign_rom("")
        for content, message in [
            (rom[:5000], "truncated"),
            (b"PK\3\4", "not an NES ROM"),
            (rom[:6] + b"\x40" + rom[7:], "mapper"),
        ]:
            self.write("bad.nes", content)
            self.assertIn(message, self.run_client("replay", "bad.nes", status=2))
        self.write("good.nes", rom)
        self.assertIn(
            "needs the program's source", self.run_client("replay", "good.nes", "--races", status=2)
        )
        self.write("bad.fm2", PRESS_A.replace("....A", "...A"))
        self.assertIn(
            "bad.fm2: line 25: pad 1 has 7 columns",
            self.run_client("replay", "--input", "bad.fm2", status=2),
        )

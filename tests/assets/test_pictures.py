"""Backgrounds and tilesets: from a file to the pixels on the screen."""

import base64
import itertools
import random
import struct
import unittest
import zlib

from games import GameTest, color_at, projects, scene
from studio import (
    BLACK,
    RGB,
    SUB_PALETTES,
    chunk,
    filled,
    grid,
    indexed_png,
    noise,
    paste,
    png,
    raw_png,
    screen,
)

SHOW = scene("Cover: nes_background = 'a.png';", "nes.show(Cover)")
COLORS = [color for sub in SUB_PALETTES for color in sub]


def area(colors):
    return [[colors[(x + y) % len(colors)] for x in range(16)] for y in range(16)]


def on_screen(picture, backdrop=BLACK):
    return paste(filled(256, 240, backdrop), picture, 0, 0)


def fewest_sub_palettes(sets):
    """By trying every assignment; None if four are too few."""
    for count in range(1, 5):
        for places in itertools.product(range(count), repeat=len(sets)):
            bins = [set() for _ in range(count)]
            for place, colors in zip(places, sets, strict=True):
                bins[place].update(colors)
            if all(len(colors) <= 3 for colors in bins):
                return count
    return None


class Backgrounds(GameTest):
    def shown(self, file, source=SHOW, files=None):
        _, console = self.play(source, {"a.png": file, **(files or {})})
        console.run(2)
        return console

    def test_a_full_screen_of_256_tiles(self):
        picture = screen(1, 256)
        self.assert_shows(self.shown(png(picture)), picture)

    def test_every_colour_type_gives_the_same_rom(self):
        picture = noise(random.Random(1), (BLACK, 0x16, 0x21), 24, 8)
        order = [BLACK] + [0x30] * 20 + [0x16, 0x21]
        wide = [[b for c in row for s in RGB[c] for b in (s, 0xA5)] for row in picture]
        gamma = chunk(b"gAMA", struct.pack(">I", 20000))
        files = [
            png(picture),
            raw_png(24, 8, 2, [[s for c in row for s in RGB[c]] for row in picture], chunks=gamma),
            raw_png(24, 8, 2, wide, depth=16),
            indexed_png([[order.index(c) for c in row] for row in picture], order),
            png([[None if c == BLACK else c for c in row] for row in picture]),
        ]
        self.assertEqual(len({projects.build(SHOW, files={"a.png": f}).rom for f in files}), 1)

    def test_indexes_keep_their_places(self):
        colors = [0x21, 0x30, 0x06, 0x16] * 2 + [0x21, 0x2A, 0x0A, 0x1A]
        indexes = grid([area([0, 1, 2, 3]), area([4, 9, 10, 11])], 2)
        console = self.shown(indexed_png(indexes, colors))
        self.assertEqual(list(console.state().palette[9:12]), colors[9:12])
        self.assert_shows(console, on_screen([[colors[i] for i in r] for r in indexes], 0x21))

    def test_greys_are_shades(self):
        file = raw_png(8, 8, 0, [[0, 63, 64, 127, 128, 191, 192, 255]] * 8)
        row = [BLACK, BLACK, 0x00, 0x00, 0x10, 0x10, 0x30, 0x30]
        self.assert_shows(self.shown(file), on_screen([row] * 8))

    def test_the_backdrop_is_the_most_frequent_colour_that_works(self):
        areas = [area([0x30])] * 6 + [area([BLACK, *sub]) for sub in SUB_PALETTES[:2]]
        self.assert_shows(self.shown(png(grid(areas, 4))), on_screen(grid(areas, 4)))

    def test_the_search_finds_the_fewest_sub_palettes(self):
        rng = random.Random(8)
        outcomes = set()
        for _ in range(25):
            among = COLORS[: rng.randint(4, 12)]
            sets = [rng.sample(among, rng.choice((1, 2, 2, 2, 3))) for _ in range(6)]
            # This area of four colours and the plain ones leave only black as the backdrop.
            sets[0] = among[:3]
            picture = grid([area([BLACK, *s]) for s in sets] + [area([BLACK])] * 6, 6)
            wanted = fewest_sub_palettes(sets)
            outcomes.add(wanted)
            if wanted:
                console = self.shown(png(picture))
                palette = console.state().palette
                self.assertEqual(sum(palette[i] != BLACK for i in (1, 5, 9, 13)), wanted, sets)
                self.assert_shows(console, on_screen(picture))
            else:
                self.assert_refused(SHOW, {"a.png": png(picture)}, "E6104", "fifth sub-palette")
        self.assertGreaterEqual(outcomes, {2, 3, 4, None})

    def test_raw_files(self):
        tiles = bytes(16) + b"\xf0" * 8 + b"\xcc" * 8
        files = {"t.nam": bytes([1, 9] * 480) + b"\x04" * 64, "bg.chr": tiles}
        files["bg.pal"] = bytes([0x4F, *SUB_PALETTES[0], 0, *SUB_PALETTES[1]] + [0] * 24)
        source = scene("Cover: nes_background = 't.nam#bg';", "nes.show(Cover)")
        console = self.shown(b"", source, files)
        row = [color_at(console, x, 0) for x in range(0, 24, 2)]
        self.assertEqual(row, [0x21, 0x01, 0x11, *[BLACK] * 5, 0x27, 0x06, 0x16, BLACK])
        for name in files:
            cut = {**files, name: files[name][:-1]}
            self.assert_refused(source, cut, "E6103", name)
        self.assert_refused(source, {"t.nam": files["t.nam"]}, "E7001", "bg.chr")


class Screens(GameTest):
    def test_a_table_of_screens_becomes_cnrom(self):
        pictures = [screen(seed, count) for seed, count in enumerate((190, 90, 90, 190))]
        files = {f"{i}.png": png(picture) for i, picture in enumerate(pictures)}
        source = scene(
            "Screens: array of nes_background = ('0.png', '1.png', '2.png', '3.png');",
            update="""nes.set_tile(0, 0, 1); nes.print(1, 1, 'DROPPED'); nes.set_scroll(9, 9);
                if nes.controller_pressed(1, nes.button_a) then begin
                    nes.show(Screens[N]); Corner := nes.get_tile(31, 29); inc(N);
                    repeat nes.wait_frame until nes.controller_down(1, nes.button_b)
                end""",
            declarations="N: byte = 0; Corner: byte = 0;",
        )
        built, console = self.play(source, files)
        self.assertEqual((built.rom[5], built.rom[6]), (4, 0x31))
        for picture in pictures:
            for button in ("b", "a"):
                console.hold(button)
                console.run(12)
            self.assert_shows(console, picture)
            nametables = console.state().nametables
            self.assertEqual(nametables[:1024], nametables[1024:2048])
            self.assertEqual(built.read(console.ram(), "Corner")[0], nametables[959])

    def test_showing_is_safe_at_any_time(self):
        files = {"a.png": png(screen(1, 150)), "b.png": png(screen(2, 150))}
        constants = "const A: nes_background = 'a.png'; B: nes_background = 'b.png';"
        writes = "nes.set_tile(1, 1, nes.get_tile(2, 2)); nes.print(3, 3, 'X');"
        loop = f"while true do begin {writes} nes.show(B); {writes} nes.wait_frame; nes.show(A) end"
        source = projects.program(f"nes.show(A); {projects.START} {loop}", constants)
        for arguments in ([], ["-O0"], ["--mirroring", "horizontal"]):
            self.assert_safe(source, files, 40, arguments)

    def test_unused_assets_cost_nothing(self):
        files = {"a.png": png(screen(1, 200)), "b.png": png(screen(2, 200))}
        rom = projects.build(SHOW, files=files).rom
        source = SHOW.replace("Play: nes_scene", "_B: nes_background = 'b.png'; Play: nes_scene")
        self.assertEqual(projects.build(source, files=files).rom[-8192:], rom[-8192:])
        self.assertEqual((rom[5], rom[6]), (1, 0x01))

    def test_a_plain_screen_takes_little_rom(self):
        built = projects.build(SHOW, files={"a.png": png(area([BLACK, 0x16]))})
        self.assertLess(built.symbol("runtime_screens")["size"], 40)

    def test_a_kept_tileset_is_in_every_bank(self):
        font = noise(random.Random(1), (BLACK, 0x30), 128, 16)
        files = {"a.png": png(screen(1, 224)), "b.png": png(screen(2, 224)), "f.png": png(font)}
        source = scene(
            """A: nes_background = 'a.png'; B: nes_background = 'b.png';
            F: nes_tileset = 'f.png#32';""",
            "nes.show(A); nes.show(B); nes.print(0, 0, '!')",
            setup="nes.use_tileset(F)",
        )
        _, console = self.play(source, files)
        console.run(2)
        letter = [[0x21 if c == 0x30 else c for c in row[8:16]] for row in font[:8]]
        self.assert_shows(console, paste(screen(2, 224), letter, 0, 0))
        self.assert_refused(source, {**files, "b.png": png(screen(2, 225))}, "E6105", "225", "32")
        nested = source.replace("nes.use_tileset(F)", "if T = 0 then nes.use_tileset(F)")
        self.assertEqual(len(projects.try_build(nested, files=files).errors()), 1)

    def test_tilesets_keep_their_numbers(self):
        sets = [noise(random.Random(i), (BLACK, *SUB_PALETTES[i]), 16, 8) for i in range(2)]
        source = scene(
            "Sets: array of nes_tileset = ('0.png#5', '1.png#5');",
            "nes.load_tileset(Sets[0]); nes.set_tile(0, 0, 5); nes.set_tile(1, 0, 6)",
            "if T = 5 then nes.load_tileset(Sets[1])",
        )
        files = {f"{i}.png": png(paste(filled(32, 8, BLACK), s, 0, 0)) for i, s in enumerate(sets)}
        _, console = self.play(source, files)
        for picture in sets:
            console.run(4)
            self.assert_shows(console, on_screen(picture))
            console.run(4)

    def test_chr_keeps_the_first_pattern_table(self):
        tiles = random.Random(1).randbytes(8192)
        picture = screen(1, 200)
        files = {"a.png": png(picture), "t.chr": tiles}
        built, console = self.play(SHOW, files, ["--chr", "t.chr"])
        console.run(2)
        self.assertEqual(built.rom[-8192:-4096], tiles[:4096])
        self.assert_shows(console, picture)
        printing = SHOW.replace("inc(T)", "nes.print(0, 0, 'A')")
        self.assert_refused(printing, files, "E6105", "200", "--chr", arguments=["--chr", "t.chr"])


class Errors(GameTest):
    def refused(self, file, code, *words):
        self.assert_refused(SHOW, {"a.png": file}, code, "a.png", *words)

    def test_each_names_its_place(self):
        crowded = paste(filled(64, 64, BLACK), area(COLORS[:5]), 32, 16)
        self.refused(png(crowded), "E6104", "32, 16", "5 colours", "$16")
        apart = grid([area([BLACK, *COLORS[:3]]), area([BLACK]), area(COLORS[3:7])], 3)
        self.refused(png(apart), "E6104", "32, 0", "backdrop, $0F")
        fifth = grid([area([BLACK, *sub]) for sub in SUB_PALETTES] + [area([BLACK, 0x30])], 5)
        self.refused(png(fifth), "E6104", "64, 0", "$30")
        self.refused(png(screen(1, 260)), "E6105", "260")
        self.refused(png(filled(12, 8, BLACK)), "E6103", "12x8")
        self.refused(png(filled(264, 8, BLACK)), "E6103", "264x8")
        self.assert_asset_refused("nes_tileset", "a.png#250", {"a.png": png(crowded)}, "E6105")
        self.assert_asset_refused("nes_tileset", "a.png#x", {"a.png": png(crowded)}, "E6102")
        self.assert_asset_refused("nes_background", "/etc/a.png", {}, "E7001", "absolute")

    def test_damaged_files(self):
        whole = png(area([BLACK, 0x16]))
        for size in (0, 7, 20, 40, len(whole) - 20, len(whole) - 1):
            self.refused(whole[:size], "E6101")
        self.refused(b"BM" + bytes(100), "E6101", "BMP")
        self.refused(raw_png(2**31 - 8, 2**31 - 8, 6, []), "E6103")

    def test_the_marked_copy_frames_the_area(self):
        crowded = paste(filled(64, 64, 0x30), area(COLORS[:5]), 32, 16)
        built = projects.try_build(SHOW, ["--emit", "marked"], {"a.png": png(crowded)})
        (marked,) = built.result["emitted"]
        self.assertIn(marked["suffix"], built.errors()[0]["hint"])
        file = base64.b64decode(marked["text"])
        rows = zlib.decompress(file[file.index(b"IDAT") + 4 :])

        def pixel(x, y):
            self.assertEqual(rows[y * 257], 0, "the row is filtered")
            return tuple(rows[y * 257 + 1 + 4 * x :][:3])

        self.assertEqual(pixel(31, 15), (255, 0, 255))
        self.assertEqual(pixel(32, 16), RGB[COLORS[0]])
        self.assertEqual(pixel(5, 5), (85, 85, 85))


if __name__ == "__main__":
    unittest.main()

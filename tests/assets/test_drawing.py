"""Sprite sheets and nes.draw, against a model that pastes the frames."""

import random
import unittest
from collections import Counter

from games import GameTest, color_at, projects, scene
from studio import (
    BLACK,
    SUB_PALETTES,
    filled,
    grid,
    indexed_png,
    mirrored,
    noise,
    paste,
    png,
    screen,
)

HERO = "Hero: nes_sprites = 'hero.png#16x16';"


def make_frames(seed, count, width=16, height=16, cell_count=20):
    """Some cells are empty, and some mirror others."""
    rng = random.Random(seed)
    cells = [noise(rng, (None, *rng.choice(SUB_PALETTES))) for _ in range(cell_count)]
    cells += [mirrored(cell) for cell in cells] + [cell[::-1] for cell in cells]
    cells += [filled(8, 8, None)] * (cell_count // 4)
    return [grid(rng.choices(cells, k=width * height // 64), width // 8) for _ in range(count)]


def draw(picture, frame, x, y, flip):
    """The console can show no cell that starts left of the screen or in its top line."""
    frame = mirrored(frame) if flip else frame
    for top in range(0, len(frame), 8):
        for left in range(0, len(frame[0]), 8):
            if x + left >= 0 and y + top >= 1:
                paste(
                    picture, [r[left : left + 8] for r in frame[top : top + 8]], x + left, y + top
                )
    return picture


def visible(console):
    oam = console.state().oam
    return {i: tuple(oam[4 * i : 4 * i + 4]) for i in range(64) if oam[4 * i] < 239}


SOLID = {"hero.png": png(paste(filled(32, 16, None), filled(16, 16, 0x16), 0, 0))}


class Drawing(GameTest):
    def check_random_draws(self, counts, arguments=()):
        sizes = [(16, 24), (8, 8), (32, 16)]
        sheets = [make_frames(i, counts[i], *size) for i, size in enumerate(sizes)]
        rng = random.Random(sum(counts))
        xs = [-300, -33, -16, -9, -8, -1, 0, 1, 100, 224, 232, 233, 240, 248, 249, 255, 256, 999]
        ys = [-300, -23, -8, -7, 0, 1, 2, 3, 100, 216, 223, 224, 231, 232, 239, 240, 255, 256]
        draws = []
        for _ in range(70):
            sheet = rng.randrange(3)
            frame = rng.randrange(min(counts[sheet] + 1, 256))
            x, y = (rng.choice((rng.choice(edges), rng.randrange(220))) for edges in (xs, ys))
            draws.append((sheet, frame, x, y, rng.random() < 0.5))
        rows = ", ".join(f"(S: {s}; F: {f}; X: {x}; Y: {y}; Flip: {m})" for s, f, x, y, m in draws)
        names = ", ".join(f"'{i}.png#{w}x{h}'" for i, (w, h) in enumerate(sizes))
        source = scene(
            f"Sheets: array of nes_sprites = ({names}); Draws: array of Item = ({rows});",
            update="""if T <= length(Draws) then begin D := Draws[T - 1];
                nes.draw(Sheets[D.S], D.F, D.X, D.Y, D.Flip) end""",
            declarations="D: Item;",
        ).replace(
            "const", "type Item = record S, F: byte; X, Y: integer; Flip: boolean end; const", 1
        )
        files = {f"{i}.png": png(grid(frames, 2)) for i, frames in enumerate(sheets)}
        _, console = self.play(source, files, arguments)
        console.run(1)
        for sheet, frame, *place in draws:
            console.run(1)
            wanted = filled(256, 240, BLACK)
            if frame < counts[sheet]:
                draw(wanted, sheets[sheet][frame], *place)
            self.assert_shows(console, wanted)

    def test_frames_are_clipped_and_flipped(self):
        self.check_random_draws((4, 6, 4))

    def test_unoptimized(self):
        self.check_random_draws((2, 2, 2), ["-O0"])

    def test_several_pages_of_parts(self):
        self.check_random_draws((40, 10, 40))

    def test_over_256_frames(self):
        self.check_random_draws((30, 256, 30))

    def test_a_crowd_takes_turns_as_whole_objects(self):
        source = scene(
            HERO,
            """Own := nes.sprite_create();
            nes.sprite_set_position(Own, 250, 5); nes.sprite_show(Own)""",
            """if T < 60 then N := 40 else if T < 90 then N := 17 else N := 15;
            for I := 1 to N do nes.draw(Hero, 0, I * 4, I * 4, false)""",
            "I, N: byte; Own: sprite;",
        )
        _, console = self.play(source, SOLID)
        for settle, frames, count, least in ((3, 48, 40, 15), (12, 20, 17, 13), (12, 20, 15, 20)):
            console.run(settle)
            seen = Counter()
            for _ in range(frames):
                console.run(1)
                entries = visible(console)
                self.assertEqual(entries.pop(0)[3], 250)
                corners = [x for y, _, _, x in entries.values() if x == y + 1 - 8]
                self.assertEqual(len(entries), 4 * len(corners))
                self.assertGreaterEqual(len(corners), 14)
                seen.update(corners)
            self.assertEqual(len(seen), count)
            self.assertGreaterEqual(min(seen.values()), least)
        self.assert_safe(source, SOLID, 100)

    def test_priority_rotates(self):
        update = "for I := 0 to 7 do nes.draw(Hero, 0, I * 20, 50, false)"
        _, console = self.play(scene(HERO, "", update, "I: byte;"), SOLID)
        console.run(2)
        shown, lefts = Counter(), [20 * i + half for i in range(8) for half in (0, 8)]
        for _ in range(64):
            console.run(1)
            shown.update(x for x in lefts if color_at(console, x, 52) == 0x16)
        self.assertEqual(len(shown), 16)
        self.assertGreaterEqual(min(shown.values()), 20)

    def test_what_keeps_a_set(self):
        update = """case T of
            1: nes.draw(Hero, 0, 10, 50, false);
            2: nes.keep_sprites;
            4: begin nes.draw(Hero, 0, 20, 50, false); nes.fade_out(2) end;
            5: begin nes.fade_in(2); nes.draw(Hero, 0, 30, 50, false) end;
            6: begin nes.print(1, 1, 'A'); nes.vram_flush; nes.draw(Hero, 0, 40, 50, false) end;
            7: nes.draw(Hero, 1, 50, 50, false)
            end"""
        _, console = self.play(scene(HERO, "", update), SOLID)
        console.run(1)
        lefts = []
        for _ in range(13):
            console.run(1)
            lefts.append(min((entry[3] for entry in visible(console).values()), default=None))
        self.assertEqual(lefts, [10, 10, None, 20, 20, 20, 20, 20, 30, 30, 40, None, None])

    def test_attributes_choose_another_sub_palette(self):
        colors = [BLACK, *SUB_PALETTES[0], BLACK, *SUB_PALETTES[1]]
        files = {"hero.png": indexed_png(filled(16, 16, 2), colors)}
        update = "nes.draw(Hero, 0, 0, 8, false); nes.draw(Hero, 0, 16, 8, true, 1)"
        _, console = self.play(scene(HERO, "", update), files)
        console.run(3)
        self.assertEqual([color_at(console, x, 8) for x in (0, 16, 32)], [0x11, 0x16, BLACK])


class Sheets(GameTest):
    TWO = scene(
        "A: nes_sprites = 'a.png#8x8'; B: nes_sprites = 'b.png#8x8';",
        update="nes.draw(A, 0, 0, 8, false); nes.draw(B, 0, 8, 8, false)",
    )

    def test_indexed_and_free_sheets_share_the_palette(self):
        keyed = paste(filled(8, 8, 0x24), filled(4, 4, 0x2A), 4, 4)
        files = {"a.png": indexed_png(filled(8, 8, 7), [BLACK] * 7 + [0x27]), "b.png": png(keyed)}
        _, console = self.play(self.TWO, files)
        console.run(3)
        self.assertEqual(console.state().palette[16 + 7], 0x27)
        wanted = paste(filled(256, 240, BLACK), filled(8, 8, 0x27), 0, 8)
        self.assert_shows(console, paste(wanted, filled(4, 4, 0x2A), 12, 12))

    def test_sheets_and_numbered_sprites_stay_in_every_bank(self):
        frame, pictures = make_frames(1, 1)[0], [screen(seed, 150) for seed in range(2)]
        files = {"hero.png": png(frame), "0.png": png(pictures[0]), "1.png": png(pictures[1])}
        files["t.chr"] = bytes(16 * 65) + b"\xff" * 16 + bytes(8192 - 16 * 66)
        source = scene(
            f"{HERO} Screens: array of nes_background = ('0.png', '1.png'); Own: sprite = 40;",
            """nes.sprite_set_tile(Own, 65); nes.sprite_set_position(Own, 200, 99);
            nes.sprite_show(Own)""",
            """if (T = 1) or (T = 9) then nes.show(Screens[T div 9]);
            nes.draw(Hero, 0, 9, 9, false)""",
        )
        built, console = self.play(source, files, ["--chr", "t.chr"])
        self.assertEqual((built.rom[5], built.rom[6]), (2, 0x31))
        for picture in pictures:
            console.run(12)
            own = filled(8, 8, console.state().palette[16 + 3])
            self.assert_shows(console, paste(draw(picture, frame, 9, 9, False), own, 200, 100))

    def test_errors(self):
        a, b = (indexed_png(filled(8, 8, 1), [BLACK, color]) for color in (0x16, 0x21))
        self.assert_refused(self.TWO, {"a.png": a, "b.png": b}, "E6104", "a.png", "b.png")
        four = png(grid([noise(random.Random(1), (None, *sub)) for sub in SUB_PALETTES], 4))
        white = png(noise(random.Random(1), (None, 0x30)))
        self.assert_refused(self.TWO, {"a.png": four, "b.png": white}, "E6104", "a.png", "b.png")
        many = [png(noise(random.Random(i), (None, 0x16), 128, 72)) for i in range(2)]
        self.assert_refused(
            self.TWO, dict(zip(("a.png", "b.png"), many, strict=True)), "E6105", "144"
        )
        for part, code in (("#12x8", "E6102"), ("#8", "E6102"), ("#48x8", "E6102"), ("", "E6103")):
            self.assert_asset_refused("nes_sprites", f"a.png{part}", {"a.png": many[0]}, code)

    def test_draw_needs_scenes(self):
        body = f"{projects.START} nes.draw(Hero, 0, 0, 0, false)"
        (error,) = projects.try_build(projects.program(body, f"const {HERO}"), files=SOLID).errors()
        self.assertIn("nes.run_scene", error["message"])


if __name__ == "__main__":
    unittest.main()

"""Scrolling levels: every frame's picture on Nestopia against the level's own image."""

import random
import unittest

import games
import studio
from games import projects

KINDS, BAR = 12, 32
LEVEL = "World: nes_level = 'world.tmx';"


class World:
    """A level of noisy metatiles in all four sub-palettes, with collision 1 on the odd ones."""

    def __init__(self, seed, width, height=15, distinct_columns=None):
        rng = random.Random(seed)
        self.tiles = [
            studio.noise(rng, (studio.BLACK, studio.BLACK, *studio.SUB_PALETTES[n % 4]), 16, 16)
            for n in range(KINDS)
        ]
        kinds = [rng.choices(range(KINDS), k=height) for _ in range(distinct_columns or width)]
        kinds[0][:KINDS] = range(KINDS)
        self.columns = [list(kinds[x % len(kinds)]) for x in range(width)]
        self.width = 16 * width
        solid = '<properties><property name="solid" type="bool" value="true"/></properties>'
        inside = "".join(f'<tile id="{n}">{solid}</tile>' for n in range(1, KINDS, 2))
        cells = [column[y] + 1 for y in range(height) for column in self.columns]
        body = studio.tmx_tileset(inside=inside) + studio.tmx_layer(cells)
        self.files = {
            "world.tmx": studio.tmx(width, height, body),
            "tiles.png": studio.png(studio.grid(self.tiles, KINDS)),
        }
        self.lines = None

    def window(self, camera, top=0):
        """The screen's RGB from line `top` down."""
        if not self.lines:
            colors = games.nestopia_colors()
            self.lines = [[b"".join(map(colors.get, row)) for row in tile] for tile in self.tiles]
        seen = [self.columns[(camera // 16 + i) % len(self.columns)] for i in range(17)]
        left = 3 * (camera % 16)
        return b"".join(
            b"".join(self.lines[column[y // 16]][y % 16] for column in seen)[left : left + 768]
            for y in range(top, 240)
        )


def path(rng, count, start=0):
    """Runs at any speed up to 16 pixels a frame, reversing at random."""
    positions = [start]
    while len(positions) < count:
        speed = rng.choice([16, 16, -16, rng.randint(-16, 16), rng.randint(0, 16)])
        for _ in range(rng.choice([1, 1, 2, 9, 25])):
            positions.append(positions[-1] + speed)
    return positions[1:count]


def table(name, kind, values):
    return f"{name}: array[1..{len(values)}] of {kind} = ({', '.join(map(str, values))});"


def plain(constants, init, update, declarations=""):
    """The same as `games.scene`, without scenes."""
    return projects.program(
        f"nes.set_background_color($0F); {init}; nes.on_update(Step); nes.run",
        f"""const {constants} var T: word = 0; {declarations}
        procedure Step; begin inc(T); {update} end;""",
    )


class Scrolling(games.GameTest):
    def follow(self, seed, *, make, width=64, loops=False, bar=False, changes=False, lags=False):
        rng = random.Random(seed)
        world = World(seed, width, distinct_columns=rng.choice([None, 23]))
        steps = path(rng, 110)
        cameras = [x % world.width if loops else max(0, min(x, world.width - 256)) for x in steps]
        edits = [
            (camera + rng.randint(-60, 315), rng.randrange(240), rng.randrange(KINDS))
            for camera in cameras
        ]
        constants = LEVEL + table("Path", "integer", steps)
        update = "nes.set_camera(Path[T]); nes.sprite_set_x(5, lo(T));"
        if changes:
            for index, (name, kind) in enumerate(
                (("Xs", "integer"), ("Ys", "byte"), ("Ms", "byte"))
            ):
                constants += table(name, kind, [edit[index] for edit in edits])
            update += "nes.set_metatile(Xs[T], Ys[T], Ms[T]);"
        if bar:
            update += "nes.set_tile(1, 1, lo(T));"
        if lags:
            update += "if T mod 5 = 0 then for Spin := 1 to 3000 do Sink := lo(Spin);"
        # The bar then holds the level's own noise, in which any slip would show.
        init = "nes.load_level(World);" + "nes.status_bar(true);" * bar
        source = make(
            constants,
            init + "nes.loop_level(true)" * loops,
            f"if T > {len(steps)} then T := {len(steps)} else begin {update} end",
            "var Spin: word; Sink: byte absolute $4011;",
        )
        self.assert_safe(source, world.files, 150)
        _, console = self.play(source, world.files)
        top = BAR if bar else 0
        wanted, step, held, bars = world.window(0, top), 0, 0, set()
        while step < len(steps):
            console.run()
            shown = console.pixels()
            bars.add(shown[: 768 * top][: 768 * 8] + shown[768 * 16 : 768 * top])
            x, y, metatile = edits[step]
            if not held and changes and (loops or 0 <= x < world.width):
                world.columns[x % world.width // 16][y // 16] = metatile
            if not held:
                coming = world.window(cameras[step], top)
            if shown[768 * top :] == coming:
                wanted, step, held = coming, step + 1, 0
            else:
                held += 1
                self.assertTrue(shown[768 * top :] == wanted, f"a wrong picture at step {step}")
                # Equal pictures in a row let the steps here run ahead of a lagging game's.
                self.assertLess(held, 30 if lags else 4 if step == 0 else 1, f"{step} is late")
        self.assertEqual(len(bars), 1, "the status bar moved")
        if bar:
            console.run(60)
            self.assertEqual(console.state().nametables[33], len(steps))

    def test_a_clamped_level(self):
        self.follow(1, make=plain)
        self.follow(2, make=games.scene, width=300, lags=True)

    def test_an_endless_level_of_any_width(self):
        self.follow(3, make=plain, width=16, loops=True, changes=True)
        self.follow(4, make=games.scene, width=37, loops=True, changes=True, lags=True)

    def test_a_status_bar_holds_still_even_in_lag_frames(self):
        self.follow(5, make=plain, bar=True, changes=True)
        self.follow(6, make=games.scene, loops=True, bar=True, lags=True)

    def settles_on(self, world, source, camera, frames=40):
        self.assert_safe(source, world.files, frames)
        built, console = self.play(source, world.files)
        console.run(frames)
        self.assertTrue(console.pixels() == world.window(camera))
        return built, console

    def test_a_jump_redraws_and_calls_may_outrun_the_frames(self):
        world = World(7, 100)
        for make in (plain, games.scene):
            update = """if T = 2 then nes.set_camera(701);
                if T = 4 then for X := 0 to 9 do nes.set_camera(701 + X * 15)"""
            source = make(LEVEL, "nes.load_level(World)", update, "var X: word;")
            self.settles_on(world, source, 836)

    def test_many_changes_at_once_all_show_and_the_shadow_follows(self):
        world = World(8, 40)
        update = """if T = 2 then for N := 0 to 199 do begin
                if nes.level_full then inc(Refused);
                X := N mod 20 * 16; Y := N div 20 * 16;
                nes.set_metatile(X, Y, (nes.level_metatile(X, Y) + 1) mod 12) end;
            Tile := nes.get_tile(2, 2)"""
        declarations = "var N, Y, Tile: byte; X: word; Refused: byte = 0;"
        for n in range(129):
            world.columns[n % 20][n // 20] = (world.columns[n % 20][n // 20] + 1) % KINDS
        source = games.scene(LEVEL, "nes.load_level(World)", update, declarations)
        built, console = self.settles_on(world, source, 0)
        self.assertEqual(built.read(console.ram(), "Refused"), bytes([200 - 129]))
        self.assertEqual(built.read(console.ram(), "Tile")[0], console.state().nametables[66])

    def test_text_counts_from_the_left_tile_until_a_redraw(self):
        world = World(9, 64)
        update = """if T < 30 then nes.set_camera(T * 8 + 8);
            if T = 32 then nes.print(0, 9, 'ABCD'); if T = 40 then nes.redraw_level"""
        source = games.scene(LEVEL, "nes.load_level(World)", update)
        _, console = self.play(source, world.files)
        console.run(36)
        tables = console.state().nametables
        self.assertEqual(tables[9 * 32 + 30 :][:2] + tables[1024 + 9 * 32 :][:2], b"ABCD")
        self.settles_on(world, source, 240, frames=62)

    def test_a_load_clears_the_bar_once_and_show_unloads_the_level(self):
        world = World(13, 40)
        picture = studio.filled(256, 240, 0x16)
        constants = LEVEL + "Cover: nes_background = 'cover.png';"
        init = "nes.show(Cover); nes.status_bar(true); nes.load_level(World)"
        update = """if T = 1 then nes.print(1, 1, 'LIVES'); if T = 3 then nes.load_level(World);
            if T = 5 then nes.set_camera(9); if T = 20 then nes.show(Cover)"""
        source = games.scene(constants, init, update)
        files = {**world.files, "cover.png": studio.png(picture)}
        self.assert_safe(source, files, 40)
        _, console = self.play(source, files)
        console.run(18)
        self.assertEqual(console.state().nametables[33:38], b"LIVES")
        self.assertEqual(console.pixels()[:768], bytes(games.nestopia_colors()[studio.BLACK]) * 256)
        self.assertTrue(console.pixels()[768 * BAR :] == world.window(9, BAR))
        console.run(20)
        self.assert_shows(console, picture)

    def test_queries_take_words_and_integers_in_each_level(self):
        first, second = World(10, 20), World(11, 30, height=16)
        files = {**first.files, "other.tmx": second.files["world.tmx"]}
        places = [(0, 0), (17, 33), (479, 255), (-1, 0), (480, 0), (0, -1), (0, 256), (335, 100)]
        asks = "".join(
            f"Seen[{2 * i}] := nes.level_metatile({x}, {y}); W := word({x + 128});"
            f"Seen[{2 * i + 1}] := nes.level_collision(W - 128, {y});"
            for i, (x, y) in enumerate(places)
        )
        init = f"""nes.load_level(World); nes.set_camera(9999); Edge := nes.camera_x;
            nes.load_level(Other); Width := nes.level_width; {asks}
            nes.loop_level(true); Seen[16] := nes.level_metatile(-1, 0);
            nes.set_camera(-20); Wrapped := nes.camera_x"""
        declarations = "var Seen: array[0..16] of byte; W: word; Edge, Width, Wrapped: integer;"
        source = games.scene(LEVEL + "Other: nes_level = 'other.tmx';", init, "", declarations)
        built, console = self.play(source, files)
        cells = [
            second.columns[x // 16][y // 16] if 0 <= x < 480 and 0 <= y < 256 else 0
            for x, y in places
        ]
        wanted = [value for cell in cells for value in (cell, cell % 2)] + [second.columns[-1][0]]
        self.assertEqual(list(built.read(console.ram(), "Seen")), wanted)
        for name, value in (("Edge", 64), ("Width", 480), ("Wrapped", 460)):
            self.assertEqual(int.from_bytes(built.read(console.ram(), name), "little"), value)

    def test_what_cannot_go_with_a_level_is_refused(self):
        files, load = World(12, 16).files, "nes.load_level(World);"
        flag = ["--mirroring", "Horizontal"]
        self.assert_refused(games.scene(LEVEL, load), files, "E6010", "mirroring", arguments=flag)
        for use in ("nes.sprite_show(0)", "nes.set_sprite_zero(1, 2, 3, 0)"):
            source = games.scene(LEVEL, f"{load} nes.status_bar(true); {use}")
            self.assert_refused(source, files, "E3090", "sprite 0")


if __name__ == "__main__":
    unittest.main()

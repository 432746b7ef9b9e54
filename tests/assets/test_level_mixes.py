"""Scrolling levels beside the rest of the runtime, and at the ends of their range."""

import random
import unittest

import games
import studio
from games import projects
from test_scrolling import BAR, LEVEL, World, plain, table

LOAD = "nes.load_level(World);"
ROW = "ABCDEFGHIJKLMNOPQRSTUVWXYZ012345"
HERO = "Hero: nes_sprites = 'hero.png#16x16';"


class LevelMixes(games.GameTest):
    def assert_views(self, console, world, camera, top=0):
        self.assertTrue(console.pixels()[768 * top :] == world.window(camera, top), camera)

    def after(self, frames, source, files, arguments=()):
        self.assert_safe(source, files, frames, arguments)
        built, console = self.play(source, files, arguments)
        console.run(frames)
        return built, console

    def test_a_whole_row_of_text_fits_beside_a_usual_game(self):
        world = World(20, 64)
        files = {**world.files, "hero.png": studio.png(studio.filled(16, 16, 0x16))}
        update = f"""if T > 12 then exit;
            nes.set_camera(T * 16); nes.draw(Hero, 0, 50, 8, false); nes.print(0, 1, '{ROW}');
            nes.set_metatile(T * 16, 96, 3); nes.set_metatile(T * 16, 112, 4);
            if T = 9 then begin nes.fade_out(2); nes.fade_in(2) end"""
        for column in world.columns[1:13]:
            column[6:8] = 3, 4
        source = games.scene(LEVEL + HERO, "nes.status_bar(true);" + LOAD, update)
        for level in ("-O0", "-O1"):
            _, console = self.after(20, source, files, [level])
            self.assertEqual(console.state().nametables[32:64], ROW.encode())
            self.assert_views(console, world, 192, BAR)

    def test_text_over_the_marker_does_not_break_the_split(self):
        world = World(21, 64)
        update = f"if T < 5 then nes.print(0, 3, '{ROW}'); Tile := nes.get_tile(31, 3)"
        init = LOAD + "nes.status_bar(true); nes.vram_fill($2040, 32, 64); nes.set_camera(301)"
        for make in (plain, games.scene):
            built, console = self.after(
                8, make(LEVEL, init, update, "var Tile: byte;"), world.files
            )
            self.assert_views(console, world, 301, BAR)
            self.assertEqual(built.read(console.ram(), "Tile")[0], console.state().nametables[127])

    def test_the_bar_comes_and_goes_while_running(self):
        world = World(22, 64)
        update = """if T < 10 then nes.set_camera(200 + T * 11);
            if T = 3 then nes.status_bar(true); if T = 12 then nes.status_bar(false)"""
        for make in (plain, games.scene):
            source = make(LEVEL, LOAD + "nes.set_camera(200)", update)
            _, console = self.after(11, source, world.files)
            self.assert_views(console, world, 299, BAR)
            console.run(20)
            self.assert_views(console, world, 299)

    def test_a_jump_shows_nothing_early_while_it_waits_for_transfers(self):
        world = World(23, 100)
        update = """if T = 2 then begin nes.redraw_level;
            for N := 1 to 12 do nes.vram_fill($2700, 0, 64); nes.set_camera(900) end"""
        source = games.scene(LEVEL, LOAD, update, "var N: byte;")
        _, console = self.play(source, world.files)
        for frame in range(24):
            console.run()
            shown = console.pixels()
            is_blank = shown == shown[:3] * (256 * 240)
            self.assertTrue(is_blank or shown in (world.window(0), world.window(900)), frame)
        self.assert_views(console, world, 900)

    def test_a_load_ends_a_redraw_so_that_later_text_stays(self):
        update = f"if T = 2 then begin nes.redraw_level; {LOAD} nes.print(20, 9, 'STAGE') end"
        _, console = self.after(40, games.scene(LEVEL, LOAD, update), World(24, 20).files)
        self.assertEqual(console.state().nametables[9 * 32 + 20 :][:5], b"STAGE")

    def test_text_follows_any_camera(self):
        cameras = random.Random(25).sample(range(768), 9) + [7, 8, 255, 256, 504]
        update = f"""if T > {len(cameras)} then exit; nes.set_camera(Path[T]);
            nes.print(0, lo(T), '{ROW}'); nes.vram_flush; Done := lo(T); nes.wait_frame"""
        constants = LEVEL + table("Path", "integer", cameras)
        source = games.scene(constants, LOAD, update, "var Done: byte = 0;")
        built, console = self.play(source, World(25, 64).files)
        seen = {}
        for _ in range(12 * len(cameras)):
            console.run()
            row, tables = built.read(console.ram(), "Done")[0], console.state().nametables
            ring = tables[32 * row :][:32] + tables[1024 + 32 * row :][:32]
            seen.setdefault(row, (ring * 2).find(ROW.encode()))
        self.assertEqual(list(seen.values())[1:], [camera // 8 % 64 for camera in cameras])

    def test_the_widest_levels_to_their_end_and_far_round(self):
        for width in (1024, 1001):
            world = World(26, width, height=16, distinct_columns=301)
            end = world.width - 256
            update = f"""if T < 8 then nes.set_camera({end - 36} + T * 8);
                if T = 3 then nes.set_metatile({world.width - 1}, 0, 5);
                if T = 20 then begin nes.loop_level(true); nes.set_camera({end + 32700}) end"""
            world.columns[-1][0] = 5
            _, console = self.after(20, games.scene(LEVEL, LOAD, update), world.files)
            self.assert_views(console, world, end)
            console.run(20)
            self.assert_views(console, world, (end + 32700) % world.width)

    def test_a_small_level_is_padded_and_holds_the_camera(self):
        world = World(27, 5, height=12)
        source = games.scene(LEVEL, LOAD, "nes.set_camera(T * 9)")
        _, console = self.after(5, source, world.files)
        cells = [world.tiles[column[y]] for y in range(12) for column in world.columns]
        picture = studio.paste(studio.filled(256, 240, studio.BLACK), studio.grid(cells, 5), 0, 0)
        self.assert_shows(console, picture)

    def test_scroll_gives_only_y(self):
        world = World(28, 64)
        source = games.scene(LEVEL, LOAD, "nes.set_camera(min(T * 9, 45)); nes.set_scroll(77, 16)")
        _, console = self.after(8, source, world.files)
        self.assertTrue(console.pixels()[: 768 * 224] == world.window(45, 16))

    def test_the_bar_outlasts_a_change_of_bank(self):
        worlds, files, constants = [World(30 + n, 20) for n in range(6)], {}, ""
        for n, world in enumerate(worlds):
            files.update({f"{n}/{name}": content for name, content in world.files.items()})
            constants += f"L{n}: nes_level = '{n}/world.tmx';"
        update = "".join(f"if T = {n} then nes.load_level(L{n});" for n in range(1, 6))
        init = "nes.status_bar(true); nes.load_level(L0); nes.print(1, 1, 'LIVES')"
        source = games.scene(constants, init, update + "if T > 5 then nes.set_camera(13)")
        built, console = self.play(source, files)
        self.assertGreater(built.rom[5], 1)
        bar = console.pixels()[: 768 * BAR]
        console.run(60)
        self.assert_views(console, worlds[5], 13, BAR)
        self.assertTrue(console.pixels()[: 768 * (BAR - 2)] == bar[: 768 * (BAR - 2)])

    def test_level_calls_do_nothing_without_a_level(self):
        update = """nes.status_bar(true); nes.loop_level(true); nes.set_camera(T * 40);
            nes.set_metatile(1, 1, 1); nes.redraw_level; nes.print(1, 1, 'A');
            Seen := nes.level_metatile(1, 1) + nes.level_collision(-1, 1) + nes.empty_metatile +
                lo(nes.camera_x + nes.level_width) + ord(nes.level_full)"""
        built, console = self.after(4, games.scene("", "", update, "var Seen: byte = 9;"), {})
        self.assertEqual(built.read(console.ram(), "Seen"), b"\0")
        self.assertEqual(console.state().nametables[33], ord("A"))

    def test_level_calls_survive_an_nmi_at_any_instruction(self):
        update = """nes.set_camera(T * 16); nes.set_metatile(T * 16 + 250, 100, lo(T));
            nes.status_bar(T = 1); nes.print(10, 10, 'ABCD');
            if T = 2 then nes.redraw_level; if T = 3 then nes.load_level(World)"""
        result = projects.replay(plain(LEVEL, LOAD, update), 8, ["--races"], World(29, 40).files)
        self.assertTrue(result["ok"], result.get("failures"))
        for name in ("set_camera", "set_metatile", "status_bar", "redraw_level", "load_level"):
            self.assertIn(f"nes.{name}", result["raced"])


if __name__ == "__main__":
    unittest.main()

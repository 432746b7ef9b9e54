"""An NMI at any instruction of any builtin that shares state with it is harmless."""

import json
import shutil
import tempfile
import unittest
from pathlib import Path

from assets import studio
from client import CONFORMANCE, HERE, client

ASSETS = CONFORMANCE / "assets"


class Races(unittest.TestCase):
    def race(self, program, frames, builtins, *options):
        path = HERE / "programs" / program
        done = client("replay", path, "--races", "--json", "--frames", frames, *options)
        self.assertTrue(done.stdout, done.stderr)
        result = json.loads(done.stdout)
        self.assertEqual(result["failures"], [])
        self.assertEqual(result["checks"]["races"], 0)
        self.assertEqual(sum(result["raced"].values()), result["race_points"])
        self.assertEqual({f"nes.{name}" for name in builtins.split()} - set(result["raced"]), set())
        return result

    def test_tile_queue(self):
        builtins = """set_tile set_attribute get_tile clear_background_updates wait_frame
            background_updates_overflowed clear_background_update_overflow"""
        self.race("tile_queue.nsp", 7 * 6 * 2 * 3 * 2, builtins)

    def test_transfers(self):
        builtins = """vram_copy vram_copy_column vram_fill print print_number vram_pending vram_fits
            vram_dropped clear_vram_dropped vram_clear vram_flush screen_off screen_on"""
        self.race("transfers.nsp", 120, builtins)

    def test_palettes_scroll_and_sprites(self):
        builtins = """set_background_color set_background_palette set_sprite_palette set_scroll
            set_background_palette_color set_sprite_palette_color set_sprite_zero sprite_show
            sprite_hide sprite_set_x sprite_set_y sprite_set_position sprite_set_tile
            sprite_set_attributes sprite_set_palette sprite_set_behind_background
            sprite_set_flip_horizontal sprite_set_flip_vertical metasprite_show metasprite_hide
            metasprite_set_position metasprite_set_flip_horizontal metasprite_set_flip_vertical
            metasprite_set_frame metasprite_set_animation metasprite_restart_animation
            frame_count fade_out fade_in"""
        options = ["--chr", ASSETS / "tiles.chr", "--metasprite", ASSETS / "robot.json"]
        result = self.race("picture.nsp", 36, builtins, *options)
        self.assertIn("runtime_end_frame", result["raced"])

    def test_loading(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copy(HERE / "programs" / "loading.nsp", folder)
        shutil.copy(ASSETS / "room.nam", folder)
        shutil.copy(ASSETS / "tiles.chr", folder / "room.chr")
        result = self.race(folder / "loading.nsp", 20, "show load_tileset")
        self.assertEqual((result["cancelled"], result["uploaded"]), (6, 2))

    def test_reloading_a_level_under_a_status_bar(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "tiles.png").write_bytes(studio.png(studio.filled(16, 16, 0x16)))
        (folder / "a.tmx").write_text(
            studio.tmx(1, 1, studio.tmx_tileset() + studio.tmx_layer([1]))
        )
        (folder / "main.nsp").write_text("""program P;
            const World: nes_level = 'a.tmx'; Play: nes_scene = (Init: Load; Update: Load);
            var X: byte;
            procedure Load;
            begin nes.status_bar(true); nes.load_level(World); X := nes.buttons(1) end;
            begin nes.run_scene(Play) end.""")
        self.race(folder / "main.nsp", 6, "load_level buttons")

    def test_scenes(self):
        builtins = "set_tile print_number frame_count lag_frames wait_frame screen_off screen_on"
        result = self.race("scenes.nsp", 30, builtins)
        self.assertGreater(result["lag_frames"], 0)

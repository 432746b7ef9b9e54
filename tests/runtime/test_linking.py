"""A program pays only for the calls that it reaches."""

import unittest

from projects import START, build, program

TILE = "nes.set_tile(N, N, N);"
ATTRIBUTE = "nes.set_attribute(N, N, N);"
READ = "N := nes.get_tile(N, N);"
OVERFLOW = "B := nes.background_updates_overflowed(); nes.clear_background_update_overflow();"
CANCEL = "nes.clear_background_updates();"
VARIABLES = "var N: byte absolute $4016; B: boolean absolute $4017;"


def ram(calls):
    return build(program(START + calls, VARIABLES)).result["usage"]["ram"]["used"]


class Linking(unittest.TestCase):
    def test_the_background_queue_keeps_to_its_ram(self):
        empty = ram("")
        for calls, most in (
            (OVERFLOW, 1),
            (ATTRIBUTE, 24),
            (ATTRIBUTE + OVERFLOW, 24),
            (TILE, 26),
            (TILE + ATTRIBUTE + OVERFLOW, 26),
            (READ, 968),
            (TILE + ATTRIBUTE + OVERFLOW + READ, 986),
        ):
            with self.subTest(calls):
                self.assertLessEqual(ram(calls) - empty, most)
                self.assertGreater(ram(calls), empty)

    def test_cancelling_adds_one_byte(self):
        for calls in (TILE, ATTRIBUTE, TILE + READ):
            self.assertEqual(ram(calls + CANCEL), ram(calls) + 1)

    def test_cancelling_alone_links_no_flag(self):
        built = build(program(START + CANCEL))
        self.assertTrue(built.symbol("runtime_background_queue_ready"))
        self.assertTrue(built.symbol("runtime_background_queue_cancel_lock"))
        self.assertFalse(built.symbol("runtime_background_queue_overflow"))

    def test_unreached_calls_change_nothing(self):
        unreached = f"""procedure Unreached; begin {TILE} {READ} {CANCEL}
            nes.print(0, 0, 'A'); nes.vram_fill($2000, 0, 255); nes.sprite_show(0); nes.fade_in(1);
            nes.screen_off; nes.set_scroll(1, 2); N := nes.random_byte() + nes.buttons(1) end;"""
        plain = build(program(START, VARIABLES))
        self.assertEqual(build(program(START, VARIABLES + unreached)).rom, plain.rom)

    def test_the_shadows_have_their_sizes(self):
        built = build(program(f"{START} {READ} nes.sprite_show(0); {START[:30]}", VARIABLES))
        self.assertEqual(built.symbol("runtime_background_shadow")["size"], 960)
        self.assertEqual(built.symbol("runtime_palette_shadow")["size"], 32)
        oam = built.symbol("runtime_oam_shadow")
        self.assertEqual((oam["size"], oam["address"] % 256), (256, 0))

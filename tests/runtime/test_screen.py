"""Fades, screen switches and the first picture, on Nestopia."""

import unittest

from projects import START, build, program
from tools.nestopia import Console

BLACK = 0x0F


def states(source, frames):
    """What each frame ends with, from frame 0."""
    seen = []
    with Console(build(source).rom) as console:
        console.boot()
        for _ in range(frames):
            seen.append(console.state())
            console.run()
    return seen


class Screen(unittest.TestCase):
    def test_reset_leaves_nothing_of_power_on(self):
        (state,) = states(program(START), 1)
        self.assertEqual(state.nametables, bytes(4096))
        self.assertEqual(set(state.palette), {BLACK})
        self.assertEqual(set(state.oam[::4]), {0xFF})
        self.assertEqual((state.ppuctrl, state.ppumask, state.scroll), (0x80, 0x1E, (0, 0)))

    def test_a_fade_has_even_steps_and_keeps_new_colours_dark(self):
        body = f"""{START} nes.set_background_palette(0, $30, $21, $1D, $16); nes.fade_out(8);
            nes.set_background_palette_color(0, 1, $2A); nes.wait_frame; nes.fade_in(2)"""
        colours = [state.palette[:4].hex() for state in states(program(body), 13)]
        steps = ["30211d16", "20110f06", "10010f0f", "000f0f0f", "0f0f0f0f"]
        self.assertEqual(colours[1:10], [steps[frame // 2] for frame in range(1, 10)])
        self.assertEqual(colours[10:], ["100a0f0f", "302a1d16", "302a1d16"])

    def test_only_transfers_go_on_while_the_screen_is_off(self):
        body = f"""{START} nes.vram_fill($2000, 1, 4); nes.screen_off; nes.vram_fill($2001, 2, 1);
            nes.set_tile(2, 0, 3); nes.set_scroll(5, 6); nes.set_background_color($21);
            nes.sprite_show(0); nes.wait_frame; nes.screen_on"""
        *_, off, on = states(program(body), 5)
        self.assertEqual((off.ppumask, on.ppumask), (0, 0x1E))
        self.assertEqual((off.nametables[:4], on.nametables[:4]), (b"\1\2\1\1", b"\1\2\3\1"))
        self.assertEqual((off.palette[0], on.palette[0]), (BLACK, 0x21))
        self.assertEqual((off.oam[0], on.oam[0], on.scroll), (0xFF, 0, (5, 6)))

    def test_the_first_scene_appears_whole(self):
        scene = """const Only: nes_scene = (Init: Start; Update: Step);
            procedure Start; begin nes.print(0, 0, 'Hi'); nes.set_scroll(3, 4); nes.sprite_show(1);
                nes.set_background_palette_color(1, 3, $16) end;
            procedure Step; begin end;"""
        (state,) = states(program("nes.run_scene(Only)", scene), 1)
        self.assertEqual((state.nametables[:2], state.scroll, state.oam[4]), (b"HI", (3, 4), 0))
        self.assertEqual(state.palette[:16].hex(), "0f0f0f30" + "0f0f0f16" + "0f0f0f30" * 2)

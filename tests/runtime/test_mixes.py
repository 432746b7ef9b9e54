"""Random mixes of features pass every check of the replay, with an NMI at every instruction."""

import os
import random
import unittest

from projects import (
    START,
    metasprite_asset,
    metasprite_frame,
    metasprite_part,
    program,
    replay,
    with_metasprites,
)

MIXES = int(os.environ.get("NESCD_MIXES", "12"))
COLOR = "nes_color(N and $3F)"
FEATURES = [
    "nes.set_tile(N and 31, 3, N); nes.set_tile(1, 1, N); nes.set_tile(1, 1, N + 1);",
    "nes.set_attribute(N and 7, 7, N); nes.set_attribute(0, 0, N);",
    "if N mod 4 = 1 then nes.clear_background_updates();",
    "if nes.background_updates_overflowed() then nes.clear_background_update_overflow();",
    "Data[0] := nes.get_tile(1, 1);",
    f"nes.set_background_palette(1, {COLOR}, 1, {COLOR}, 3);",
    f"nes.set_sprite_palette_color(2, 1, {COLOR});",
    f"Paint({COLOR});",
    "nes.set_scroll(N, N shr 1);",
    "nes.sprite_set_position(0, N, N); nes.sprite_show(0); nes.sprite_set_palette(0, N and 3);",
    "nes.set_sprite_zero(N, 9, N, 1); nes.sprite_set_tile(0, 5);",
    "nes.metasprite_set_position(M, N, 50); nes.metasprite_show(M);",
    "nes.metasprite_set_animation(M, gem.spin); nes.metasprite_set_flip_vertical(M, N mod 2 = 0);",
    "Data[1] := N; nes.vram_copy($23B0 + N, Data, N * 7 mod 64);",
    "nes.vram_copy($2100, Pattern, 50);",
    "nes.vram_copy_column($2000 + N, Data, 20);",
    "nes.vram_fill($27F0, N, 60); nes.vram_fill($2040, N + 1, N);",
    "nes.print(N and 31, 5, 'Text'); nes.print_number(28, 6, nes.frame_count(), 5);",
    "if N mod 4 = 2 then nes.vram_clear;",
    "if N = 3 then nes.vram_flush;",
    "if N = 4 then nes.screen_off; if N = 6 then nes.screen_on;",
    "if N = 2 then nes.fade_out(2); if N = 7 then nes.fade_in(1);",
]
IN_CALLBACK = [
    "nes.set_scroll(Ticks, 7);",
    "nes.set_background_palette(1, 2, nes_color(Ticks and $3F), 4, 5);",
    "nes.set_sprite_palette_color(2, 1, 9); nes.set_sprite_palette(0, 1, 2, 3, 4);",
    "Paint(nes_color(Ticks and $3F));",
    "if nes.background_updates_overflowed() then nes.set_scroll(1, 1);",
    "for I := 0 to 3 do inc(Sum, Pattern[I]);",
    "if nes.frame_count() > nes.lag_frames() then inc(Sum);",
]
GEM = metasprite_asset(
    "gem",
    [
        {
            "name": "spin",
            "frames": [metasprite_frame([metasprite_part(0, 0, 1)] * n) for n in (2, 1)],
        }
    ],
)


def mix(update, callback, has_scenes):
    declarations = f"""
const Only: nes_scene = (Update: Step);
  Pattern: array[0..49] of byte = ({", ".join(str(i * i % 7) for i in range(50))});
var N: byte = 0; Ticks: byte = 0; Sum: word = 0; Data: array[0..63] of byte; M: metasprite;
procedure Paint(C: nes_color);
begin nes.set_sprite_palette(2, C, C, 7, C); nes.set_scroll(byte(C), 1) end;
procedure Step; begin inc(N); {" ".join(update)} end;
procedure Blank; var I: byte; begin inc(Ticks); {" ".join(callback)} end;"""
    body = "nes.import_metasprite(gem); M := nes.metasprite_create(gem.spin_0);"
    body += "nes.on_vblank(Blank);" * bool(callback)
    body += "nes.run_scene(Only)" if has_scenes else f"nes.on_update(Step); {START}"
    return program(body, declarations)


class Mixes(unittest.TestCase):
    def passing(self, source, *arguments):
        given, files = with_metasprites(GEM)
        result = replay(source, 12, [*given, *arguments], files)
        self.assertTrue(result["ok"], f"{result}\n{source}")
        return result

    def test_everything_at_once(self):
        for has_scenes in (False, True):
            result = self.passing(mix(FEATURES, IN_CALLBACK[:5], has_scenes), "--races")
            self.assertGreater(result["race_points"], 1000)

    def test_everything_unoptimized(self):
        self.passing(mix(FEATURES, IN_CALLBACK[:1], has_scenes=False), "-O0")

    def test_random_mixes(self):
        for seed in range(MIXES):
            rng = random.Random(seed)
            update = rng.sample(FEATURES, rng.randint(1, 8))
            callback = rng.sample(IN_CALLBACK, rng.randint(0, 3))
            with self.subTest(seed=seed):
                self.passing(mix(update, callback, rng.random() < 0.3), "--races")

    def test_the_budget_is_tight(self):
        tiles = ["nes.set_tile(1, 1, N);"] * 4
        sprite = "nes.sprite_show(0);"
        for update, callback in (
            ([*tiles, sprite, FEATURES[6]], []),
            ([*tiles, sprite, FEATURES[4], FEATURES[8]], IN_CALLBACK[5:6]),
            ([sprite, "nes.vram_copy($2000, Data, 60);" * 3], []),
            ([sprite, "nes.vram_fill($2000, N, 64);" * 5], []),
        ):
            with self.subTest(update):
                cycles = self.passing(mix(update, callback, has_scenes=False))["vblank_cycles"]
                self.assertGreater(cycles["used"], 0.95 * cycles["limit"])

"""Asset files: each rule's error, and the forms in which people save them."""

import copy
import json
import os
import tempfile
import unittest
from unittest import mock

from projects import (
    BLANK_CHR,
    START,
    build,
    metasprite_asset,
    metasprite_frame,
    metasprite_part,
    program,
    try_build,
    with_metasprites,
)

MARK = "\ufeff"
ASSET = metasprite_asset(
    "gem", [{"name": "spin", "frames": [metasprite_frame([metasprite_part(0, 0, 1)])]}]
)
CREATE = "M := nes.metasprite_create(gem.spin_0);"
USES_GEM = program(
    f"nes.import_metasprite(gem); {CREATE} nes.metasprite_show(M); {START}", "var M: metasprite;"
)
USES_MAP = program(f"B := nes.background_collision(X, 0); {START}", "var B: boolean; X: byte = 0;")
LOADS = program(f"nes.load_background(); {START}")
ROWS = [f"{row * 0x10204081 % 2**32:032b}" for row in range(30)]
ANIMATION = "animations/0/"
FRAME = ANIMATION + "frames/0/"
PART = FRAME + "sprites/0/"


def changed(path, value):
    """ASSET with another value at a path such as "chr/capacity_tiles"; None removes it."""
    asset = node = copy.deepcopy(ASSET)
    *parents, last = [int(key) if key.isdigit() else key for key in path.split("/")]
    for key in parents:
        node = node[key]
    if value is None:
        del node[last]
    else:
        node[last] = value
    return asset


def codes(*arguments):
    return [error["code"] for error in try_build(*arguments).errors()]


def box(x, width):
    return {"x": x, "y": 0, "width": width, "height": 1}


class Metasprites(unittest.TestCase):
    def test_each_rule_has_its_code(self):
        frame, animation = ASSET["animations"][0]["frames"][0], ASSET["animations"][0]
        many = [{"name": f"a{i}", "frames": [frame] * 129} for i in range(2)]
        for path, value, code in (
            ("format", None, "E6014"),
            ("version", 2.5, "E6015"),
            ("name", "9lives", "E6016"),
            ("origin", None, "E6016"),
            ("source/tile_height", 16, "E6016"),
            ("attribute_flags/palette_mask", 7, "E6016"),
            ("chr/capacity_tiles", 512, "E6017"),
            ("chr/final_tile_count", 1, "E6017"),
            ("animations", [], "E6016"),
            ("animations", [animation, animation | {"name": "SPIN"}], "E6016"),
            ("animations", many, "E6018"),
            (ANIMATION + "speed", 1, "E6016"),
            (ANIMATION + "loop", 1, "E6016"),
            (ANIMATION + "default_frame_duration", 0, "E6016"),
            (ANIMATION + "frames", [frame] * 256, "E6016"),
            (FRAME + "duration", 256, "E6016"),
            (FRAME + "sprites", [metasprite_part(0, 0, 0)] * 65, "E6016"),
            (FRAME + "sprites", [metasprite_part(x, 0, 0) for x in (-128, 120)], "E6016"),
            (FRAME + "collision_box", box(0, 1) | {"depth": 1}, "E6016"),
            (FRAME + "collision_box", box(0, 0), "E6016"),
            (FRAME + "collision_box", box(127, 2), "E6016"),
            (PART + "x", 121, "E6016"),
            (PART + "y", True, "E6016"),
            (PART + "vertical_flip", True, "E6016"),
            (PART + "tile", -1, "E6017"),
        ):
            with self.subTest(path=path, code=code):
                self.assertEqual(codes(USES_GEM, *with_metasprites(changed(path, value))), [code])

    def test_an_error_names_the_file_and_the_place(self):
        (error,) = try_build(USES_GEM, *with_metasprites(changed(PART + "x", 121))).errors()
        self.assertIn('`0.json`: animations[0].frames[0].sprites[0]: "x" is 121', error["message"])

    def test_harmless_differences_give_the_same_rom(self):
        arguments, files = with_metasprites(ASSET)
        plain = build(USES_GEM, arguments, files).rom
        for text in (
            MARK + json.dumps(ASSET, indent="\t").replace("\n", "\r\n") + "\r\n\r\n",
            json.dumps(changed("name", "GEM")),
            json.dumps(changed(FRAME + "note", "café"), ensure_ascii=False),
            json.dumps(changed(ANIMATION + "direction", ["any"])),
        ):
            self.assertEqual(build(USES_GEM, arguments, files | {"0.json": text}).rom, plain)

    def test_a_second_program_takes_the_asset_from_the_cache(self):
        assets = with_metasprites(ASSET)
        other = USES_GEM.replace("$0F", "$01")
        cold = build(other, *assets)
        with (
            tempfile.TemporaryDirectory() as folder,
            mock.patch.dict(os.environ, NESCD_CACHE=f"{folder}/cache.db"),
        ):
            build(USES_GEM, *assets)
            warm = build(other, *assets)
        self.assertEqual(warm.result["cache"]["assets"], {"hits": 1, "misses": 0})
        self.assertEqual(warm.rom, cold.rom)

    def test_what_is_not_an_asset(self):
        arguments, files = with_metasprites(ASSET)
        for content, code in (
            ("", "E6013"),
            (json.dumps(ASSET).encode("utf-16-le"), "E6013"),
            ("[]", "E6016"),
            ("[" + "{}," * 300_000 + "1]", "E6018"),
        ):
            self.assertEqual(codes(USES_GEM, arguments, files | {"0.json": content}), [code])
        self.assertEqual(codes(USES_GEM, arguments, {"tiles.chr": BLANK_CHR}), ["E6011"])
        self.assertEqual(codes(USES_GEM, arguments[:2], files), ["E6017"])
        self.assertEqual(codes(USES_GEM, *with_metasprites(ASSET, ASSET)), ["E6018"])

    def test_imports_and_names(self):
        imported = "nes.import_metasprite(gem); nes.import_metasprite(orb);"
        for body, code in (
            ("nes.import_metasprite(gem);", "E3051"),
            (imported + "nes.import_metasprite(ruby);", "E3051"),
            ("nes.import_metasprite(gem); if true then nes.import_metasprite(orb);", "E3051"),
            (imported + "nes.import_metasprite(GEM);", "E3052"),
            (imported + "M := nes.metasprite_create(gem.spin);", "E3053"),
            (imported + "M := nes.metasprite_create(gem.spin_1);", "E3053"),
            (imported + "M := nes.metasprite_create(gem.spin_00);", "E3053"),
            (imported + "M := nes.metasprite_create();", "E3053"),
            (imported + CREATE + "nes.metasprite_set_frame(M, 0);", "E3053"),
            (imported + CREATE + "nes.metasprite_set_animation(M, gem.spin_0);", "E3056"),
            (imported + f"nes.metasprite_set_animation({CREATE[5:-1]}, orb.spin);", "E3056"),
            (imported + CREATE * 65, "E3050"),
        ):
            with self.subTest(body[:120]):
                source = program(body + START, "var M: metasprite;")
                assets = with_metasprites(ASSET, changed("name", "orb"))
                self.assertEqual(codes(source, *assets), [code])

    def test_there_are_256_instances(self):
        assets = with_metasprites(changed(FRAME + "sprites", []))
        for count, errors in ((256, []), (257, ["E3053"])):
            body = f"nes.import_metasprite(gem); {CREATE * count} nes.metasprite_show(M); {START}"
            self.assertEqual(codes(program(body, "var M: metasprite;"), *assets), errors)


class OtherAssets(unittest.TestCase):
    def test_a_collision_map_as_people_save_it(self):
        roms = {
            build(USES_MAP, ["--collision-map", "wall é.txt"], {"wall é.txt": text}).rom
            for text in (
                "\n".join(ROWS),
                "\n".join(ROWS) + "\n",
                MARK + "\r\n".join(ROWS) + "\r\n\r\n",
                " \t\n".join(ROWS),
            )
        }
        self.assertEqual(len(roms), 1)

    def test_wrong_collision_maps(self):
        for rows in (ROWS[1:], [*ROWS, ROWS[0]], ["2" * 32, *ROWS[1:]], ["0" * 33, *ROWS[1:]], []):
            files = {"map": "\n".join(rows)}
            self.assertEqual(codes(USES_MAP, ["--collision-map", "map"], files), ["E6021"])
        self.assertEqual(codes(USES_MAP, ["--collision-map", "map"]), ["E6019"])
        files = {"map": "\n".join(ROWS)}
        self.assertEqual(codes(program(START), ["--collision-map", "map"], files), ["E6022"])

    def test_nametable_options(self):
        files = {"whole": bytes(1024), "tiles": bytes(960), "attributes": bytes(64)}
        for source, options, code in (
            (program(START), "--nametable whole", "E6005"),
            (LOADS, "--nametable whole --nametable-tiles tiles", "E6005"),
            (LOADS, "--nametable-attributes attributes", "E6005"),
            (LOADS, "--nametable absent", "E6006"),
            (LOADS, "--nametable tiles", "E6008"),
            (LOADS, "--nametable-tiles tiles --nametable-attributes whole", "E6008"),
            (program(START + "nes.load_background();"), "--nametable whole", "E3036"),
            (program("nes.load_background();" * 2 + START), "--nametable whole", "E3037"),
            (program(START), "--chr absent", "E6002"),
            (program(START), "--mirroring diagonal", "E6010"),
        ):
            with self.subTest(options):
                self.assertEqual(codes(source, options.split(), files), [code])

    def test_the_header_and_the_tiles(self):
        tiles = bytes(range(256)) * 32
        source = program("nes.print(0, 0, 'a');" + START)
        rom = build(source, ["--mirroring", "VERTICAL", "--chr", "t"], {"t": tiles}).rom
        self.assertEqual((rom[:16], rom[-8192:]), (b"NES\x1a\x02\x01\x01" + bytes(9), tiles))
        rom = build(program(START)).rom
        self.assertEqual((len(rom), rom[6], rom[-8192:]), (40976, 0, BLANK_CHR))

    def test_the_built_in_tiles(self):
        source = program("nes.print(0, 0, 'a'); nes.set_sprite_zero(0, 0, 1, 0);" + START)
        tiles = build(source).rom[-8192:]
        drawn = {n: tile for n in range(512) if any(tile := tiles[n * 16 : n * 16 + 16])}
        self.assertEqual(list(drawn), [1, 2, *range(33, 96)])
        self.assertEqual(len(set(drawn.values())), len(drawn))
        self.assertTrue(all(drawn[n][:8] == drawn[n][8:] for n in range(33, 96)))

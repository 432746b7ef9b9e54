"""Tiled maps and MapFab projects: their pictures, numbers, collisions, objects and refusals."""

import base64
import json
import random
import struct
import unittest
import zlib

from games import GameTest, projects, scene
from studio import (
    BLACK,
    MIRROR_X,
    MIRROR_Y,
    SUB_PALETTES,
    SWAP,
    filled,
    grid,
    mapfab_binary,
    mapfab_json,
    mapfab_project,
    noise,
    packed,
    paste,
    png,
    tmx,
    tmx_layer,
    tmx_tileset,
    turned,
)

RNG = random.Random(5)
TILES = [noise(RNG, (BLACK, BLACK, *SUB_PALETTES[i % 4]), 16, 16) for i in range(7)]
TILES += [noise(RNG, (None, None, None, 0x01), 16, 16)]
SHEET = {"tiles.png": png(grid(TILES, 4))}
LOAD = scene(
    "World: nes_level = 'map';",
    """nes.load_level(World); Empty := nes.empty_metatile();
    for I := 0 to 7 do begin
        Numbers[I] := nes.level_metatile(I * 16, 0); Collisions[I] := nes.level_collision(I * 16, 0)
    end""",
    declarations="I, Empty: byte; Numbers, Collisions: array[0..7] of byte;",
)
SPAWNS = """type Thing = (Coin, Foe);
    Spawn = record Kind: Thing; X, Y: integer; Health, Width: byte; Flies: boolean end;"""


def row_map(cells, more="", inside=""):
    return tmx(len(cells), 1, tmx_tileset(inside=inside) + tmx_layer(cells) + more)


def properties(**values):
    kinds = {bool: "bool", int: "int", str: "string"}
    items = (
        f'<property name="{name}" type="{kinds[type(value)]}" value="{str(value).lower()}"/>'
        for name, value in values.items()
    )
    return f"<properties>{''.join(items)}</properties>"


def listing(text="map", types=SPAWNS):
    """Copies the objects into variables."""
    return scene(
        f"Spawns: array of Spawn = '{text}';",
        """Count := length(Spawns); I := 0;
        while I < Count do begin
            Kinds[I] := ord(Spawns[I].Kind); Xs[I] := lo(Spawns[I].X); Ys[I] := lo(Spawns[I].Y);
            Healths[I] := Spawns[I].Health; Widths[I] := Spawns[I].Width;
            Fly[I] := ord(Spawns[I].Flies); inc(I)
        end""",
        declarations="I, Count: byte; Kinds, Xs, Ys, Healths, Widths, Fly: array[0..7] of byte;",
    ).replace("const", f"{types} const", 1)


class LevelTest(GameTest):
    def load(self, file, files=SHEET, source=LOAD):
        built, console = self.play(source, {"map": file, **files})
        console.run(2)
        names = ("Numbers", "Collisions", "Empty")
        return console, *(list(built.read(console.ram(), name)) for name in names)

    def objects(self, file, text="map"):
        built, console = self.play(listing(text), {"map": file, **SHEET})
        names = ("Kinds", "Xs", "Ys", "Healths", "Widths", "Fly")
        rows = zip(*(built.read(console.ram(), name) for name in names), strict=True)
        return list(rows)[: built.read(console.ram(), "Count")[0]]

    def refused(self, file, code, *words, files=SHEET):
        self.assert_asset_refused("nes_level", "map", {"map": file, **files}, code, *words)


class Tiled(LevelTest):
    def test_layers_flips_and_numbers(self):
        flips = [0, MIRROR_X, MIRROR_Y, SWAP, SWAP | MIRROR_X, SWAP | MIRROR_Y]
        cells = [2 | flip for flip in flips] + [1]
        layers = tmx_layer([0] * 6 + [8]) + f'<group visible="0">{tmx_layer([3] * 7)}</group>'
        console, numbers, _, empty = self.load(row_map(cells, layers))
        parts = [turned(TILES[1], flip) for flip in flips] + [TILES[0]]
        wanted = paste(filled(256, 240, BLACK), grid(parts, 7), 0, 0)
        self.assert_shows(console, paste(wanted, TILES[7], 96, 0))
        self.assertEqual((numbers, empty), ([1, 0, 2, 3, 4, 5, 6, 7], [7]))

    def test_small_tiles_with_margins_and_a_key_colour(self):
        small = [noise(RNG, (0x24, 0x16, 0x27)) for _ in range(2)]
        sheet = paste(paste(filled(21, 12, 0x30), small[0], 2, 2), small[1], 11, 2)
        tileset = tmx_tileset(
            8, "", 'firstgid="5" margin="2" spacing="1"', 'source="t.png" trans="f36aff"'
        )
        colour = 'orientation="orthogonal" backgroundcolor="#ff64b0ff"'
        file = tmx(3, 3, tileset + tmx_layer([5, 6, 5] + [0] * 5 + [6]), 8, colour)
        clear = [[[None if c == 0x24 else c for c in row] for row in tile] for tile in small]
        wanted = paste(filled(256, 240, 0x21), grid([*clear, clear[0]], 3), 0, 0)
        self.assert_shows(
            self.load(file, {"t.png": png(sheet)})[0], paste(wanted, clear[1], 16, 16)
        )

    def test_every_form_gives_the_same_rom(self):
        cells = [RNG.randrange(8) | RNG.choice((0, MIRROR_X)) for _ in range(40)]
        size = {"tilewidth": 16, "tileheight": 16}
        tileset = {**size, "image": "..\\tiles.png"}

        def tmj(**layer):
            layers = [{"type": "group", "layers": [{"type": "tilelayer", **layer}]}]
            sets = [{"firstgid": 1, "source": "sets/t.tsx"}]
            top = {"orientation": "orthogonal", "width": 20, "height": 2, "tilesets": sets}
            return json.dumps({**top, **size, "layers": layers})

        maps = [
            tmx(20, 2, tmx_tileset() + tmx_layer(cells, encoding))
            for encoding in ("csv", "xml", "base64", "zlib", "gzip")
        ]
        maps += [
            "\ufeff\r\n" + maps[0].replace("\n", "\r\n"),
            maps[0].replace("UTF-8", "UTF-16").encode("utf-16"),
            tmx(20, 2, '<tileset firstgid="1" source="Sets/T.tsj"/>' + tmx_layer(cells)),
            tmj(data=cells),
            tmj(data=packed(cells, "zlib"), encoding="base64", compression="zlib"),
        ]
        files = {
            "sets/t.tsj": json.dumps(tileset),
            "sets/t.tsx": tmx_tileset(attributes="", image='source="../tiles.png"'),
            **SHEET,
        }
        roms = {projects.build(LOAD, files={"map": file, **files}).rom for file in maps}
        self.assertEqual(len(roms), 1)

    def test_collisions(self):
        facts = f"""<tile id="0">{properties(collision=7, solid=False)}</tile>
            <tile id="1">{properties(solid=True)}</tile>
            <tile id="2"><objectgroup><object/></objectgroup></tile>
            <tile id="3">{properties(solid=False)}<objectgroup><object/></objectgroup></tile>"""
        hidden = tmx_layer([0, 0, 0, 0, 0, 5, 1], attributes='name="Collision" visible="0"')
        _, numbers, collisions, _ = self.load(row_map([1, 2, 3, 4, 5, 5, 2], hidden, facts))
        self.assertEqual(collisions, [7, 1, 1, 0, 0, 1, 7, 0])
        self.assertEqual(numbers, list(range(8)))

    def test_a_tile_with_a_class_can_be_placed(self):
        source = LOAD.replace("Empty := ", "nes.set_metatile(16, 0, 5); Empty := ")
        console, *_ = self.load(row_map([1], inside='<tile id="5" class="door"/>'), source=source)
        console.run(2)
        self.assert_shows(
            console, paste(filled(256, 240, BLACK), grid([TILES[0], TILES[5]], 2), 0, 0)
        )

    def test_objects(self):
        facts = f'<tile id="1" type="foe">{properties(health=3, flies=True)}</tile>'
        layer = f"""<group offsetx="10"><objectgroup visible="0" offsety="-1.5">
            <object gid="{2 | MIRROR_X}" x="30" y="50" width="16" height="16">
            {properties(Health=9)}</object>
            <object class="COIN" x="5.9" y="20" width="7.9">{properties(remark="x")}</object>
            <object x="0" y="0"/><object type="coin" x="30" y="2"/></objectgroup></group>"""
        wanted = [(0, 15, 18, 0, 7, 0), (1, 40, 32, 9, 16, 1), (0, 40, 0, 0, 0, 0)]
        self.assertEqual(self.objects(row_map([1], layer, facts)), wanted)
        self.assertEqual(self.objects(row_map([1])), [])
        for change, words in ((("COIN", "coins"), "coins"), (('value="9"', 'value="256"'), "256")):
            files = {"map": row_map([1], layer.replace(*change), facts), **SHEET}
            self.assert_refused(listing(), files, "E6107", words, "at pixel")

    def test_loops_over_an_empty_list_do_nothing(self):
        source = scene(
            "None: List = 'a.x'; Two: List = 'b.x'; Lists: array of List = (None, Two);",
            """for I := 0 to high(None) do inc(Turns, 100);
            for I := length(None) - 1 downto 0 do inc(Turns, None[I].Health + 100);
            for I := 0 to 1 do begin Walk(Lists[I]); for W := 0 to high(Lists[I]) do inc(Turns) end;
            Walk(None)""",
            declarations="""I: byte; W: word; Turns: word = 0;
            procedure Walk(const Spawns: List); var J: byte; begin
                for J := 0 to byte(high(Spawns)) do inc(Turns, 10) end;""",
        ).replace("const", f"{SPAWNS} List = array of Spawn; const", 1)
        two = '<objectgroup><object type="foe"/><object type="coin"/></objectgroup>'
        for arguments in ([], ["-O0"]):
            built, console = self.play(
                source, {"a.x": tmx(1, 1, ""), "b.x": tmx(1, 1, two)}, arguments
            )
            self.assertEqual(built.read(console.ram(), "Turns"), bytes([22, 0]))

    def test_refusals(self):
        good = row_map([1, 2])
        for old, new, code, word in (
            ("orthogonal", "isometric", "E6106", "isometric"),
            ("<map", '<map infinite="1"', "E6106", "infinite"),
            (
                'tilewidth="16" tileheight="16">\n',
                'tilewidth="32" tileheight="32">',
                "E6106",
                "32x32",
            ),
            ('height="1"', 'height="17"', "E6103", "17 rows"),
            ('width="2"', 'width="2000000000"', "E6103", "columns"),
            ('"csv"', '"base64" compression="zstd"', "E6106", "zstd"),
            ("<layer", '<layer offsety="4"', "E6106", "offset"),
            ('Tiles" tilewidth="16"', 'Tiles" tilewidth="8"', "E6106", "8x16"),
            ("<image", '<tileoffset x="1" y="0"/><image', "E6106", "tileoffset"),
            ('<image source="tiles.png"/>', '<tile id="0"><image/></tile>', "E6106", "each tile"),
            (
                "</map>",
                '<objectgroup><object template="a.tx"/></objectgroup></map>',
                "E6106",
                "a.tx",
            ),
            ("1,2", "1,9", "E6101", "cell 1, 0"),
            ("1,2", "1", "E6101", "fewer"),
            ("1,2", "1,x", "E6101", "damaged"),
            ("</map>", "", "E6101", "cut short"),
            ("tiles.png", "gone.png", "E7001", "gone.png"),
            ("tiles.png", "C:\\art\\tiles.png", "E7001", "absolute"),
            ("tiles.png", "../../tiles.png", "E7001", "tiles.png"),
        ):
            with self.subTest(new):
                self.assertIn(old, good)
                self.refused(good.replace(old, new), code, word)
        self.refused(good, "E6101", "BMP", files={"tiles.png": b"BM" + bytes(99)})
        mixed = row_map([1, 1, 2], tmx_layer([0, 0, 8]))
        self.refused(mixed, "E6104", "pixel 32, 0", "cell 2, 0")

    def test_bombs(self):
        bomb = base64.b64encode(zlib.compress(bytes(50_000_000), 1)).decode()
        layer = f'<layer><data encoding="base64" compression="zlib">{bomb}</data></layer>'
        self.refused(tmx(2, 1, layer), "E6101", "more cells")
        entities = '<!DOCTYPE map [<!ENTITY a SYSTEM "tiles.png">]><map>&a;</map>'
        self.refused(entities, "E6101", "entities")
        self.refused("<map>" + "<group>" * 100_000, "E6101", "nested")
        self.refused('{"a":[' + "{}," * 600_000, "E6101", "500,000")
        huge = SHEET["tiles.png"][:16] + struct.pack(">II", 60000, 60000) + SHEET["tiles.png"][24:]
        self.refused(row_map([1]), "E6103", "60000x60000", files={"tiles.png": huge})


class MapFab(LevelTest):
    CHR = random.Random(1).randbytes(4096)
    FOES = (
        {
            "name": "",
            "object_class": "foe",
            "x": 9,
            "y": -2,
            "fields": {"health": "$1F", "flies": "true"},
        },
        {"name": "", "object_class": "coin", "x": 3, "y": 4, "fields": {}},
        {"name": "", "object_class": "foe", "x": 20, "y": 0, "fields": {"health": "%101"}},
    )

    def project(self, **changes):
        first = {"name": "first", "width": 1, "height": 1, "tiles": [0], "chr": "gone"}
        second = {
            "name": " two ",
            "width": 3,
            "height": 1,
            "tiles": [5, 20, 5],
            "objects": self.FOES,
        }
        return mapfab_project([first, {**second, **changes}], [("foe", ["health", "flies"])])

    def metatile(self, number):
        def tile(n):
            planes, colors = self.CHR[16 * n :], (BLACK, *SUB_PALETTES[number % 4])
            return [
                [
                    colors[(planes[y] >> x & 1) + 2 * (planes[y + 8] >> x & 1)]
                    for x in range(7, -1, -1)
                ]
                for y in range(8)
            ]

        return grid([tile(4 * number + i) for i in range(4)], 2)

    def test_both_forms(self):
        wanted = paste(
            filled(256, 240, BLACK), grid([self.metatile(m) for m in (5, 20, 5)], 3), 0, 0
        )
        for write, part in ((mapfab_binary, "two"), (mapfab_json, "2")):
            file, source = write(self.project()), LOAD.replace("'map'", f"'map#{part}'")
            console, numbers, collisions, empty = self.load(file, {"tiles.chr": self.CHR}, source)
            self.assert_shows(console, wanted)
            self.assertEqual((numbers[:4], collisions[:4]), ([5, 20, 5, *empty], [5, 20, 5, 0]))
            found = self.objects(file, f"map#{part}")
            self.assertEqual(
                found, [(0, 3, 4, 0, 0, 0), (1, 9, 254, 31, 0, 1), (1, 20, 0, 5, 0, 0)]
            )

    def test_a_field_that_is_no_number_is_a_warning(self):
        foe = {**self.FOES[0], "fields": {"health": "LOTS"}}
        built = projects.build(
            listing("map#2"), files={"map": mapfab_binary(self.project(objects=[foe]))}
        )
        (warning,) = (d for d in built.result["diagnostics"] if d["code"] == "W6101")
        self.assertIn("LOTS", warning["message"])
        stray = mapfab_json(self.project(objects=[{**foe, "object_class": "coin"}]))
        found = projects.build(listing("map#2"), files={"map": stray}).result["diagnostics"]
        self.assertIn("no class `coin`", "".join(d["message"] for d in found))

    def test_refusals(self):
        whole, files = mapfab_binary(self.project()), {"tiles.chr": self.CHR}
        self.refused(whole, "E6101", "`gone`", files=files)
        self.assert_asset_refused("nes_level", "map#three", {"map": whole}, "E6102", "first", "two")
        for size in (7, 30, 5000, len(whole) - 1):
            self.refused(whole[:size], "E6101", "cut short")
        for write in (mapfab_binary, mapfab_json):
            self.refused(write({**self.project(), "version": 2}), "E6101", "version 2")
            for changes, code, word in (
                ({"palette": 2}, "E6101", "palette 2"),
                ({"metatile_set": "other"}, "E6101", "`other`"),
                ({"width": 1, "height": 17, "tiles": [0] * 17}, "E6103", "17 rows"),
            ):
                file = write(self.project(**changes))
                self.assert_asset_refused("nes_level", "map#2", {"map": file, **files}, code, word)


if __name__ == "__main__":
    unittest.main()

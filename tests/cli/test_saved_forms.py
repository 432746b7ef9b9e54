"""Each file that users write gives the same result however their editor or system saved it."""

import json
import shutil
import struct
import subprocess
import unicodedata

from assets import studio
from client_case import BUILD, ROOT, ClientCase, program, reading

ASSETS = ROOT / "tests/conformance/assets"
FORMS = {
    "CR LF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le"),
    "UTF-16 BE": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "blanks": lambda text: ("\n" + text.replace("\n", " \t\n\n")).encode(),
    "no last line end": lambda text: text.rstrip().encode(),
}
TILE = studio.png(studio.paste(studio.filled(16, 16, 0x0F), studio.filled(8, 8, 0x16), 0, 0))
OBJECTS = """type Side = (Left, Right);
  Spawn = record X, Y: integer; Speed: byte; Facing: Side end;
const Spawns: array of Spawn = 'a.tmx';
var Seen: Spawn; I: byte = 0;"""


def scene(declarations, start):
    return f"""program Game; const {declarations} Play: nes_scene = (Init: Start; Update: Start);
        procedure Start; begin {start} end;
        begin nes.run_scene(Play) end."""


class SavedForms(ClientCase):
    def rom(self, *arguments):
        self.client("build", "-o", "out.nes", *arguments)
        return (self.project / "out.nes").read_bytes()

    def assert_forms_agree(self, names, outcome):
        clean = outcome()
        texts = {name: (self.project / name).read_text() for name in names}
        for form, save in FORMS.items():
            for name, text in texts.items():
                self.write(name, save(text))
            with self.subTest(form):
                self.assertEqual(outcome(), clean)

    def copy_example(self, name):
        shutil.copytree(ROOT / "examples" / name, self.project, dirs_exist_ok=True)

    def test_sources_manifest_maps_and_songs(self):
        self.copy_example("ridge")
        self.write("nescd.json", '{\n"mirroring": "vertical",\n"unoptimized": true\n}\n')
        names = ["nescd.json", "songs.txt", "art/meadow.tmx", "art/tiles.tsx"]
        server = self.daemon()
        self.assert_forms_agree(
            [*names, *self.project.glob("*.nsp")],
            lambda: (self.rom(), self.rom("--server", server)),
        )

    def test_metasprites_and_collision_maps(self):
        body = """nes.import_metasprite(robot); Bot := nes.metasprite_create(robot.stand_0);
            nes.metasprite_bounds(Bot, Box); Hit := nes.background_collision(Box.X, 9);"""
        self.write("main.nsp", program("var Bot: metasprite; Box: nes_rect; Hit: boolean;", body))
        for name in ("robot.json", "walls.cmap", "tiles.chr"):
            shutil.copy(ASSETS / name, self.project)
        options = "--chr tiles.chr --metasprite robot.json --collision-map walls.cmap".split()
        clean = self.rom(*options)
        self.assert_forms_agree(["robot.json", "walls.cmap"], lambda: self.rom(*options))
        self.write("robot.json", json.loads((ASSETS / "robot.json").read_text(), parse_int=float))
        self.assertEqual(self.rom(*options), clean)

    def test_json_maps(self):
        size = {"tilewidth": 16, "tileheight": 16}
        level = {"orientation": "orthogonal", "width": 2, "height": 1, **size}
        level["layers"] = [{"type": "tilelayer", "data": [0, 1]}]
        level["tilesets"] = [{"firstgid": 1, "source": "sets\\a.tsj"}]
        self.write("a.tmj", json.dumps(level, indent=1))
        self.write("sets/a.tsj", json.dumps({"image": "..\\Tiles.PNG", **size}, indent=1))
        self.write("tiles.png", TILE)
        self.write("main.nsp", scene("World: nes_level = 'a.tmj';", "nes.load_level(World)"))
        self.assert_forms_agree(["a.tmj", "sets/a.tsj"], self.rom)

    def test_movies_and_scripts(self):
        self.copy_example("counter")
        shutil.copy(ROOT / "tests/replay/movies/fceux.fm2", self.project)
        commands = [["test"], ["replay", "--input", "fceux.fm2", "--trace"]]
        self.assert_forms_agree(
            ["fceux.fm2", "tests/counter.lua"],
            lambda: [self.client(*command).stdout for command in commands],
        )

    def test_tokens(self):
        for form, save in FORMS.items():
            tokens = self.write("tokens", save("# équipes\nred first\nbleué second\n"))
            server = self.daemon("--tokens", tokens)
            stats = self.client("stats", "--server", server, NESCD_TOKEN="second\r").stdout
            self.assertEqual(json.loads(stats)["tenant"], "bleué", form)

    def test_no_token_is_appended_in_another_encoding(self):
        content = FORMS["UTF-16"]("red first\n")
        tokens = self.write("tokens", content)
        command = [BUILD / "nescd", "--tokens", tokens, "--new-token", "blue"]
        self.assertIn("UTF-16", subprocess.run(command, capture_output=True, text=True).stderr)
        self.assertEqual(tokens.read_bytes(), content)

    def test_error_in_utf16_is_shown_in_its_place(self):
        self.write("main.nsp", FORMS["UTF-16"](program(body="{ é😀 } Oops := 1;")))
        self.assertIn("{ é😀 } Oops", self.refused(1, "main.nsp:4:10: error E3007", "build"))

    def test_names_as_windows_and_macos_spell_them(self):
        name, server = "Mes Données/été 한.bin", self.daemon()
        spellings = [name, unicodedata.normalize("NFD", name), name.upper()]
        self.write("main.nsp", reading(name))
        self.write(name, "A")
        clean = self.rom()
        for on_disk in spellings:
            shutil.rmtree(self.project)
            self.write(on_disk, "A")
            self.write(on_disk.replace(".", "é."), "B")
            for written in spellings:
                self.write("main.nsp", reading(written.replace("/", "\\")))
                self.assertEqual([self.rom(), self.rom("--server", server)], [clean, clean])
        self.write("main.nsp", reading("Mes Donnees/ete 한.bin"))
        self.refused(1, "there is no file", "build")

    def test_manifest_in_another_letter_case(self):
        self.write("main.nsp", program())
        self.write("NESCD.JSON", {"output": "other.nes"})
        self.client("build")
        self.assertTrue((self.project / "other.nes").exists())

    def test_windows_path_in_the_manifest(self):
        self.write("main.nsp", program())
        for name in ("new", "game"):
            self.write("nescd.json", f'{{\n"output": "out\\{name}.nes"}}')
            self.refused(2, "line 2 has a lone backslash", "build")
        self.write("nescd.json", {"output": "out\\né.nes"})
        self.client("build")
        self.assertTrue((self.project / "out/né.nes").exists())

    def test_names_of_songs(self):
        self.copy_example("jukebox")
        lines = (self.project / "music.txt").read_text().split("\n")
        second = [i for i, line in enumerate(lines) if line.startswith("TRACK")][1]
        lines[second] = lines[second].split('"')[0] + '"Thème"'

        def choose(name, encoding="utf-8"):
            self.write("music.txt", "\n".join(lines).encode(encoding))
            constant = f"const Song: nes_music = 'music.txt#{name}';"
            self.write("main.nsp", program(constant, "nes.play_music(Song);"))

        choose("2")
        clean = self.rom()
        choose("THE\u0300ME")
        self.assertEqual(self.rom(), clean)
        choose("Thème", "cp1252")
        self.refused(1, "not UTF-8", "build")

    def test_path_in_windows_1252_names_the_cause(self):
        self.write("é.bin", "A")
        self.write("main.nsp", reading("é.bin").encode("cp1252"))
        self.refused(1, "save the file that names it as UTF-8", "build")

    def test_what_cannot_be_read_for_sure_is_named(self):
        source = program(body="nes.print(1, 1, 'CAFÉ');")
        for encoding, status, cause in [
            ("utf-8", 0, "W1004: `É` is 2 bytes"),
            ("cp1252", 0, "W1004: the byte $C9 is not UTF-8"),
            ("utf-16-le", 1, "UTF-16"),
            ("utf-16-be", 1, "UTF-16"),
        ]:
            self.write("main.nsp", source.encode(encoding))
            self.refused(status, cause, "build")

    def write_object(self, properties, attributes='x="32" y="48"', alignment=""):
        thing = f'<object type="A" {attributes}><properties>{properties}</properties></object>'
        tileset = studio.tmx_tileset(attributes=f'firstgid="1" {alignment}')
        self.write("a.tmx", studio.tmx(1, 1, f"{tileset}<objectgroup>{thing}</objectgroup>"))
        self.write("main.nsp", program(OBJECTS, "Seen := Spawns[I];"))

    def assert_object(self, fields):
        script = f'test("a", function(game) expect(game.var.Seen):has({{{fields}}}) end)'
        self.write("tests/a.lua", script)
        self.client("test")

    def test_tiled_properties_of_any_type(self):
        for said in ('type="int" value="3"', 'value="3"', 'type="float" value="3"', 'value=" $3"'):
            self.write_object(f'<property name="speed" {said}/><property name="Note" value="a"/>')
            self.assert_object("Speed = 3")
        self.write_object('<property name="Facing" propertytype="Side" value="right"/>')
        self.assert_object('Facing = "Right"')
        for name, value in (("Speed", "2.5"), ("Speed", "fast"), ("Facing", "Up")):
            self.write_object(f'<property name="{name}" value="{value}"/>')
            self.assertIn(f"`{value}`", self.refused(1, "E6107", "build"))

    def test_tiled_collision_left_as_a_string(self):
        def write(said):
            tile = f'<tile id="0"><properties><property name="solid" {said}/></properties></tile>'
            body = studio.tmx_tileset(inside=tile) + studio.tmx_layer([1])
            self.write("a.tmx", studio.tmx(1, 1, body))

        self.write("tiles.png", TILE)
        start = "nes.load_level(World); nes.set_scroll(nes.level_collision(0, 0), 0)"
        self.write("main.nsp", scene("World: nes_level = 'a.tmx';", start))
        roms = []
        for said in ('type="bool" value="true"', 'value="True"', 'value="0"'):
            write(said)
            roms.append(self.rom())
        self.assertEqual([rom == roms[0] for rom in roms], [True, True, False])
        write('value="wall"')
        self.refused(1, "has the collision wall", "build")

    def test_tiled_object_alignment(self):
        places = {"unspecified": (32, 32), "topleft": (32, 48), "center": (24, 40)}
        for name, (x, y) in (places | {"bottom": (24, 32), "right": (16, 40)}).items():
            self.write_object("", 'gid="1" x="32" y="48"', f'objectalignment="{name}"')
            self.assert_object(f"X = {x}, Y = {y}")

    def test_sheet_shows_the_same_whatever_the_order_of_its_palette(self):
        values = [[(x // 2 + y // 4) % 4 for x in range(8)] for y in range(8)]
        colors = [None, 0x0F, 0x16, 0x30]
        start = "nes.set_background_color($21); nes.draw(Sheet, 0, 16, 16, false)"
        self.write("main.nsp", scene("Sheet: nes_sprites = 'a.png';", start))

        def shown(png):
            self.write("a.png", png)
            self.client("replay", "--frames", "3", "--screenshot", "shot.png")
            return (self.project / "shot.png").read_bytes()

        clean = shown(studio.png([[colors[value] for value in row] for row in values]))
        for indexes in ((0, 1, 2, 3), (3, 0, 1, 2), (4, 0, 1, 2), (0, 4, 5, 6), (255, 0, 1, 2)):
            palette = {index: colors[value] or 0x0F for value, index in enumerate(indexes)}
            png = studio.indexed_png(
                [[indexes[value] for value in row] for row in values],
                [palette.get(index, 0x0F) for index in range(256)],
                [255] * indexes[0] + [0],
            )
            self.assertEqual(shown(png), clean, indexes)

    def test_pictures(self):
        self.write("main.nsp", scene("Cover: nes_background = 'a.png';", "nes.show(Cover)"))
        self.write("a.png", TILE)
        clean = self.rom()
        header, rest = TILE[:33], TILE[33:]
        extras = [
            studio.chunk(b"gAMA", struct.pack(">I", 100000)),
            studio.chunk(b"iCCP", b"Photoshop ICC profile\0\0damaged"),
            studio.chunk(b"acTL", struct.pack(">II", 1, 0)),
            studio.chunk(b"tEXt", b"Comment\0edited")[:-1] + b"?",
        ]
        for content in [header + extra + rest for extra in extras] + [TILE + b"\r\n"]:
            self.write("a.png", content)
            self.assertEqual(self.rom(), clean)
        for content, cause in [
            (b"\xff\xd8\xff\xe0\0\x10JFIF", "a JPEG"),
            (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
            (TILE.replace(b"\r\n", b"\n"), "line ends were converted"),
        ]:
            self.write("a.png", content)
            self.refused(1, cause, "build")

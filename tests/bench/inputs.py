"""Projects to time: the examples, large generated ones, and many of each thing.

project = inputs.TABLE["ridge"]()    # or inputs.COUNTED["routines"].make(1000)
project.files, project.options       # as the protocol takes them; the entry is main.nsp
project.edited(7)                    # with one line changed, in another way for each number
project.write(folder)                # for the client
"""

import json
import random
import re
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests/assets"))
import studio  # noqa: E402

Files = dict[str, str | bytes]
NOTES = ("C-", "D-", "E-", "F-", "G-", "A-", "B-")


@dataclass(frozen=True)
class Project:
    files: Files
    options: dict[str, Any] = field(default_factory=dict)
    knob: str = r"(?<=Knob := Knob \+ )\d+"  # the number in main.nsp that an edit changes
    builds: bool = True
    command: tuple[str, ...] = ("build",)  # what the client is to do with it

    def edited(self, number: int) -> "Project":
        """Numbers that differ by less than 100 give different ROMs."""
        source, count = re.subn(self.knob, str(120 + number % 100), str(self.files["main.nsp"]))
        assert count == 1, self.knob
        return replace(self, files=self.files | {"main.nsp": source})

    def with_tests(self, count: int, body: str = "game:wait(60)") -> "Project":
        tests = (f'test("case {n}", function(game)\n{body}\nend)\n' for n in range(count))
        return replace(self, files=self.files | {"tests/game.lua": "".join(tests)})

    def write(self, folder: Path) -> Path:
        manifest = json.dumps({"entry": "main.nsp"} | self.options)
        for name, content in (self.files | {"nescd.json": manifest}).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder


def game(name: str, knob: str) -> Project:
    folder = ROOT / "examples" / name
    files: Files = {
        str(path.relative_to(folder)): path.read_bytes()
        if path.suffix == ".png"
        else path.read_text()
        for path in sorted(folder.rglob("*.*"))
        if "tests" not in path.relative_to(folder).parts and path.suffix not in (".nes", ".map")
    }
    return Project(files, knob=knob)


def each(count: int, pattern: str, between: str = "\n") -> str:
    """The pattern for each n, with a `next` and a `byte` that vary with it."""
    return between.join(pattern.format(n=n, next=n + 1, byte=n * 37 % 251) for n in range(count))


def program(
    declarations: str, update: str, start: str = "", uses: str = "", **rest: Any
) -> Project:
    """A scene whose update may work on `Knob`, `Total`, `Wide` and `Cells`."""
    source = f"""program Game;
{f"uses {uses};" if uses else ""}
var Knob: byte = 0; Total: byte = 0; Wide: word = 0; Cells: array[0..255] of byte;
const Play: nes_scene = (Init: Start; Update: Update);
{declarations}
procedure Start;
begin
nes.set_background_color($0F);
{start}
end;
procedure Update;
begin
Knob := Knob + 3;
{update}
end;
begin
{rest.pop("setup", "")}
nes.run_scene(Play)
end.
"""
    return Project({"main.nsp": source} | rest.pop("files", {}), **rest)


def small() -> Project:
    source = """program Bounce;
const Right = 248;
var
  Ball: sprite;
  X: byte = 0; Knob: byte = 0;
  Speed: shortint = 2;
procedure Update;
begin
  Knob := Knob + 3;
  inc(X, Speed);
  if (X = 0) or (X = Right) then Speed := -Speed;
  nes.sprite_set_position(Ball, X, Knob)
end;
begin
  Ball := nes.sprite_create();
  nes.sprite_show(Ball);
  nes.set_background_color($21);
  nes.on_update(Update);
  nes.run
end.
"""
    return Project({"main.nsp": source})


def random_statements(rng: random.Random, count: int) -> Iterable[str]:
    """Of a routine that has the bytes Step, I and Sum."""
    for _ in range(count):
        a, b, c = rng.randrange(1, 16), rng.randrange(16, 128), rng.randrange(128, 240)
        yield rng.choice(
            [
                f"if Cells[Step] > {b} then dec(Cells[Step], {a}) else inc(Sum, {a});",
                f"for I := 0 to {a + 8} do Cells[I + {b}] := Cells[I + {c}] xor Sum;",
                f"Wide := Wide + Sum * {a};",
                f"case Sum and 3 of 0: inc(Total); 1: Sum := Cells[{b}]; 2: dec(Wide, {c}) end;",
                f"while Sum > {c} do Sum := Sum shr 1;",
                f"if (Total < {b}) and (Wide > {b * c}) then Cells[{c}] := min(Sum, {b});",
            ]
        )


def full_rom(count: int) -> Project:
    rng = random.Random(count)
    routines = "".join(
        f"procedure Part{n}(Step: byte);\nvar I, Sum: byte;\nbegin\nSum := Step + Total;\n"
        + "\n".join(random_statements(rng, 8))
        + "\nTotal := Sum\nend;\n"
        for n in range(count)
    )
    return program(routines, each(count, "if Knob = {byte} then Part{n}(Knob) else Part{n}(9);"))


def units(count: int) -> Project:
    """Each uses up to three of those before it."""
    files: Files = {}
    for n in range(count):
        used = sorted({n // 2, n // 3, n * 7 // 8} - {n})
        files[f"part{n}.nsp"] = (
            f"unit Part{n};\ninterface\n"
            + (f"uses {', '.join(f'Part{u}' for u in used)};\n" if used else "")
            + f"const Gain{n} = {n % 9 + 1};\nvar Level{n}: byte = 0;\nprocedure Run{n};\n"
            + f"implementation\nprocedure Run{n};\nbegin\n"
            + f"  if Level{n // 2} > {n % 200} then inc(Level{n}, Gain{n // 3})\nend;\nend.\n"
        )
    return program("", each(count, "Run{n};"), uses=each(count, "Part{n}", ", "), files=files)


def tile_sheet(count: int) -> bytes:
    rng = random.Random(1)
    colors = (studio.BLACK, *studio.SUB_PALETTES[0])
    return studio.png(studio.grid([studio.noise(rng, colors, 16, 16) for _ in range(count)], count))


def level_map(seed: int, width: int, objects: int = 0) -> str:
    rng = random.Random(seed)
    cells = [rng.randrange(1, 17) if y > 10 else 1 for y in range(15) for _ in range(width)]
    things = "".join(
        f'<object id="{n + 1}" type="Coin" x="{rng.randrange(16 * width)}" y="{n % 200}"/>\n'
        for n in range(objects)
    )
    body = studio.tmx_tileset() + studio.tmx_layer(cells)
    return studio.tmx(width, 15, f'{body}<objectgroup name="Things">{things}</objectgroup>')


def levels(count: int, width: int = 16, objects: int = 0) -> Project:
    files: Files = {f"level{n}.tmx": level_map(n, width, objects) for n in range(count)}
    names = each(count, "'level{n}.tmx'", ", ")
    return program(
        "type Thing = (Coin, Slime); Spawn = record Kind: Thing; X, Y: integer end;\n"
        f"const Levels: array of nes_level = ({names});\n"
        "Spawns: array of Spawn = 'level0.tmx';",
        "inc(Wide, 2); nes.set_camera(Wide);" + "Total := lo(Spawns[Knob].X);" * (objects > 0),
        "nes.load_level(Levels[Total]);",
        files=files | {"tiles.png": tile_sheet(16)},
    )


def pictures(screens: int, sheets: int) -> Project:
    """Screens are plain but for a few tiles, so that all of them fit the cartridge."""
    rng = random.Random(screens)
    colors = studio.SUB_PALETTES[1]
    files: Files = {}
    for n in range(screens):
        part = studio.noise(rng, (studio.BLACK, *colors), 16, 16)
        screen = studio.paste(studio.filled(256, 240, studio.BLACK), part, n % 16 * 16, 64)
        files[f"art/screen{n}.png"] = studio.png(screen)
    for n in range(sheets):
        files[f"art/sheet{n}.png"] = studio.png(studio.noise(rng, (None, *colors)))
    screen_names = each(screens, "'art/screen{n}.png'", ",\n")
    sheet_names = each(sheets, "'art/sheet{n}.png'", ",\n")
    return program(
        f"const Screens: array of nes_background = ({screen_names});\n"
        f"Sheets: array of nes_sprites = ({sheet_names});",
        "nes.draw(Sheets[Total], 0, Knob, 100, false);",
        "nes.show(Screens[Total]);",
        files=files,
    )


def track(seed: int, patterns: int, rows: int) -> str:
    rng = random.Random(seed)

    def cell(chance: float) -> str:
        is_struck = rng.random() < chance
        return f"{rng.choice(NOTES)}{rng.randrange(2, 5)} 00 . ..." if is_struck else "... .. . ..."

    lines = [f'TRACK {rows} 6 150 "Song{seed}"', "COLUMNS : 1 1 1 1 1"]
    lines += [f"ORDER {n:02X} :" + f" {n:02X}" * 5 for n in range(patterns)]
    for n in range(patterns):
        lines.append(f"PATTERN {n:02X}")
        for row in range(rows):
            lines.append(f"ROW {row:02X} : " + " : ".join(map(cell, (0.5, 0.3, 0.3, 0, 0))))
    return "\n".join(lines) + "\n"


def songs(count: int, patterns: int = 1, rows: int = 32) -> Project:
    text = "# FamiTracker text export 0.4.2\nMACRO 0 0 -1 -1 0 : 12 10 8 6 4\n"
    text += 'INST2A03 0 0 -1 -1 -1 -1 "Lead"\n'
    text += "".join(track(n, patterns, rows) for n in range(count))
    names = each(count, "'songs.txt#Song{n}'", ",\n")
    return program(
        f"const Songs: array of nes_music = ({names});",
        "",
        "nes.play_music(Songs[Total]);",
        files={"songs.txt": text},
    )


def metasprites(count: int) -> Project:
    """One file for each, with four frames of eight parts."""
    flags = {"attributes": 0, "palette": 0, "horizontal_flip": False, "vertical_flip": False}

    def description(n: int) -> str:
        parts = [{"x": i % 4 * 8, "y": i // 4 * 8, "tile": (n + i) % 256} | flags for i in range(8)]
        frames = [{"width": 32, "height": 16, "sprites": parts[: 8 - i]} for i in range(4)]
        root = {
            "format": "png2chr-studio-animation",
            "version": 2,
            "name": f"actor{n}",
            "source": {"tile_width": 8, "tile_height": 8},
            "chr": {"capacity_tiles": 256, "final_tile_count": 256, "final_size_bytes": 8192},
            "attribute_flags": {"flip_horizontal": 64, "flip_vertical": 128, "palette_mask": 3},
            "origin": {"x": 0, "y": 0},
            "animations": [{"name": "walk", "frames": frames}],
        }
        return json.dumps(root, indent=2)

    files: Files = {f"actor{n}.json": description(n) for n in range(count)}
    return program(
        "var Actor: metasprite;",
        each(count, "if Knob = {n} then nes.metasprite_set_animation(Actor, actor{n}.walk);"),
        setup=each(count, "nes.import_metasprite(actor{n});")
        + "Actor := nes.metasprite_create(actor0.walk_0);",
        files=files | {"tiles.chr": bytes(8192)},
        options={"chr": "tiles.chr", "metasprite": list(files)},
    )


def routine(declarations: str, body: str, **rest: Any) -> Project:
    return program(f"procedure Work;\n{declarations}\nbegin\n{body}\nend;", "Work", **rest)


def routines(count: int) -> Project:
    text = "procedure Part{n}; begin if Total > {byte} then inc(Cells[{byte}]) end;"
    return program(each(count, text), each(count, "Part{n}; Part{n};"))


def call_chain(count: int) -> Project:
    text = "procedure Part{n}; begin inc(Cells[{byte}]); Part{next} end;"
    return program(f"{each(count, text)}\nprocedure Part{count}; begin end;", "Part0")


def global_variables(statement: str) -> Callable[[int], Project]:
    declaration = "Value{n}: byte = {byte};"
    return lambda count: program(f"var {each(count + 1, declaration)}", each(count, statement))


def constants(count: int) -> Project:
    chain = each(count, "Value{next} = (Value{n} + {byte}) mod 256;")
    return program(f"const Value0 = 1;\n{chain}", f"Total := Value{count}")


def tables(count: int) -> Project:
    return program(
        f"const {each(count, 'Table{n}: array of word = ({n}, {byte}, {next}, 7);')}",
        each(count, "Total := Total xor lo(Table{n}[Knob]);"),
    )


def table_elements(count: int) -> Project:
    values = each(count, "{byte}", ",\n")
    return program(f"const Table: array of byte = ({values});", "Total := Table[Wide]")


def types(count: int) -> Project:
    text = "Kind{n} = (Off{n}, On{n}); Row{n} = array[0..{next}] of Kind{n};\n"
    text += "Pair{n} = record Kind: Kind{n}; Size: word end;"
    return program(f"type {each(count, text)}", f"Total := sizeof(Pair{count - 1})")


def record_fields(count: int) -> Project:
    return program(
        f"type Large = record {each(count + 1, 'Field{n}: byte;')} end;\nvar Item: Large;\n"
        f"const First: Large = ({each(count + 1, 'Field{n}: {byte}', '; ')});",
        each(count, "inc(Item.Field{n}, Item.Field{next});"),
        "Item := First;",
    )


def case_labels(count: int) -> Project:
    return routine("", f"case Wide of\n{each(count, '{n}: Total := {byte};')}\nend")


def else_branches(count: int) -> Project:
    return routine("", each(count, "if Wide = {n} then Total := {byte}", "\nelse "))


def local_variables(count: int) -> Project:
    return routine(
        f"var {each(count, 'Value{n}: byte;')}",
        each(count, "Value{n} := Cells[{byte}];")
        + "\nCells[Knob] := 0;\n"
        + each(count, "inc(Total, Value{n});"),
    )


def parameters(count: int) -> Project:
    call = f"Work({each(count, 'Cells[{byte}]', ', ')});\n"
    body = each(count, "inc(Total, Value{n});")
    return program(
        f"procedure Work({each(count, 'Value{n}: byte', '; ')});\nbegin\n{body}\nend;", call * 3
    )


def references(count: int) -> Project:
    return program(
        f"var {each(count, 'Value{n}: byte = 0;')}\n"
        "procedure Ease(var Value: byte);\n"
        "begin if Value > Knob then dec(Value, 3) else inc(Value, Total) end;",
        each(count, "Ease(Value{n});"),
    )


def terms(count: int) -> Project:
    return routine("", f"Wide := {each(count, 'Cells[{byte}]', ' + ')}")


def nesting(count: int) -> Project:
    opening = each(count, "if Cells[{n}] > {byte} then begin inc(Total);")
    return routine("", opening + " end" * count)


def nested_loops(count: int) -> Project:
    opening = each(count, "while Cells[{n}] > Total do begin dec(Cells[{n}]);")
    return routine("", opening + " end" * count)


def nested_counts(count: int) -> Project:
    """Both the depth and the innermost body grow."""
    opening = each(count, "for I{n} := 0 to Knob do begin dec(Cells[I{n}]);")
    body = each(10 * count, "if Cells[{byte}] > Total then inc(Total);")
    return routine(f"var {each(count, 'I{n}: byte;')}", opening + body + " end" * count)


def breaks(count: int) -> Project:
    body = each(count, "inc(Total, 3); if Total = Cells[{byte}] then break;")
    return routine("", f"repeat {body} until Knob = Total")


def locals_in_branches(count: int) -> Project:
    body = "Value{n} := Cells[{byte}]; if Total > 1 then Total := Value{n};"
    return routine(f"var {each(count, 'Value{n}: byte;')}", each(count, body))


def waits(count: int) -> Project:
    source = f"""program Game;
var {each(count, "Value{n}: byte = 0;")}
begin
nes.set_background_color($0F);
nes.run;
{each(count, "inc(Value{n}); nes.wait_frame;")}
end.
"""
    return Project({"main.nsp": source})


def statements(text: str, declarations: str = "", **rest: Any) -> Callable[[int], Project]:
    return lambda count: routine(declarations, each(count, text), **rest)


def assembly_lines(count: int) -> Project:
    lines = each(count // 4, "lda Total\nbeq @skip{n}\nadc #{byte}\n@skip{n}: sta Total")
    return routine("", f"asm\n{lines}\nend")


def scenes(count: int) -> Project:
    step = "procedure Step{n}; begin if Total = 1 then nes.switch_scene(Room{next}) end;"
    return program(
        f"const {each(count + 1, 'Room{n}: nes_scene = (Init: Start; Update: Step{n});')}\n"
        + each(count, step)
        + f"\nprocedure Step{count}; begin end;",
        "nes.switch_scene(Room0)",
    )


def unknown_names(count: int) -> Project:
    declared = f"const {each(count, 'Value{n} = 1;')}"
    return routine(declared, each(count, "Total := Valeu{n};"), builds=False)


def warnings(count: int) -> Project:
    return program(f"const {each(count, 'Unused{n}: byte = 1;', ' ')} // é", "")


def replayed(*options: str) -> Callable[[int], Project]:
    project = routine("", "nes.set_tile(Knob and 31, 4, Knob); nes.print(2, 3, 'TEXT')")
    return lambda count: replace(project, command=("replay", "--frames", str(count), *options))


def tested(count: int, body: str) -> Project:
    project = routine("", "nes.set_tile(Knob and 31, 4, Knob)")
    return replace(project.with_tests(count, body), command=("test", "--frames", "100000"))


def scripts(count: int) -> Project:
    project = tested(2, "game:wait(5)")
    copies: Files = {f"tests/{n}.lua": project.files["tests/game.lua"] for n in range(1, count)}
    return replace(project, files=project.files | copies)


def expectations(count: int) -> Project:
    body = "game:wait(); expect(game.var.Knob):below(256); expect(game:tile(0, 0)):equals(0)"
    return tested(1, f"for _ = 1, {count} do {body} end")


def described(count: int) -> Project:
    return replace(routines(count), command=("build", "--json", "--emit", "asm,mlb,nl"))


def profiled(count: int) -> Project:
    return replace(routines(count), command=("replay", "--frames", "10", "--profile"))


@dataclass(frozen=True)
class Counted:
    make: Callable[[int], Project]
    usual: int  # a tenth of what a cartridge, or a limit of the language, leaves room for


COUNTED = {
    "units": Counted(units, 100),
    "routines": Counted(routines, 100),
    "routines of mixed code": Counted(full_rom, 10),
    "calls in a chain": Counted(call_chain, 150),
    "globals": Counted(global_variables("inc(Value{n}, Value{next});"), 120),
    "globals in branches": Counted(
        global_variables("if Value{n} > Total then dec(Value{n});"), 120
    ),
    "globals in loops": Counted(global_variables("while Value{n} > Total do dec(Value{n});"), 100),
    "globals between waits": Counted(waits, 140),
    "constants": Counted(constants, 2000),
    "tables": Counted(tables, 150),
    "table elements": Counted(table_elements, 3000),
    "types": Counted(types, 700),
    "record fields": Counted(record_fields, 120),
    "case labels": Counted(case_labels, 150),
    "else branches": Counted(else_branches, 90),
    "locals": Counted(local_variables, 100),
    "locals in branches": Counted(locals_in_branches, 150),
    "parameters": Counted(parameters, 25),
    "var arguments": Counted(references, 100),
    "terms": Counted(terms, 90),
    "nesting": Counted(nesting, 12),
    "nested loops": Counted(nested_loops, 12),
    "loops around much code": Counted(nested_counts, 12),
    "breaks": Counted(breaks, 150),
    "products": Counted(statements("Wide := Wide * Total div (Knob + {byte});"), 80),
    "assignments": Counted(statements("inc(Cells[{byte}], Total); Total := Cells[Knob];"), 150),
    "ifs": Counted(statements("if Cells[{byte}] > Total then inc(Total);"), 200),
    "loops": Counted(
        statements("for I := 0 to Knob do inc(Cells[I], {byte});", "var I: byte;"), 90
    ),
    "texts": Counted(statements("if Wide = {n} then nes.print(2, 3, 'TEXT {n}');"), 50),
    "asm lines": Counted(assembly_lines, 1000),
    "asm labels": Counted(lambda count: routine("", f"asm {each(count, '@a{n}:')}\nend"), 5000),
    "asm blocks": Counted(statements("asm lda #{byte}\nsta Total end;"), 400),
    "scenes": Counted(scenes, 24),
    "screens": Counted(lambda count: pictures(count, 1), 20),
    "sprite sheets": Counted(lambda count: pictures(1, count), 20),
    "levels": Counted(levels, 8),
    "level columns": Counted(lambda count: levels(1, count), 102),
    "level objects": Counted(lambda count: levels(1, 64, count), 400),
    "metasprites": Counted(metasprites, 6),
    "songs": Counted(songs, 20),
    "song patterns": Counted(lambda count: songs(1, count, 64), 12),
    "syntax errors": Counted(statements("Total := := {n};", builds=False), 2000),
    "type errors": Counted(statements("Total := Wide + {n};", builds=False), 2000),
    "unknown names": Counted(unknown_names, 1500),
    "warnings": Counted(warnings, 2000),
    "routines, all outputs": Counted(described, 100),
    "routines, profiled": Counted(profiled, 100),
    "replayed frames": Counted(replayed(), 600),
    "traced frames": Counted(replayed("--trace", "--profile", "--json"), 300),
    "raced frames": Counted(replayed("--races"), 3),
    "Lua tests": Counted(lambda count: tested(count, "game:wait(5)"), 50),
    "Lua files": Counted(scripts, 20),
    "Lua expectations": Counted(expectations, 200),
}

TABLE: dict[str, Callable[[], Project]] = {
    "20 lines": small,
    "crates": lambda: game("crates", r"(?<=2 \* Y \+ 1, Tile \+ )3"),
    "ridge": lambda: game("ridge", r"(?<=nes\.set_camera\(Hero\.X - )\d+"),
    "swarm": lambda: game("swarm", r"(?<=ShipX < )232"),
    "a full ROM": lambda: full_rom(135),
    "300 units": lambda: units(300),
    "200 assets": lambda: pictures(40, 160),
    "the widest level": lambda: levels(1, 1024, 400),
    "a long song": lambda: songs(1, 120, 64),
}

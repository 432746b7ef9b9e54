"""The runtime's costs in cycles, and the transfer queue's bytes a frame on Nestopia."""

import random
import subprocess
import sys
import tempfile
from collections.abc import Sequence

from measuring import BUILD, HERE, meets

sys.path.insert(0, str(HERE.parent))
sys.path.insert(0, str(HERE.parent / "runtime"))
import projects
from projects import START, build, program
from tools.nescd import Build
from tools.nestopia import Console

# Values that the optimizer cannot know, since the NMI might change them.
OPAQUE = "var Stopwatch: byte absolute $4011; X: byte absolute $0700; Y: byte absolute $0701;"
LAP = "asm sta Stopwatch end;"
SPRITE = "nes.sprite_show(0);"
FRAMES = 100
COMMAND_CYCLES = 120


def cycles(built: Build, *routine: str, frames: int = 70) -> list[int]:
    addresses = [str(s["address"]) for s in built.result["symbols"] if s["name"] in routine]
    assert len(addresses) == len(routine), f"{routine} is not linked once"
    with tempfile.NamedTemporaryFile() as rom:
        rom.write(built.rom)
        rom.flush()
        command = [str(BUILD / "time-calls"), rom.name, str(frames), *addresses]
        output = subprocess.check_output(command)
    return [int(line) for line in output.split()]


def tile_uploads() -> list[bool]:
    writes = "nes.set_tile(1, 2, 3); nes.set_attribute(4, 5, 6);" * 2
    results = []
    for what, extra, most in (("", "", 120), (" and the shadow", "X := nes.get_tile(0, 0);", 150)):
        body = f"{START} nes.clear_background_updates(); {extra} {writes}"
        busy, idle, *_ = cycles(build(program(body, OPAQUE)), "runtime_upload_tiles")
        results.append(meets(f"four tile writes, with the lock{what}", busy, most=most))
    return [*results, meets("an idle tile queue", idle, most=12)]


def palette_upload() -> bool:
    def longest_nmi(calls: str) -> int:
        return projects.replay(program(START + calls), 3)["vblank_cycles"]["used"]

    added = longest_nmi("nes.set_sprite_palette(3, 1, 2, 3, 4)") - longest_nmi("")
    return meets("a full palette upload", added, most=300)


def show(what: str, figure: int) -> None:
    print(f"     {what}: {figure}")


def metasprites() -> None:
    def asset(name: str, count: int) -> projects.Json:
        parts = [projects.metasprite_part(i % 4 * 8, i // 4 * 8, i) for i in range(count)]
        frames = [projects.metasprite_frame(parts, duration=2)] * 2
        return projects.metasprite_asset(name, [{"name": "walk", "frames": frames}])

    for count in (4, 16):
        body = f"""nes.import_metasprite(hero); X := 50; Y := 60;
            for I := 0 to 1 do M[I] := nes.metasprite_create(hero.walk_0);
            M[2] := nes.metasprite_create(hero.walk_0); N := M[X and 1]; nes.metasprite_show(N);
            {LAP} nes.metasprite_set_position(N, X, Y); {LAP}
            {LAP} nes.metasprite_set_flip_horizontal(N, true); {LAP}
            {LAP} nes.metasprite_bounds(N, R); {LAP} X := R.X + R.Y + R.Width + R.Height; {START}"""
        variables = "I: byte; M: array[0..2] of metasprite; N: metasprite; R: nes_rect;"
        assets = projects.with_metasprites(asset("hero", count))
        move, flip, bounds = cycles(build(program(body, OPAQUE + variables), *assets))
        show(f"moving a metasprite of {count} parts", move)
        show("flipping it", flip)
    show("nes.metasprite_bounds", bounds)

    def first_pass(start: str) -> int:
        """From the main block's end to the first update."""
        create = f"M := nes.metasprite_create(hero.walk_0); {start}" * 8
        source = program(
            f"nes.import_metasprite(hero); {create} nes.on_update(Step); {START} {LAP}",
            f"{OPAQUE} M: metasprite; procedure Step; begin {LAP} end;",
        )
        return cycles(build(source, *projects.with_metasprites(asset("hero", 4))))[0]

    playing = first_pass("nes.metasprite_set_animation(M, hero.walk);")
    show("counting down 8 animations", playing - first_pass("nes.metasprite_hide(M);"))


def collisions() -> None:
    def place(name: str, x: str) -> str:
        return f"{name}.X := {x}; {name}.Y := Y; {name}.Width := X; {name}.Height := X;"

    queries = {
        "nes.collides, a hit": "nes.collides(A, B)",
        "nes.collides, a miss": "nes.collides(A, C)",
        "nes.point_in_rect, a hit": "nes.point_in_rect(X, Y, A)",
        "nes.point_in_rect, a miss": "nes.point_in_rect(X, Y, C)",
        "nes.background_collision": "nes.background_collision(X, Y)",
    }
    body = f"X := 20; Y := 30; {place('A', 'X')} {place('B', 'X + 5')} {place('C', 'X + 99')}"
    body += "".join(f"{LAP} Hit := {query}; {LAP}" for query in queries.values()) + START
    variables = "Hit: boolean absolute $0702; A, B, C: nes_rect;"
    files = {"map": ("1" * 32 + "\n") * 30}
    built = build(program(body, OPAQUE + variables), ["--collision-map", "map"], files)
    for what, figure in zip(queries, cycles(built), strict=True):
        show(what, figure)


def statement_cycles(statements: Sequence[str], counts: Sequence[int]) -> list[int]:
    """Runs each with its count in `Count`, and the queue empty, at the start of a frame."""
    laps = "".join(
        f"Count := {count}; nes.vram_flush; nes.wait_frame; {LAP} nes.{statement}; {LAP}"
        for statement, count in zip(statements, counts, strict=True)
    )
    variables = """Address: word absolute $0702; Count: byte absolute $0704;
        Data: array[0..191] of byte; Column: array[0..29] of byte; Line: array[0..31] of byte;
        Name: array[0..3] of byte;"""
    body = f"Address := $2000; for X := 0 to 31 do Line[X] := 'a'; X := 0; {START} {laps}"
    figures = cycles(build(program(body, OPAQUE + variables)), frames=3 * len(counts) + 10)
    assert len(figures) == len(counts)
    return figures


def queuing() -> list[bool]:
    """Times whole statements, arguments included, and judges the count that fares worst."""
    results = []
    rows = [*range(1, 34), 64, 192]
    for call, counts in (
        ("vram_copy(Address, Data, Count)", rows),
        ("vram_copy($2000, Data, {count})", rows),
        ("vram_copy_column(Address, Column, Count)", range(1, 31)),
        ("vram_copy_column(Address, Data, Count)", range(1, 31)),
        ("vram_copy_column($2000, Column, {count})", range(1, 31)),
        ("vram_fill(Address, Y, Count)", rows),
        ("print(0, 1, '{text}')", range(1, 33)),
        ("print(X, Y, '{text}')", range(1, 33)),
        ("print(X, Y, Line)", [32]),
        ("print(X, Y, Name)", [4]),
    ):
        statements = [call.format(count=count, text="a" * count) for count in counts]
        figures = zip(statement_cycles(statements, counts), counts, strict=True)
        over = {count: figure - 16 * count for figure, count in figures}
        misses = [count for count in over if over[count] > COMMAND_CYCLES]
        what = f"nes.{call}, cycles beyond 16 a byte"
        if misses:
            what += f" ({len(misses)} counts miss, the last {misses[-1]})"
        results.append(meets(what, max(over.values()), most=COMMAND_CYCLES))
    numbers = ["print_number(X, Y, Address, 5)"]
    show("nes.print_number of 8192, with its conversion", statement_cycles(numbers, [5])[0])
    return results


def bytes_a_frame(call: str, count: int, constant: Sequence[int] = (0,)) -> float:
    """Each update fills the queue with `call`, and counts. OAM is uploaded in every frame."""
    declarations = f"""const Constant: array[0..{len(constant) - 1}] of byte = (
        {", ".join(map(str, constant))});
        var Data: array[0..199] of byte; Queued: word = 0;
        procedure Step; begin
            while nes.vram_fits({count}) do begin nes.{call}; inc(Queued) end
        end;"""
    built = build(program(f"{SPRITE} nes.on_update(Step); {START}", declarations))
    totals = []
    with Console(built.rom) as console:
        console.boot()
        for frames in (10, FRAMES):
            console.run(frames)
            totals.append(int.from_bytes(built.read(console.ram(), "Queued"), "little"))
    return (totals[1] - totals[0]) * count / FRAMES


def throughput() -> list[bool]:
    noise = random.Random(1).randbytes(116)
    scenery = [(1, 2)[i % 2] if i % 29 < 20 else i // 29 for i in range(160)]
    figures = (
        ("one long copy", bytes_a_frame("vram_copy($2000, Data, 198)", 198), 192),
        ("rows of 32", bytes_a_frame("vram_copy($2000, Data, 32)", 32), 160),
        ("fills of 64", bytes_a_frame("vram_fill($2000, 1, 64)", 64), 320),
        ("constant noise", bytes_a_frame("vram_copy($2000, Constant, 116)", 116, noise), 212),
        ("constant scenery", bytes_a_frame("vram_copy($2000, Constant, 160)", 160, scenery), 212),
    )
    return [meets(f"bytes a frame, {what}", figure, least=least) for what, figure, least in figures]


def main() -> int:
    results = [*tile_uploads(), palette_upload(), *throughput(), *queuing()]
    metasprites()
    collisions()
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

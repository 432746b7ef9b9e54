"""Random transfers on Nestopia, against a plain model of the nametables."""

import random
import unittest

from projects import START, build, program, try_build
from tools.nestopia import Console

SHADOW_COPY = "for W := 0 to 959 do if nes.get_tile(lo(W) and 31, lo(W shr 5)) = 0 then inc(N);"
# Where runs cross into the attributes, or into the next nametable.
SEAMS = [0x2000, 0x23C0, 0x2400, 0x27C0, 0x2800, 0x2C00, 0x3000]


def random_command(rng, tables, longest):
    """Gives a call, and the (address, value) pairs that it writes."""
    count = rng.choice([1, 2, 8, 9, 32, 48, longest, rng.randint(1, longest)])
    address = rng.choice([rng.randrange(0x2000, 0x3000), rng.choice(SEAMS) - rng.randint(0, count)])
    kind, table = rng.choice(["copy", "copy_column", "fill"]), rng.choice(list(tables))
    step, data = 1, tables[table][:count]
    if kind == "fill":
        table = rng.randrange(256)
        data = [table] * count
    elif kind == "copy_column":
        count = min(count, 40)
        step, data = 32, data[:count]
    writes = [(address + step * i, value) for i, value in enumerate(data)]
    is_inside = address >= 0x2000 and writes[-1][0] <= 0x2FFF
    call = f"Room({count}); nes.vram_{kind}({address}, {table}, {count});"
    return call, writes if is_inside else []


def declarations(tables):
    constants = "".join(
        f"{name}: array[0..{len(data) - 1}] of byte = ({', '.join(map(str, data))});\n"
        for name, data in tables.items()
        if name != "Ram"
    )
    return f"""const {constants}
var Ram: array[0..199] of byte; N: byte = 0; W: word; Done: boolean; Dropped: byte;
procedure Room(Count: byte); begin while not nes.vram_fits(Count) do nes.wait_frame end;"""


class Transfers(unittest.TestCase):
    def compare(self, seed, mirroring, longest, extra="", has_shadow=False):
        rng = random.Random(seed)
        tables = {
            "Ram": [(7 * i + 1) % 256 for i in range(200)],
            "Noise": list(rng.randbytes(200)),
            "Runs": [rng.choice([1, 2, 2, 2, 3]) for _ in range(60)],
        }
        commands = [random_command(rng, tables, longest) for _ in range(60)]
        calls = [call for call, _ in commands]
        if longest <= 192:
            calls[20:20], calls[30:30] = ["nes.screen_off;"], ["nes.screen_on;"]
        body = f"""for N := 0 to 199 do Ram[N] := 7 * N + 1; {START} {extra} {" ".join(calls)}
            nes.vram_flush; Dropped := nes.vram_dropped(); Done := true;
            {SHADOW_COPY * has_shadow}"""
        built = build(program(body, declarations(tables)), ["--mirroring", mirroring])

        pages = [bytearray(1024), bytearray(1024)]
        for address, value in (write for _, writes in commands for write in writes):
            pages[address >> (10 if mirroring == "vertical" else 11) & 1][address % 1024] = value
        with Console(built.rom) as console:
            console.boot()
            console.run(80)
            state = console.state()
        self.assertEqual(built.read(state.ram, "Done"), b"\1")
        self.assertEqual(built.read(state.ram, "Dropped")[0], sum(not w for _, w in commands))
        self.assertEqual([state.nametables[:1024], state.nametables[-1024:]], pages)
        if has_shadow:
            self.assertEqual(built.read(state.ram, "runtime_background_shadow"), pages[0][:960])

    def test_beside_oam(self):
        self.compare(1, "vertical", 192, "nes.sprite_show(0);")

    def test_alone(self):
        self.compare(2, "horizontal", 246)

    def test_the_shadow_follows_horizontal_mirroring(self):
        self.compare(3, "horizontal", 192, has_shadow=True)

    def test_the_shadow_follows_vertical_mirroring(self):
        self.compare(4, "vertical", 150, has_shadow=True)

    def test_every_count_at_the_end_of_the_nametables(self):
        """Each command just fits, and is then tried one address later, where it is dropped."""
        variables = """var Data: array[0..199] of byte; Count: byte absolute $0700; N: byte;
            Dropped: byte; Address: word;"""
        for call, step, last in (("copy", 1, 60), ("copy_column", 32, 40), ("fill", 1, 20)):
            source = "Count" if call == "fill" else "Data"
            queue = f"nes.vram_{call}(Address, {source}, Count);"
            step_routine = f"""procedure Step; begin
                Dropped := nes.vram_dropped();
                if Count = {last} then exit;
                inc(Count); for N := 0 to Count - 1 do Data[N] := Count + N;
                Address := $2FFF - (Count - 1) * {step}; {queue} inc(Address); {queue}
                Address := $2000; {queue}
            end; const Only: nes_scene = (Update: Step);"""
            for start, flags in (
                (f"nes.on_update(Step); {START}", []),
                (f"nes.on_update(Step); {START}", ["-O0"]),
                ("nes.run_scene(Only)", []),
            ):
                with self.subTest(call=call, start=start, flags=flags):
                    text = program(f"Count := 0; {start}", variables + step_routine)
                    built = build(text, ["--mirroring", "vertical", *flags])
                    self.follow(built, step, last, is_fill=call == "fill")

    def follow(self, built, step, last, is_fill):
        expected = bytearray(2048)
        with Console(built.rom) as console:
            console.boot()
            while console.ram()[0x700] < 2:
                console.run()
            for count in range(1, last + 1):
                for start in (0x2FFF - (count - 1) * step, 0x2000):
                    for i in range(count):
                        expected[(start + i * step) % 2048] = (count + i * (not is_fill)) % 256
                state = console.state()
                self.assertEqual(state.nametables[:2048], expected, f"after {count} bytes")
                self.assertEqual(built.read(state.ram, "Dropped")[0], count)
                console.run()

    def test_a_constant_count_must_fit_the_sure_share(self):
        def errors(call):
            source = program(f"{START} nes.sprite_show(0); {call}", "var D: array[0..9] of byte;")
            return [error["message"] for error in try_build(source).errors()]

        self.assertEqual(errors("nes.vram_fill($2000, 0, 192)"), [])
        self.assertEqual(errors("nes.vram_copy($2000, D, 255)"), [])
        (message,) = errors("nes.vram_fill($2000, 0, 220)")
        self.assertIn("largest command", message)

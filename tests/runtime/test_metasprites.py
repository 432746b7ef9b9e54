"""Random metasprite calls on Nestopia, against a plain model of drawing, timing and bounds."""

import random
import unittest
from dataclasses import dataclass

from projects import (
    START,
    build,
    metasprite_asset,
    metasprite_frame,
    metasprite_part,
    program,
    with_metasprites,
)
from tools.nestopia import Console

PASSES = 60
EDGES = [0, 1, 7, 8, 9, 120, 127, 128, 129, 231, 232, 233, 240, 247, 248, 249, 255]


def random_frame(rng, part_count):
    offsets = rng.choice([range(-16, 9), [-128, -127, -8, 0, 119], [-127, 0, 120]])
    parts = [
        metasprite_part(rng.choice(offsets), rng.choice(offsets), *rng.randbytes(2))
        for _ in range(part_count)
    ]
    frame = metasprite_frame(parts, duration=rng.randint(1, 3))
    if rng.random() < 0.3:
        frame["collision_box"] = {"x": rng.randint(-128, 0), "y": -3, "width": 128, "height": 7}
    return frame


def random_asset(rng, name, most_parts):
    counts = [most_parts, *(rng.randint(0, most_parts) for _ in range(5))]
    frames = [random_frame(rng, count) for count in counts]
    groups = (frames[:1], frames[1:3], frames[3:])
    return metasprite_asset(
        name,
        [{"name": f"a{i}", "frames": g, "loop": rng.random() < 0.5} for i, g in enumerate(groups)],
    )


@dataclass
class Instance:
    asset: dict
    entries: list
    frame: dict
    x: int = 0
    y: int = 0
    horizontal: bool = False
    vertical: bool = False
    is_shown: bool = False
    animation: dict | None = None
    step: int = 0
    counter: int = 0

    def start(self, step):
        self.step, self.frame = step, self.animation["frames"][step]
        self.counter = self.frame["duration"]

    def advance(self):
        if not self.counter:
            return
        self.counter -= 1
        following = self.step + 1
        if not self.counter and (
            following < len(self.animation["frames"]) or self.animation["loop"]
        ):
            self.start(following % len(self.animation["frames"]))

    def place(self, x, y, width, height):
        return (
            self.x + (-x - width if self.horizontal else x),
            self.y + (-y - height if self.vertical else y),
        )

    def draw(self, oam):
        flips = 0x40 * self.horizontal | 0x80 * self.vertical
        for entry, part in zip(self.entries, self.frame["sprites"], strict=False):
            left, top = self.place(part["x"], part["y"], 8, 8)
            if self.is_shown and 0 <= left <= 248 and 1 <= top <= 232:
                oam[entry] = (top - 1, part["tile"], (part["attributes"] ^ flips) & 0xE3, left)

    def bounds(self):
        xs, ys = ([part[axis] for part in self.frame["sprites"]] for axis in "xy")
        if "collision_box" in self.frame:
            x, y, width, height = self.frame["collision_box"].values()
        elif xs:
            x, y, width, height = min(xs), min(ys), max(xs) + 8 - min(xs), max(ys) + 8 - min(ys)
        else:
            return [0] * 4
        left, top = self.place(x, y, width, height)
        is_inside = 0 <= left <= 256 - width and 0 <= top <= 256 - height
        return [left, top, width, height] if is_inside else [0] * 4


def random_call(rng, instance, assets, axes):
    """Changes the model, and gives the call's name and its arguments after the instance."""
    asset = rng.choice([instance.asset, *assets])
    animation = rng.choice(asset["animations"])
    name, is_own = f"{asset['name']}.{animation['name']}", asset is instance.asset
    kind = rng.choice(["move", "move", "show", "frame", "animation", "restart", *axes])
    if kind == "move":
        instance.x, instance.y = (rng.choice([*EDGES, rng.randrange(256)]) for _ in "xy")
        return "set_position", instance.x, instance.y
    if kind == "show":
        instance.is_shown = rng.random() < 0.8
        return ("show" if instance.is_shown else "hide",)
    if kind == "frame":
        step = rng.randrange(len(animation["frames"]))
        if is_own:
            instance.frame, instance.animation, instance.counter = (
                animation["frames"][step],
                None,
                0,
            )
        return "set_frame", f"{name}_{step}"
    if kind == "animation":
        if is_own and instance.animation is not animation:
            instance.animation = animation
            instance.start(0)
        return "set_animation", name
    if kind == "restart":
        if instance.animation:
            instance.start(0)
        return ("restart_animation",)
    setattr(instance, kind, rng.random() < 0.5)
    return f"set_flip_{kind}", getattr(instance, kind)


def script(rng, instances, assets, axes):
    """Gives the arms of the update's `case`, and what each pass leaves in OAM and in `Seen`."""
    arms, expected = [], []
    for number in range(PASSES):
        calls, oam, seen = [], {}, []
        for index, instance in enumerate(instances):
            instance.advance()
            name, *arguments = random_call(rng, instance, assets, axes)
            calls.append(
                f"nes.metasprite_{name}({', '.join(map(str, [f'M[{index}]', *arguments]))})"
            )
            instance.draw(oam)
            seen += [*instance.bounds(), bool(instance.animation) and not instance.counter]
        arms.append(f"{number}: begin {'; '.join(calls)} end;")
        expected.append((oam, seen))
    return "\n".join(arms), expected


def declarations(arms, count):
    return f"""
const Only: nes_scene = (Update: Step);
var M: array[0..{count - 1}] of metasprite; Seen: array[0..{5 * count - 1}] of byte; Pass: byte = 0;
procedure Step;
var I: byte; R: nes_rect;
begin
  case Pass of {arms} end;
  inc(Pass);
  for I := 0 to {count - 1} do
  begin
    nes.metasprite_bounds(M[I], R);
    Seen[5 * I] := R.X; Seen[5 * I + 1] := R.Y; Seen[5 * I + 2] := R.Width;
    Seen[5 * I + 3] := R.Height; Seen[5 * I + 4] := ord(nes.metasprite_animation_finished(M[I]))
  end
end;"""


def visible(oam):
    entries = {n: oam[4 * n : 4 * n + 4] for n in range(64) if oam[4 * n] != 0xFF}
    return {n: (y, tile, bits & 0xE3, x) for n, (y, tile, bits, x) in entries.items()}


class Metasprites(unittest.TestCase):
    def compare(self, seed, sizes, axes, named=(), start=f"nes.on_update(Step); {START}"):
        rng = random.Random(seed)
        assets = {size: random_asset(rng, f"size{size}", size) for size in sorted(set(sizes))}
        free = [entry for entry in range(64) if entry not in named]
        body = [f"nes.import_metasprite(size{size});" for size in assets]
        body += [f"nes.sprite_hide({entry});" for entry in named]
        instances = []
        for index, size in enumerate(sizes):
            frame = assets[size]["animations"][1]["frames"][1]
            instances.append(Instance(assets[size], free[:size], frame))
            del free[:size]
            body.append(f"M[{index}] := nes.metasprite_create(size{size}.a1_1);")
        arms, expected = script(rng, instances, list(assets.values()), axes)
        source = program("\n".join([*body, start]), declarations(arms, len(sizes)))
        built = build(source, *with_metasprites(*assets.values()))
        with Console(built.rom) as console:
            console.boot()
            console.run()
            for number, (oam, seen) in enumerate(expected):
                self.assertEqual(list(built.read(console.ram(), "Seen")), seen, f"pass {number}")
                console.run()
                self.assertEqual(visible(console.state().oam), oam, f"pass {number}")
        self.assertGreater(sum(len(oam) for oam, _ in expected), PASSES)

    def test_without_flips(self):
        self.compare(1, [6, 6, 6], [])

    def test_several_assets_around_named_sprites(self):
        self.compare(2, [5, 0, 9, 5], ["horizontal"], named=(0, 3, 4, 12))

    def test_under_scenes(self):
        self.compare(3, [8, 3, 8], ["vertical"], start="nes.run_scene(Only)")

    def test_a_frame_that_fills_oam(self):
        self.compare(4, [64], ["horizontal", "vertical"])

    def test_instances_that_fill_oam(self):
        self.compare(5, [16, 16, 16, 16], ["horizontal", "vertical"])

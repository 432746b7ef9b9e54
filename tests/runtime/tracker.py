"""Songs for the tests: their text, what the manual says that they sound like, and what a ROM plays.

A frame is four channels, each None when silent and else (volume, duty, period).
"""

import math
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from projects import START, program, run_client

# Real files, which are not part of the project.
DATA = Path(os.environ.get("NESCD_DATA", "../shared/data"))
DEPTHS = (1, 1.5, 2.5, 4, 5, 7, 10, 12, 14, 17, 22, 30, 44, 64, 96, 128)
NAMES = ("C-", "C#", "D-", "D#", "E-", "F-", "F#", "G-", "G#", "A-", "A#", "B-")
EMPTY = "... .. ."
TRIANGLE, NOISE = 2, 3
SILENCE = (None,) * 4
FRAMES_A_RUN = 2500  # as many as a test may print


def clamp(value, most):
    return max(0, min(most, value))


def period_of(note):
    return clamp(round(1789773 / (16 * 440 * 2 ** ((clamp(note, 95) - 45) / 12))) - 1, 2047)


def note_of(name):
    return int(name[0], 16) if name[2] == "#" else NAMES.index(name[:2]) + 12 * int(name[2])


def plain_period(name):
    return 15 - note_of(name) if name[2] == "#" else period_of(note_of(name))


def track(*patterns, speed=6, tempo=150, name="song"):
    """Each pattern is played once, and is a list of rows such as "C-3 00 F 4A2 : --- .. ."."""
    lines = [f'TRACK {len(patterns[0])} {speed} {tempo} "{name}"', "COLUMNS : 1 1 1 1 1"]
    lines += [f"ORDER {i:02X} :" + f" {i:02X}" * 5 for i in range(len(patterns))]
    for number, rows in enumerate(patterns):
        lines.append(f"PATTERN {number:02X}")
        for i, row in enumerate(rows):
            cells = [cell.strip() or EMPTY for cell in (row + ":" * 4).split(":")[:5]]
            lines.append(f"ROW {i:02X} : " + " : ".join(cells))
    return "\n".join(lines) + "\n"


@dataclass
class Sequence:
    loop: int
    release: int
    setting: int
    values: list
    at: int = 0
    is_released: bool = False

    def step(self):
        if self.at >= len(self.values):
            return None
        value = self.values[self.at]
        if self.at == self.release and not self.is_released:
            self.at = self.loop if 0 <= self.loop < self.release else self.at
        elif self.at == len(self.values) - 1 and self.loop >= max(self.release, 0):
            self.at = self.loop
        else:
            self.at += 1
        return value


@dataclass
class Voice:
    channel: int
    macros: dict
    instruments: dict
    is_open: bool = False
    instrument: int = -1
    note: int = 0
    period: int = 0
    target: int = 0
    column: int = 120
    level: int = 15
    duty: int = 0
    arpeggio: int = 0
    cut: int = -1
    slide: str = ""
    amount: int = 0
    effects: dict = field(default_factory=lambda: dict.fromkeys("47AV", 0) | {"P": 0x80})
    phases: dict = field(default_factory=lambda: {"4": 0, "7": 0})
    sequences: dict = field(default_factory=dict)

    def tuned(self, note):
        # The driver keeps a noise note in a byte, which shows only in the length of a slide.
        return (note + 48) % 256 if self.channel == NOISE else period_of(note)

    def moved(self, note):
        return note if self.channel == NOISE else clamp(note, 95)

    def bent(self, amount):
        if self.channel == NOISE:
            return (self.period + amount + 1024) % 2048 - 1024
        return clamp(self.period + amount, 2047)

    def start_slide(self, letter, value):
        if self.slide == "0":
            self.period = self.tuned(self.note)
        if letter == "3" and self.slide not in ("3", "Q", "R"):
            self.target = self.period
        self.slide, self.amount = letter if value or letter in "QR" else "", value
        if letter in "QR":
            self.note = self.moved(self.note + (value & 15) * (1 if letter == "Q" else -1))
            self.target, self.amount = self.tuned(self.note), (value >> 4) * 2 + 1

    def strike(self, name):
        self.note = note_of(name)
        if self.slide != "3" or not self.is_open:
            self.period = self.tuned(self.note)
        self.target = self.tuned(self.note)
        self.slide = "" if self.slide in ("Q", "R") else self.slide
        self.is_open, self.level, self.duty, self.cut = True, 15, self.effects["V"], -1
        self.sequences = {
            kind: Sequence(*self.macros[kind, index])
            for kind, index in enumerate(self.instruments.get(self.instrument, ()))
            if (kind, index) in self.macros
        }

    def read(self, note, instrument, volume, effects):
        self.instrument = self.instrument if instrument == ".." else int(instrument, 16)
        self.column = self.column if volume == "." else int(volume, 16) * 8
        for letter, value in effects:
            if letter in "0123":
                self.start_slide(letter, value)
            elif letter in "QR" and self.slide == "3":
                self.slide = ""
            elif letter in self.effects:
                self.effects[letter] = value
                self.duty = value if letter == "V" else self.duty
                if letter in self.phases and value < 16:
                    self.phases[letter] = 0
        if note == "---":
            self.is_open = False
        elif note == "===":
            for sequence in self.sequences.values():
                if sequence.release >= 0 and not sequence.is_released:
                    sequence.at, sequence.is_released = sequence.release, True
        elif note != "...":
            self.strike(note)
        for letter, value in effects:
            if letter in "QR":
                self.start_slide(letter, value)
            elif letter == "S":
                self.cut = value

    def move_slide(self):
        if self.slide == "0":
            steps = (0, self.amount >> 4, self.amount & 15)
            self.period = self.tuned(self.note + steps[self.arpeggio])
            is_short = self.arpeggio == 1 and not steps[2]
            self.arpeggio = 0 if is_short else (self.arpeggio + 1) % 3
        elif self.slide in ("1", "2"):
            self.period = self.bent(self.amount * (1 if self.slide == "2" else -1))
        elif self.slide:
            self.period += max(-self.amount, min(self.amount, self.target - self.period))
            self.slide = "" if self.period == self.target and self.slide != "3" else self.slide

    def apply(self, kind, sequence):
        value = sequence.step()
        if value is None:
            if (kind, sequence.setting) == (1, 1):
                self.period, sequence.setting = self.tuned(self.note), 0
        elif kind == 0:
            self.level = value
        elif kind == 1:
            note = value if sequence.setting == 1 else self.note + value
            self.period = self.tuned(note)
            self.note = self.moved(note) if sequence.setting == 2 else self.note
        elif kind == 4:
            self.duty = value
        else:
            if (kind, sequence.setting) == (2, 1):
                self.period = self.tuned(self.note)
            self.period = self.bent(value * (16 if kind == 3 else 1))

    def wave(self, letter, phase):
        step = phase % 16 if phase % 32 < 16 else 15 - phase % 16
        height = int(DEPTHS[self.effects[letter] & 15] * math.sin(step * math.pi / 32))
        return height if phase < 32 else -height

    def frame(self):
        self.is_open &= self.cut != 0
        self.cut -= 1
        self.column = clamp(self.column + (self.effects["A"] >> 4) - (self.effects["A"] & 15), 120)
        for letter in self.phases:
            self.phases[letter] = (self.phases[letter] + (self.effects[letter] >> 4)) % 64
        if not self.is_open:
            return None
        self.move_slide()
        for kind, sequence in self.sequences.items():
            self.apply(kind, sequence)
        product = self.level * (self.column // 8)
        volume = max(1, product // 15 - self.wave("7", self.phases["7"] // 2) // 2)
        period = self.bent(0x80 - self.effects["P"] - self.wave("4", self.phases["4"]))
        if not product:
            return None
        if self.channel == NOISE:
            return volume, self.duty & 1, 15 - period % 16
        return (15, 0, period) if self.channel == TRIANGLE else (volume, self.duty & 3, period)


def parse_cell(text):
    note, instrument, volume, *effects = text.split()
    return note, instrument, volume, [(e[0], int(e[1:], 16)) for e in effects if e != "..."]


class Song:
    """The song at `position`, from 1, played by the plain reading of the manual."""

    def __init__(self, text, position=1, is_sound=False):
        shared, *tracks = re.split(r"^TRACK", text, flags=re.M)

        def table(command):
            found = re.findall(rf"^{command} ([-\d :]*)", shared, re.M)
            return [[int(word) for word in line.replace(":", " ").split()] for line in found]

        macros = {(m[0], m[1]): (*m[2:5], m[5:]) for m in table("MACRO")}
        instruments = {numbers[0]: numbers[1:] for numbers in table("INST2A03")}
        self.voices = [Voice(channel, macros, instruments) for channel in range(4)]
        self.grooves = {numbers[0]: numbers[2:] for numbers in table("GROOVE")}
        own = tracks[position - 1]
        self.rows, self.speed, self.tempo = map(int, own.split()[:3])
        is_grooved = any(position in songs for songs in table("USEGROOVE"))
        self.groove = list(self.grooves[self.speed]) if is_grooved else []
        self.order = [line.split() for line in re.findall(r"^ORDER .. :(.*)", own, re.M)]
        self.cells = {
            (pattern[:2], int(row, 16), channel): parse_cell(cell)
            for pattern in own.split("\nPATTERN ")[1:]
            for row, cells in re.findall(r"^ROW (..) :(.*)", pattern, re.M)
            for channel, cell in enumerate(cells.split(" : "))
        }
        self.is_sound = is_sound
        self.place = (0, 0)
        self.waiting = {}  # by channel: the frame at which a cell is due, and the cell
        self.first_frames = {}  # by place
        self.length = self.loop_frame = None  # of the first pass
        self.notes = [[], [], [], []]  # (frame, name, period), in the first pass

    def play_row(self, frame):
        position, row = self.place
        met = {}
        for channel, pattern in enumerate(self.order[position]):
            cell = self.cells.get((pattern, row, channel), parse_cell(EMPTY))
            for letter, value in cell[3]:
                met[letter] = value
                if letter == "O":
                    self.groove = list(self.grooves[value])
                elif letter == "F" and (value < 32 or not self.tempo):
                    self.speed, self.groove = max(value, 1), []
                elif letter == "F":
                    self.tempo = value
            own = [effect for effect in cell[3] if effect[0] not in "BCDFO"]
            if channel < 4 and (own or " ".join(cell[:3]) != EMPTY):
                if channel in self.waiting:
                    self.voices[channel].read(*self.waiting[channel][1])
                self.waiting[channel] = (frame + dict(own).get("G", 0), cell)
                if cell[0] not in ("...", "---", "===") and self.length is None:
                    self.notes[channel].append((frame, cell[0], plain_period(cell[0])))
        if self.groove:
            self.speed, self.groove = self.groove[0], self.groove[1:] + self.groove[:1]
        if "C" in met:
            return None
        if "B" in met:
            return min(met["B"], len(self.order) - 1), 0
        if "D" in met or row + 1 == self.rows:
            return (position + 1) % len(self.order), min(met.get("D", 0), self.rows - 1)
        return position, row + 1

    def play(self, count):
        frames, clock = [], 0
        while len(frames) < count:
            now = len(frames)
            if clock <= 0:
                if self.length is None and (not self.place or self.place in self.first_frames):
                    self.length, self.loop_frame = now, self.first_frames.get(self.place)
                if not self.place or (self.is_sound and self.length):
                    break
                self.first_frames.setdefault(self.place, now)
                self.place = self.play_row(now)
                clock += 3600 - 24 * (self.tempo or 150) % self.speed
            clock -= 24 * (self.tempo or 150) // self.speed
            for channel in [c for c, (due, _) in self.waiting.items() if due <= now]:
                self.voices[channel].read(*self.waiting.pop(channel)[1])
            frames.append(tuple(voice.frame() for voice in self.voices))
        return frames + [SILENCE] * (count - len(frames))


def run_script(source, script, files, arguments=()):
    """What a Lua test of the program prints."""
    lua = f'test("run", function(game) {script} end, {{frames = 100000}})'
    result, _ = run_client("test", source, ["t.lua", *arguments], {**files, "t.lua": lua})
    if not result.get("ok"):
        raise AssertionError(f"{result}\n{source}")
    return result["tests"][0]["output"]


# Prints the registers as they stand after each frame from `first` on.
REGISTERS = """
    local values, at, writes, frames = {}, 1, game:apu_writes(), {}
    for frame = 1, game:frame() do
      while writes[at] and writes[at].frame <= frame do
        values[writes[at].address - 0x4000] = writes[at].value
        at = at + 1
      end
      for _, register in ipairs({0, 2, 3, 4, 6, 7, 8, 10, 11, 12, 14, 15}) do
        if frame >= first then
          frames[#frames + 1] = string.format("%02x", values[register] or 0)
        end
      end
    end
    print(table.concat(frames))
"""


def heard(source, count, files, arguments=()):
    """Frames 1 to `count`, from the program's writes to the APU."""
    registers = b""
    for first in range(1, count + 1, FRAMES_A_RUN):
        script = f"local first = {first} game:wait({min(count, first + FRAMES_A_RUN - 1)})"
        registers += bytes.fromhex(run_script(source, script + REGISTERS, files, arguments))
    channels = []
    for at in range(0, len(registers), 3):
        control, low, high = registers[at : at + 3]
        state = (control & 15, control >> 6, (high & 7) << 8 | low)
        if at // 3 % 4 == TRIANGLE:
            state = (15 if control & 0x7F else 0, 0, state[2])
        elif at // 3 % 4 == NOISE:
            state = (control & 15, low >> 7, low & 15)
        channels.append(state if state[0] else None)
    return [tuple(channels[at : at + 4]) for at in range(0, len(channels), 4)]


def player(name, kind="music"):
    return program(f"nes.play_{kind}(Song); {START}", f"const Song: nes_{kind} = '{name}';")

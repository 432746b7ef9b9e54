"""Music, sounds and tones, by their writes to the APU and by what Nestopia makes of them."""

import array
import itertools
import json
import random
import unittest

from projects import START, build, program, replay, try_build
from tools.nestopia import Console
from tracker import DATA, NAMES, SILENCE, Song, heard, period_of, player, run_script, track

SAMPLES_A_SECOND = 48000


def random_macro(rng, kind, index):
    setting = rng.randrange((1, 3, 2, 1, 1)[kind])
    low, high = ((0, 15), (-14, 14), (-9, 9), (-2, 2), (0, 3))[kind]
    if (kind, setting) == (1, 1):
        low, high = 0, 95
    values = [rng.randint(low, high) for _ in range(rng.choice((1, 3, 9, 30)))]
    if kind in (1, 2, 3) and (kind, setting) != (1, 1) and rng.random() < 0.3:
        values[rng.randrange(len(values))] = rng.choice((-128, 127))
    loop, release = (rng.choice((-1, rng.randrange(len(values)))) for _ in range(2))
    return f"MACRO {kind} {index} {loop} {release} {setting} : {' '.join(map(str, values))}\n"


def random_cell(rng, channel, letters):
    if rng.random() < 0.4:
        return ""
    note = f"{rng.randrange(16):X}-#" if channel == 3 else f"{rng.choice(NAMES)}{rng.randrange(8)}"
    note = rng.choice((note, note, note, note, "...", "...", "---", "==="))
    effects = []
    for letter in rng.sample(letters, min(len(letters), rng.choice((0, 1, 1, 2)))):
        most = {"G": 2, "S": 9, "F": 9, "O": 1}.get(letter, 255)
        value = rng.choice((0, rng.randint(0, most), rng.randint(0, most)))
        if letter == "F":
            value = rng.choice((rng.randint(4, 9), rng.randint(90, 190)))
        if letter not in "0123QR" or not any(effect[0] in "0123QR" for effect in effects):
            effects.append(f"{letter}{value:02X}")
    instrument = rng.choice(("..", f"{rng.randrange(6):02X}"))
    return " ".join((note, instrument, rng.choice(f"...{rng.randrange(16):X}"), *effects))


def random_song(seed):
    """Uses some of the features, so that each seed compiles another driver."""
    rng = random.Random(seed)
    letters = rng.sample("012347AFGOPQRSV", rng.choice((0, 1, 3, 6, 15)))
    kinds = rng.sample(range(5), rng.randint(0, 5))
    text = "".join(random_macro(rng, kind, index) for kind in kinds for index in range(4))
    for index in range(5):
        text += f'INST2A03 {index} {" ".join(str(rng.randint(-1, 3)) for _ in range(5))} ""\n'
    text += "GROOVE 0 3 : 5 4 7\nGROOVE 1 2 : 6 4\n"
    patterns = [
        [" : ".join(random_cell(rng, channel, letters) for channel in range(4)) for _ in range(8)]
        for _ in range(3)
    ]
    order = [rng.choice(patterns) for _ in range(5)]
    last = ["C-3 .. . : C-3 .. . : C-3 .. . : 0-# .. .", *[""] * 7]
    last[rng.randrange(1, 8)] = ":::: ... .. . " + rng.choice(("B02", "B7F", "C00", "D03", "..."))
    return text + track(*order, last, speed=rng.randint(4, 7), tempo=rng.choice((150, 131, 0, 180)))


def play(text, frames, kind="music"):
    return heard(player("song.txt", kind), frames, {"song.txt": text})


def diagnostics(text, name="song.txt"):
    return try_build(player(name), files={"song.txt": text}).result["diagnostics"]


class SongCase(unittest.TestCase):
    def assert_frames(self, got, wanted):
        for frame, (one, other) in enumerate(zip(got, wanted, strict=True)):
            self.assertEqual(one, other, f"frame {frame}")


class Songs(SongCase):
    def test_random_songs_play_as_the_manual_says(self):
        for seed in range(60):
            with self.subTest(seed):
                text, is_sound = random_song(seed), seed % 4 == 3
                got = play(text, 700, "sound" if is_sound else "music")
                self.assert_frames(got, Song(text, is_sound=is_sound).play(700))

    def test_songs_and_sounds_share_one_driver(self):
        files = {f"{seed}.txt": random_song(seed) for seed in range(100, 106)}
        songs = "".join(f"M{n[:3]}: nes_music = '{n}'; S{n[:3]}: nes_sound = '{n}';" for n in files)
        starts = "".join(f"nes.play_music(M{n[:3]}); nes.play_sound(S{n[:3]});" for n in files)
        for seed in (100, 103, 105):
            body = f"{starts} nes.play_music(M{seed}); nes.play_sound(S104); {START}"
            got = heard(program(body, "const " + songs), 900, files)
            sound = Song(files["104.txt"], is_sound=True)
            borrowed = sound.play(900)[: sound.length]
            self.assert_frames(got, borrowed + Song(files[f"{seed}.txt"]).play(900)[sound.length :])

    def test_known_values(self):
        rows = ["A-3 .. 8 V02 : A-3 .. . 047 : A-3 .. . 102 : 9-# .. . V01", "--- .. . C00"]
        wanted = [
            ((8, 2, 253), (15, 0, 253), (15, 0, 251), (15, 1, 6)),
            ((8, 2, 253), (15, 0, 201), (15, 0, 249), (15, 1, 6)),
            (None, (15, 0, 169), (15, 0, 247), (15, 1, 6)),
            (None, (15, 0, 253), (15, 0, 245), (15, 1, 6)),
            SILENCE,
        ]
        self.assert_frames(play(track(rows, speed=2), 5), wanted)

    def test_a_delay_may_be_longer_than_its_row(self):
        text = track(
            ["C-3 .. . G08", "", "D-3 .. 4 G09", "E-3 .. . G02", "F-3 .. . G07", "G-3 .. ."]
        )
        for kind in ("music", "sound"):
            self.assert_frames(play(text, 80, kind), Song(text, is_sound=kind == "sound").play(80))

    def test_a_song_may_start_in_a_groove(self):
        text = "GROOVE 0 2 : 1 3\nUSEGROOVE : 1\n" + track(["A-3 .. .", "--- .. .", ""], speed=0)
        sounding = [i for i, frame in enumerate(play(text, 13)) if frame[0]]
        self.assertEqual(sounding, [0, 5, 6, 7, 12])

    def test_a_song_links_only_the_effects_that_it_uses(self):
        def size(effect):
            files = {"song.txt": track([f"C-3 .. . {effect}"])}
            return len(build(player("song.txt"), files=files).rom.replace(b"\xff", b""))

        plain = size("...")
        for effect in ("047", "101", "301", "442", "742", "A01", "P7F", "Q11", "S01"):
            self.assertGreater(size(effect), plain + 40, effect)

    def test_an_unused_song_and_its_effects_take_no_rom(self):
        files = {
            "a.txt": track(["C-3 .. ."]),
            "b.txt": random_song(4),
            "c.txt": track(["D-3 .. ."]),
        }
        songs = "const A: nes_music = 'a.txt'; _B: nes_music = '%s';"
        roms = [
            build(program(f"nes.play_music(A); {START}", songs % other), files=files).rom
            for other in ("b.txt", "c.txt")
        ]
        self.assertEqual(roms[0], roms[1])
        silent = build(program(START, songs % "b.txt"), files=files)
        self.assertEqual(silent.rom, build(program(START)).rom)


class Files(SongCase):
    TEXT = 'MACRO 0 0 -1 -1 0 : 9 5\nINST2A03 0 0 -1 -1 -1 -1 "a"\n' + track(["C#3 00 A 4A2", ""])

    def test_the_way_a_file_is_saved_changes_nothing(self):
        def rom(text):
            return build(player("song.txt"), files={"song.txt": text}).rom

        dn = '# Dn-FamiTracker text export\nPLAYBACKRATE 0 16639\nTUNING 0 0\nJSON "{}"\n'
        for text in (
            "\ufeff" + self.TEXT.replace("\n", " \r\n\r\n"),
            self.TEXT.replace(" ", "\t"),
            self.TEXT.lower().rstrip(),
            dn + "DPCM : " + "00 " * 5000 + "\n" + self.TEXT + 'TRACK 1 1 1 "bad"\nROW ?',
        ):
            self.assertEqual(rom(text), rom(self.TEXT))

    def test_songs_are_chosen_by_name_or_position(self):
        names = ("2", 'a ""b""', 'c "d"', " é ")
        text = "".join(track([f"C-{i + 1} .. ."], name=name) for i, name in enumerate(names))
        for selector, octave in (("2", 1), ('a "b"', 2), ('c "d"', 3), ("é", 4), ("3", 3)):
            [frame] = heard(player(f"song.txt#{selector}"), 1, {"song.txt": text})
            self.assertEqual(frame[0][2], period_of(12 * octave))
        [error] = diagnostics(text, "song.txt#5")
        self.assertIn('no song `5`, only `2`, `a "b"`', error["message"])

    def test_refusals(self):
        for text, code, words in (
            ("FamiTracker Module\0", "E6101", "Export text"),
            ("Dn-FamiTracker Module\0", "E6101", "Export text"),
            ("FMS!\1", "E6101", "FamiTracker Text"),
            ('Project Version="4.1"', "E6101", "FamiTracker Text"),
            ("", "E6101", "no TRACK"),
            (self.TEXT[:-12], "E6101", "line 8 ends"),
            (self.TEXT.replace("C#3", "H-3"), "E6101", "line 7 has `H-3`"),
            (self.TEXT.replace("9 5", "9 x"), "E6101", "line 1 has `x`"),
            (track([":::: C-3 00 ."]), "E6201", "no notes"),
            (track(["... .. . C00", "C-3 00 ."]), "E6201", "no notes"),
        ):
            with self.subTest(words):
                [error] = diagnostics(text)
                self.assertEqual(error["code"], code)
                self.assertIn(words, json.dumps(error))

    def test_limits(self):
        endless = {"song.txt": track(["C-3 .. .", *[""] * 255], speed=255, tempo=32)}
        [error] = try_build(player("song.txt", "sound"), files=endless).result["diagnostics"]
        self.assertIn("over 60 minutes", error["message"])

        def instruments(first):
            numbers = range(first, first + 128)
            text = "".join(f"MACRO 2 {i % 128} -1 -1 0 : {i - 128}\n" for i in numbers)
            text += "".join(f"INST2A03 {i} -1 -1 {i} -1 -1\n" for i in range(128))
            return text + track([f"C-3 {i:02X} ." for i in range(128)])

        songs = "const A: nes_music = 'a.txt'; B: nes_music = 'b.txt';"
        source = program(f"nes.play_music(A); nes.play_music(B); {START}", songs)
        build(source, files={"a.txt": instruments(0), "b.txt": instruments(127)})
        refused = try_build(source, files={"a.txt": instruments(0), "b.txt": instruments(128)})
        self.assertEqual([error["code"] for error in refused.result["diagnostics"]], ["E6108"])

    def test_each_missing_feature_is_one_warning_and_is_left_out(self):
        head = "MACHINE 1\nFRAMERATE 50\nVIBRATO 0\nTUNING 0 5\nDETUNE 0 3 2 -1\nLINEARPITCH 1\n"
        head += 'MACRO 1 0 -1 -1 3 : 5\nINST2A03 0 -1 0 -1 -1 -1 ""\n'
        rows = ["^-1 && . H11 S80 :::: C-3 .. .", "... .. . H22 : ... .. . E01 ::: D-3 .. ."]
        text = head + track(["A-3 00 .", ""], rows)
        found = diagnostics(text)
        self.assertEqual([warning["code"] for warning in found], ["W6201"] * 13)
        place = "song `song`, position 01, row 01, channel pulse 2: the effect Exx"
        self.assertIn(place, json.dumps(found))
        self.assertEqual(set(play(text, 30)), {((15, 0, 253), None, None, None)})


def timed(calls, declarations=""):
    """A program that makes each call in its frame, to be heard in the next."""
    arms = " ".join(f"{frame}: begin {call} end;" for frame, call in calls.items())
    step = f"var Now: byte = 0; procedure Step; begin inc(Now); case Now of {arms} end end;"
    return program(f"nes.on_update(Step); {START}", declarations + step)


class Calls(SongCase):
    FILES = {  # noqa: RUF012
        "s.txt": track(["C-3 .. . 201 : E-3 .. . 201", *[""] * 40], name="tune")
        + track(["A-4 .. . : A-4 .. .", "... .. . C00"], speed=3, name="both")
        + track([": A-5 .. . C00"], speed=2, name="second")
    }
    SONGS = """const Tune: nes_music = 's.txt'; Both: nes_sound = 's.txt#both';
        Second: nes_sound = 's.txt#second';"""

    def periods(self, calls, count, arguments=()):
        frames = heard(timed(calls, self.SONGS), count + 1, self.FILES, arguments)[1:]
        return [[frame[i][2] if frame[i] else 0 for frame in frames] for i in range(4)]

    def test_sounds_borrow_channels_and_the_newer_wins(self):
        calls = {1: "nes.play_music(Tune)", 2: "nes.play_sound(Both)", 3: "nes.play_sound(Second)"}
        first, second, *_ = self.periods(calls, 8)
        self.assertEqual(first, [428, *[126] * 6, 435])
        self.assertEqual(second, [339, 126, 63, 63, 343, 344, 345, 346])

    def test_of_many_calls_in_a_frame_the_last_wins_each_channel(self):
        calls = {1: "nes.play_sound(Both); nes.tone(1, 0, 9);" + "nes.play_sound(Second);" * 20}
        self.assertEqual(self.periods(calls, 3)[:2], [[126] * 3, [63, 63, 0]])

    def test_pause_resume_and_stop(self):
        calls = {
            1: "nes.play_music(Tune)",
            3: "nes.pause_music; nes.play_sound(Second)",
            6: "nes.resume_music",
            8: "nes.stop_music; nes.pause_music; nes.resume_music",
            9: "nes.play_music(Tune); nes.pause_music",
            10: "nes.play_music(Tune)",
        }
        for arguments in ((), ("-O0",)):
            first, second, *_ = self.periods(calls, 10, arguments)
            self.assertEqual(first, [428, 429, 0, 0, 0, 430, 431, 0, 0, 428])
            self.assertEqual(second, [339, 340, 63, 63, 0, 341, 342, 0, 0, 339])

    def test_tones_and_noise(self):
        calls = {
            1: "nes.tone(0, 45, 2); nes.tone(2, 57, 9); nes.noise(9, 3); nes.tone(Now + 2, 1, 9)",
            2: "nes.tone(1, Now + 200, 1); nes.tone(2, 0, 0)",
        }
        wanted = [[253, 253, 0, 0], [0, 13, 0, 0], [126, 0, 0, 0], [6, 6, 6, 0]]
        self.assertEqual(self.periods(calls, 4), wanted)
        refused = try_build(program(f"nes.tone(3, 96, 1); nes.noise(16, 1); {START}"))
        self.assertEqual([error["code"] for error in refused.result["diagnostics"]], ["E6202"] * 3)

    def test_music_goes_on_in_lag_frames_and_with_the_screen_off(self):
        scene = """const Slow: nes_scene = (Init: Start; Update: Step);
            var Spin: word absolute $700;
            procedure Start; begin nes.play_music(Tune) end;
            procedure Step; var I: word;
            begin nes.screen_off; for I := 0 to 9000 do Spin := I; nes.screen_on end;"""
        frames = heard(program("nes.run_scene(Slow)", self.SONGS + scene), 40, self.FILES)
        self.assertEqual([frame[0][2] for frame in frames], list(range(428, 468)))

    def test_sound_takes_nothing_from_the_vblank_budget(self):
        def promise(call):
            source = timed({1: f"nes.set_tile(1, 1, 1); nes.sprite_show(0); {call}"}, self.SONGS)
            return replay(source, 5, files=self.FILES)["vblank_cycles"]["limit"]

        # The NMI may have two more registers to save.
        self.assertLessEqual(promise("nes.play_music(Tune)"), promise("") + 10)

    def test_an_nmi_may_land_anywhere_in_a_call(self):
        """Each pass's calls start a few cycles later, until the NMI has passed through them."""
        step = """var Wait: word = 0; Left: word absolute $700;
            procedure Step;
            begin
                inc(Wait); Left := Wait shr 2;
                asm
                    ldy #19
                @long:
                    dex
                    bne @long
                    dey
                    bne @long
                end;
                while Left > 0 do dec(Left);
                %s; nes.wait_frame
            end;"""

        def swept(calls):
            source = program(f"{START} while true do Step", self.SONGS + step % calls)
            return set(heard(source, 2000, self.FILES)[2:])

        both = swept("nes.play_sound(Both); nes.tone(2, 45, 3)")
        self.assertEqual(both, {((15, 0, 126), (15, 0, 126), (15, 0, 253), None)})
        in_step = {((15, 0, 428 + i), (15, 0, 339 + i), None, None) for i in range(3)}
        self.assertLessEqual(swept("nes.play_music(Tune)"), in_step)
        calls = {
            1: "nes.play_music(Tune); nes.play_sound(Both); nes.tone(0, 1, 2); nes.noise(1, 2)"
        }
        calls |= {2: "nes.pause_music; nes.resume_music; nes.play_music(Tune); nes.stop_music"}
        raced = replay(timed(calls, self.SONGS), 5, ["--races"], self.FILES)
        self.assertTrue(raced["ok"], raced)
        self.assertIn("nes.play_sound", raced["raced"])

    def test_a_high_period_byte_is_written_only_when_it_changes(self):
        script = """game:wait(100)
            for _, write in ipairs(game:apu_writes()) do
              if write.address == 0x4003 then print(write.value) end
            end"""
        output = run_script(player("s.txt"), script, self.FILES)
        self.assertEqual(output.split(), ["0", "1", "2"])


class OnNestopia(unittest.TestCase):
    def wave_lengths(self, row):
        """In samples, between rising edges, for a second of that row played again and again."""
        with Console(build(player("s.txt"), files={"s.txt": track([row])}).rom) as console:
            console.boot()
            console.run(30)
            console.audio = bytearray()
            console.run(60)
            samples = array.array("h", console.audio)[::2]
        middle = (max(samples) + min(samples)) / 2
        edges = [i for i in range(1, len(samples)) if samples[i - 1] < middle <= samples[i]]
        return [later - earlier for earlier, later in itertools.pairwise(edges)]

    def test_notes_are_in_tune_and_never_click(self):
        for row, hertz in (("A-3 .. . V02", 440), (": A-1 .. . V01", 110), (":: A-3 .. .", 220)):
            with self.subTest(row):
                lengths = self.wave_lengths(row)
                pitch = SAMPLES_A_SECOND * len(lengths) / sum(lengths)
                self.assertAlmostEqual(pitch / hertz, 1, delta=0.004)
                # The triangle's middle is one of its steps, which lasts 7 samples.
                self.assertLessEqual(max(lengths) - min(lengths), 8 if hertz == 220 else 2)


@unittest.skipUnless(DATA.exists(), "the real songs are not part of the project")
class RealSongs(SongCase):
    def check(self, name, wanted):
        path, title = name.split("#")
        content, kind = (DATA / path).read_bytes(), wanted["type"][4:]
        source, files = player(f"song.txt#{title}", kind), {"song.txt": content}
        found = try_build(source, files=files).result["diagnostics"]
        if "refused" in wanted:
            self.assertEqual([error["code"] for error in found], ["E6201"])
            return
        for warning, expected in zip(found, wanted.get("warnings", ()), strict=True):
            place = "position {position:02X}, row {row:02X}, .*: {kind}".format(**expected)
            self.assertRegex(warning["message"], place)
        text = content.decode("latin-1").replace("\r", "")
        song = Song(text, text[: text.index(f'"{title}"\nCOL')].count("\nTRACK"), kind == "sound")
        count = wanted["frames"] + 300
        self.assert_frames(heard(source, count, files), song.play(count))
        self.assertEqual(song.length, wanted["frames"])
        self.assertEqual(song.loop_frame, wanted.get("loop_frame"))
        self.assertEqual([len(notes) for notes in song.notes], wanted["notes"])
        firsts = [first and tuple(first) for first in wanted["first_notes"]]
        self.assertEqual([notes[0] if notes else None for notes in song.notes], firsts)

    def test_they_play_as_expected(self):
        assets = json.loads((DATA / "expected.json").read_text())["assets"]
        names = [name for name in assets if name.startswith("music/")]
        self.assertTrue(names)
        for name in names:
            with self.subTest(name):
                self.check(name, assets[name])

"""An edit costs what it changed, and the cache never changes a result."""

import random
import sqlite3
import time
import unittest
from contextlib import closing

from projects import Project, Routine
from running import (
    MIB,
    SANITIZED,
    DaemonCase,
    build_message,
    cold_results,
    memory_of,
    message,
    params,
    without_cache,
)

STATEMENTS = [
    "",
    "inc(Total);",
    "Cells[2] := Cells[3] * Step;",
    "Cells[0] := Step div 7;",
    "if Step = 9 then exit;",
    "case Step of 1: inc(Cells[0]); 2..5: dec(Cells[1]) else Cells[2] := 0 end;",
    "asm\n lda Total\n eor #1\n sta Total\nend;",
    "exit; inc(Total);",
    "\n\n{ a comment that moves the lines }",
]
MISTAKES = ["Totl := 1;", "Cells[0] := 300;", "if then"]
MAIN_STATEMENTS = [
    "",
    "nes.wait_frame;\n",
    "nes.set_tile(1, 2, 3);\n",
    "nes.set_scroll(1, 2); nes.wait_frame;\n",
    "nes.set_tile(1, 2, nes.get_tile(4, 5));\n",
]


def edit(project, options, chance):
    unit = chance.choice(project.units)
    routine = chance.choice(unit.routines)
    for other in (r for u in project.units for r in u.routines if r.extra in MISTAKES):
        other.extra = ""
    match chance.randrange(13):
        case 0:
            routine.seed = chance.randrange(4)
        case 1 | 2:
            routine.extra = chance.choice(STATEMENTS)
        case 3:
            routine.extra = chance.choice(MISTAKES)
        case 4:
            unit.gain = chance.randrange(4)
        case 5:
            unit.offset = chance.randrange(4)
        case 6:
            unit.total_type = chance.choice(["byte", "word", "integer"])
        case 7:
            unit.preamble = chance.choice(["", "\n\n", "\ufeff// é\r\n"])
        case 8:
            unit.variables = chance.sample(["Spare", "Unused", "Other"], chance.randrange(3))
        case 9:
            unit.routines = [*unit.routines[: chance.randrange(4)], Routine(chance.randrange(4))]
        case 10:
            chance.shuffle(unit.routines)
        case 11:
            project.statements = chance.choice(MAIN_STATEMENTS)
        case 12:
            name = chance.choice(["unoptimized", "debug", "emit"])
            options[name] = None if options.get(name) else ["asm"] if name == "emit" else True


class Incremental(DaemonCase):
    def made(self, daemon, project):
        """How many modules were parsed, and routines and runtime blocks generated."""
        result = daemon.call("build", params(project.files()))
        self.assertTrue(result["ok"], result["diagnostics"][:3])
        return [
            result["cache"][kind]["misses"] for kind in ["modules", "routines", "runtime_blocks"]
        ]

    def test_one_edit_to_thirty_units(self):
        daemon, project = self.start(), Project(30, 5)
        modules, routines, _ = self.made(daemon, project)
        self.assertTrue(modules > 30 and routines >= 150, (modules, routines))
        project.units[7].routines[2].extra = "\n\ninc(Total, Step);\n"
        self.assertEqual(self.made(daemon, project), [1, 1, 0])
        project.units[3].preamble = "{ only the lines move }\n\n"
        self.assertEqual(self.made(daemon, project), [1, 0, 0])
        project.units[7].routines[2].extra = ""
        self.assertEqual(self.made(daemon, project), [0, 0, 0])
        for number in range(3):  # other programs with a main.nsp
            daemon.build(number)
        daemon.stop()
        daemon = self.start()
        project.units[20].routines[0].seed += 1000
        self.assertEqual(self.made(daemon, project), [1, 1, 0])
        project.units[12].offset = 9  # in a function that one routine may have inlined
        self.assertIn(self.made(daemon, project), [[1, 1, 0], [1, 2, 0]])

    def test_one_edit_to_a_program_that_had_to_shrink(self):
        daemon, project = self.start(), Project(30, 14)
        self.assertGreater(self.made(daemon, project)[1], 30 * 15 + 1, "some are made twice")
        project.units[7].routines[0].seed += 1000
        self.assertLessEqual(self.made(daemon, project)[1], 3)

    def test_very_many_units_share_a_few_rows(self):
        project = Project(60, 1)
        with self.start() as daemon:
            self.made(daemon, project)
        daemon = self.start()
        files_and_a_few = len(project.files()) + 25
        self.assertLess(daemon.call("stats")["cache"]["entries"], files_and_a_few)
        project.units[20].routines[0].seed += 1000
        self.assertEqual(self.made(daemon, project), [1, 1, 0])

    def test_packs_survive_and_may_be_lost_apart_from_their_group(self):
        project = Project(1, 60)
        with self.start() as daemon:
            self.made(daemon, project)
        with self.start() as daemon:
            project.statements = "\n"
            self.assertEqual(self.made(daemon, project), [1, 0, 0])
        with closing(sqlite3.connect(daemon.cache)) as database, database:
            database.execute("DELETE FROM entries WHERE size > 4000")
        project.statements = "\n\n"
        request = params(project.files())
        result = self.start().call("build", request)
        self.assertEqual(without_cache(result), without_cache(cold_results([request])[0]))

    def test_caching_pauses_for_a_backlog_of_strangers_and_resumes(self):
        daemon, project = self.start("--workers", 1), Project(2, 4)
        calls = [build_message(number) for number in range(40)]
        for number in range(80):
            project.units[0].routines[0].seed = 100 + number
            calls.append(message("build", params(project.files()), number))
        hits = [r["result"]["cache"]["routines"]["hits"] for r in daemon.post(calls).json()]
        self.assertEqual(hits[:60], [0] * 60)
        self.assertTrue(all(hits[70:]), hits)

    @unittest.skipIf(SANITIZED, "sanitizers keep what is freed")
    def test_workers_that_fetch_each_others_entries_stay_small(self):
        daemon, project = self.start(), Project(40, 1)
        for number in range(100):
            batch = []
            for seed in (2 * number, 2 * number + 1):
                for unit in project.units:
                    unit.routines[0].seed = seed
                batch.append(message("build", params(project.files(), unoptimized=True), seed))
            self.assertTrue(all(reply["result"]["ok"] for reply in daemon.post(batch).json()))
            time.sleep(0.02)  # so that they rest, and save
        self.assertLess(max(map(memory_of, daemon.workers())), 24 * MIB)

    def test_warm_and_cold_builds_agree_after_random_edits(self):
        requests, warm = [], []
        for seed in range(2 if SANITIZED else 6):
            chance, project, options = random.Random(seed), Project(4, 3), {}
            with self.start() as daemon:
                for _ in range(40):
                    edit(project, options, chance)
                    requests.append(params(project.files(), **options))
                    warm.append(daemon.call("build", requests[-1]))
        for number, cold in enumerate(cold_results(requests)):
            self.assertEqual(cold["cache"]["modules"]["hits"], 0)
            for key, value in without_cache(cold).items():
                self.assertEqual(warm[number][key], value, f"{key} after edit {number}")
        self.assertTrue(len(warm) * 0.7 < sum(result["ok"] for result in warm) < len(warm))
        self.assertGreater(sum(result["cache"]["routines"]["hits"] for result in warm), len(warm))

"""Whatever happens to the cache's file, builds give the right bytes and the log says why."""

import fcntl
import functools
import os
import random
import resource
import shutil
import sqlite3
import stat
import time
from contextlib import closing, suppress

from running import (
    MIB,
    NESCD,
    SANITIZED,
    DaemonCase,
    build_message,
    by_digest,
    cold_results,
    message,
    params,
    program,
    wait_until,
    without_cache,
)

COUNT = 6
NOBODY = 65534


@functools.cache
def right_results():
    requests = [build_message(number)["params"] for number in range(COUNT)]
    return [without_cache(result) for result in cold_results(requests)]


def noise(seed, size):
    return random.Random(seed).randbytes(size)


def upload(data):
    return message("check", params({"main.nsp": "", "data": data}))


class CacheCase(DaemonCase):
    def setUp(self):
        super().setUp()
        self.cache = self.folder / "cache.db"

    def check_builds(self, daemon):
        """Returns how many were hits."""
        results = [daemon.build(number) for number in range(COUNT)]
        self.assertEqual([without_cache(result) for result in results], right_results())
        return sum(result["cache"]["result"] == "hit" for result in results)

    def session(self, *arguments, **options):
        """One daemon's life: its hits and its log."""
        daemon = self.start(*arguments, **options)
        hits = self.check_builds(daemon)
        daemon.stop()
        return hits, daemon.log()

    def database(self):
        return closing(sqlite3.connect(self.cache, isolation_level=None, timeout=60))

    def assert_sound(self):
        with self.database() as database:
            self.assertEqual(database.execute("PRAGMA integrity_check").fetchall(), [("ok",)])

    def size_on_disk(self):
        total = 0
        for path in self.folder.glob("cache.db*"):
            with suppress(FileNotFoundError):
                total += path.stat().st_size
        return total


class Keeping(CacheCase):
    def test_across_a_restart(self):
        self.cache.touch(0o644)
        self.assertEqual(self.session()[0], 0)
        daemon = self.start()
        self.assertEqual(self.check_builds(daemon), COUNT)
        named = daemon.call("build", by_digest({"main.nsp": program(1)}, mirroring="vertical"))
        self.assertEqual({counts["misses"] for counts in list(named["cache"].values())[1:]}, {0})
        modes = {
            path.name: stat.S_IMODE(path.stat().st_mode) for path in self.folder.glob("cache*")
        }
        self.assertEqual(modes, {f"cache.db{end}": 0o600 for end in ["", "-wal", "-shm", "-lock"]})

    def test_another_program_hits_on_the_runtime_at_any_worker(self):
        first = self.start()
        self.assertGreater(first.build(300)["cache"]["runtime_blocks"]["misses"], 0)

        def check(daemon, numbers):
            batch = daemon.post([build_message(number) for number in numbers]).json()
            for reply in batch:
                blocks = reply["result"]["cache"]["runtime_blocks"]
                self.assertEqual((blocks["hits"] > 0, blocks["misses"]), (True, 0))

        check(first, [301, 302])
        first.stop()
        check(self.start(), [303, 304])

    def test_clear_reaches_the_file(self):
        self.session()
        daemon = self.start("--listen", f"unix:{self.folder}/socket")
        daemon.call("cache.clear")
        daemon.stop()
        self.assertEqual(self.session()[0], 0)

    def test_clear_forgets_a_repeated_request(self):
        daemon = self.start_with_tokens()
        results = [daemon.build()["cache"]["result"] for _ in range(3)]
        daemon.call("cache.clear")
        self.assertEqual(
            [*results, daemon.build()["cache"]["result"]], ["miss", "hit", "hit", "miss"]
        )

    def test_the_size_limit_holds_on_disk_and_spares_small_tenants(self):
        daemon = self.start_with_tokens("--cache-size", "2M")
        daemon.build(token="B")
        largest = 0
        for seed in range(60):
            daemon.post(upload(noise(seed, 100_000)), token="R")
            time.sleep(0.005)
            largest = max(largest, self.size_on_disk())
        daemon.stop()
        self.assertTrue(MIB < largest <= 2 * MIB, largest)
        daemon = self.start_with_tokens("--cache-size", "2M")
        self.assertEqual(daemon.build(token="B")["cache"]["result"], "hit")
        newest, oldest = (by_digest({"main.nsp": noise(seed, 100_000)}) for seed in (59, 0))
        daemon.call("check", newest, token="R")
        self.assertEqual(daemon.error("check", oldest, token="R")["code"], -32001)

    def test_two_daemons_on_one_file(self):
        daemons = list(self.threads.map(lambda _: self.start(), range(2)))
        built = list(self.threads.map(lambda n: daemons[n % 2].build(n)["rom"], range(100)))
        daemons[0].stop()
        for number in range(0, 100, 2):
            result = daemons[1].build(number)
            self.assertEqual((result["rom"], result["cache"]["result"]), (built[number], "hit"))
        self.assertNotIn(" cache ", daemons[0].log() + daemons[1].log())
        self.assert_sound()

    def test_a_file_that_is_deleted_comes_back(self):
        daemon = self.start()
        for path in self.folder.glob("cache.db*"):
            path.unlink()
        self.check_builds(daemon)
        daemon.stop()
        self.assertEqual(self.session()[0], COUNT)


class Damage(CacheCase):
    def test_killed_in_mid_write_100_times(self):
        self.session()
        chance, interrupted = random.Random(1), 0
        rounds = 20 if SANITIZED else 100

        def is_writing():
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
            fcntl.flock(lock, fcntl.LOCK_UN)
            return False

        with open(f"{self.cache}-lock") as lock:
            for seed in range(3 * rounds):
                daemon = self.start("--workers", 1)
                self.assertEqual(
                    without_cache(daemon.build(seed % COUNT)), right_results()[seed % COUNT]
                )
                daemon.post(upload(noise(seed, 200_000)))
                deadline = time.monotonic() + 0.2
                while not (caught := is_writing()) and time.monotonic() < deadline:
                    time.sleep(0.00005)
                time.sleep(chance.choice([0, 0, 0.0002]))
                daemon.kill()
                self.assertNotIn(" cache ", daemon.log())
                if (interrupted := interrupted + caught) == rounds:
                    break
        self.assertGreater(interrupted, 0)
        self.assertEqual(self.session()[0], COUNT)
        self.assert_sound()

    def test_a_flipped_bit_in_each_entry(self):
        self.session()
        with self.database() as database:
            for id, record in database.execute("SELECT id, record FROM records").fetchall():
                damaged = bytearray(record)
                damaged[id * 37 % len(damaged)] ^= 1 << id % 8
                database.execute("UPDATE records SET record = ? WHERE id = ?", (damaged, id))
        hits, log = self.session()
        self.assertEqual((hits, log.count("an entry is damaged")), (0, 1))
        self.assertEqual(self.session()[0], COUNT)

    def test_entries_that_have_changed_places(self):
        self.session()
        with self.database() as database:
            rows = database.execute("SELECT record, id FROM records").fetchall()
            for (record, _), (_, id) in zip(rows, rows[1:] + rows[:1], strict=True):
                database.execute("UPDATE records SET record = ? WHERE id = ?", (record, id))
        hits, log = self.session()
        self.assertEqual((hits, log.count("an entry is damaged")), (0, 1))

    def test_flipped_bits_anywhere(self):
        self.session()
        sound, chance = self.cache.read_bytes(), random.Random(2)
        places = [[at] for at in (0, 16, 18, 19, 20, 28, 44, 47, 52, 59, 103, 105)]
        places += [chance.sample(range(100, len(sound)), 40) for _ in range(12)]
        for chosen in places[:: 4 if SANITIZED else 1]:
            with self.subTest(chosen[:3]):
                damaged = bytearray(sound)
                for at in chosen:
                    damaged[at] ^= 1 << chance.randrange(8)
                self.cache.write_bytes(damaged)
                # Damage may show only at a late write, and take good entries with it.
                self.assertTrue(any(self.session()[0] == COUNT for _ in range(5)))

    def test_truncated(self):
        self.session()
        for size in [self.cache.stat().st_size // 2, 100]:
            os.truncate(self.cache, size)
            self.assertIn("the file is damaged", self.session()[1])
            self.assertEqual(self.session()[0], COUNT)

    def test_truncated_while_in_use(self):
        self.session()
        daemon = self.start()
        os.truncate(self.cache, 5000)
        self.check_builds(daemon)

    def test_foreign_files_are_left_alone(self):
        with self.database() as database:
            database.execute("CREATE TABLE entries(precious)")
        for content in [self.cache.read_bytes(), b"my notes\n", noise(0, 9000)]:
            self.cache.write_bytes(content)
            self.cache.chmod(0o644)
            daemon = self.start("--listen", f"unix:{self.folder}/socket")
            self.check_builds(daemon)
            daemon.call("cache.clear")
            daemon.stop()
            self.assertIn("not a nescd cache", daemon.log())
            self.assertEqual(self.cache.read_bytes(), content)
            self.assertEqual(stat.S_IMODE(self.cache.stat().st_mode), 0o644)
            self.assertEqual(list(self.folder.glob("cache*")), [self.cache])

    def test_locked(self):
        self.start().stop()
        with self.database() as database:
            database.execute("PRAGMA locking_mode = EXCLUSIVE")
            database.execute("BEGIN EXCLUSIVE")
            daemon = self.start()
            self.check_builds(daemon)
            self.assertIn("locked", daemon.log())

        def is_stored():
            daemon.post(upload(os.urandom(8)))
            return daemon.call("stats")["cache"]["entries"]

        wait_until(is_stored)

    def test_locked_by_a_daemon_that_hangs(self):
        self.session()
        with open(f"{self.cache}-lock") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            daemon = self.start()
            time.sleep(0.2)  # until it tries again
            self.assertEqual(self.check_builds(daemon), COUNT)
        self.assertIn("keeps it locked", daemon.log())

    def test_read_only(self):
        self.session()
        options = {}
        if os.getuid() == 0:  # who may write anything
            options = {"user": NOBODY, "command": [shutil.copy(NESCD, self.folder)]}
            os.chown(self.cache, NOBODY, NOBODY)
        self.cache.chmod(0o400)
        before = self.cache.read_bytes()
        self.folder.chmod(0o755)
        self.assertIn("read-only", self.session(**options)[1])
        self.assertEqual(self.cache.read_bytes(), before)

    def test_full(self):
        daemon = self.start()
        _, most = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (64 << 10, most))
        daemon.post(upload(noise(0, 200_000)))
        wait_until(lambda: "going on in memory" in daemon.log())
        daemon.build(COUNT)
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (most, most))
        self.check_builds(daemon)
        daemon.stop()
        self.assert_sound()
        self.assertGreater(self.session()[0], 0)

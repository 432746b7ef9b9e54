"""Workers that die or hang, and a daemon that is told to stop."""

import itertools
import json
import os
import re
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from projects import Project
from running import (
    PATIENCE,
    DaemonCase,
    build_message,
    cold_results,
    message,
    params,
    program,
    read_response,
    wait_until,
)


def right_rom(number):
    return cold_results([build_message(number)["params"]])[0]["rom"]


class Workers(DaemonCase):
    def test_killed_in_mid_build(self):
        daemon = self.start()
        daemon.build(0)
        with daemon.frozen() as workers:
            streams = [self.begin(daemon, build_message(1)) for _ in range(2)]
            wait_until(lambda: daemon.builds()["running"] == 1)
            for worker in workers:
                os.kill(worker, signal.SIGKILL)
        for stream in streams:
            self.assertEqual(read_response(stream).json()["result"]["rom"], right_rom(1))
        self.assertIn("is replaced: cause=died", daemon.log())

    def test_killed_at_every_attempt(self):
        daemon = self.start()
        for seed in itertools.count():  # until no attempt has got through
            request = message("build", params(Project(30, 14, seed).files()))
            reply = self.threads.submit(daemon.post, request)
            while not reply.done():
                for worker in daemon.workers():
                    with suppress(ProcessLookupError):
                        os.kill(worker, signal.SIGKILL)
                time.sleep(0.005)
            if error := reply.result().json().get("error"):
                break
        self.assertEqual(error["code"], -32603)
        self.assertEqual(daemon.build(1)["rom"], right_rom(1))

    def test_killed_in_a_stream_of_builds_that_are_sent_ahead(self):
        daemon = self.start()
        # A new file name makes a worker ask for entries, with its next job already there.
        calls = [
            message("build", params({f"game{n}.nsp": program(n)}, f"game{n}.nsp"), n)
            for n in range(250)
        ]
        stream = self.begin(daemon, calls)
        wait_until(lambda: daemon.builds()["compiled"] > 10)
        os.kill(daemon.workers()[0], signal.SIGKILL)
        replies = read_response(stream).json()
        cold = cold_results([call["params"] for call in calls[::10]])
        self.assertTrue(all(reply["result"]["ok"] for reply in replies))
        self.assertEqual([r["result"]["rom"] for r in replies[::10]], [r["rom"] for r in cold])
        self.assertEqual(len({reply["result"]["rom"] for reply in replies}), len(calls))
        self.assertEqual((daemon.builds()["waiting"], daemon.metrics()["builds_waiting"]), (0, 0))

    def test_jobs_that_were_sent_ahead_do_not_wait_for_a_hung_worker(self):
        daemon = self.start("--build-seconds", PATIENCE * 2)
        for first in itertools.count(0, 250):  # until it is caught in mid-stream
            stream = self.begin(daemon, [build_message(first + n) for n in range(250)])
            while daemon.builds()["compiled"] < first + 30:
                pass
            with daemon.frozen() as (_hung, *others):
                was_caught = daemon.builds()["waiting"] > 10
                for process in [*others, daemon.template()]:
                    os.kill(process, signal.SIGCONT)
                wait_until(lambda: not daemon.builds()["waiting"])
            roms = [reply["result"]["rom"] for reply in read_response(stream).json()]
            self.assertEqual((len(set(roms)), roms[-1]), (250, right_rom(first + 249)))
            if was_caught:
                break
        self.assertNotIn("replaced", daemon.log())

    def test_hung_in_mid_build(self):
        daemon = self.start("--build-seconds", 2, "--workers", 1)
        daemon.build(0)
        hung = daemon.workers()[0]
        os.kill(hung, signal.SIGSTOP)
        stream = self.begin(daemon, build_message(1))
        wait_until(lambda: daemon.builds()["running"] == 1)
        self.assertEqual(daemon.build(0)["cache"]["result"], "hit")
        self.assertEqual(daemon.build(2)["rom"], right_rom(2))
        self.assertEqual(read_response(stream).json()["error"]["code"], -32002)
        wait_until(lambda: hung not in daemon.workers())
        self.assertEqual(daemon.build(1)["rom"], right_rom(1))

    def test_the_template_is_replaced_too(self):
        daemon = self.start()
        daemon.build(0)
        os.kill(daemon.template(), signal.SIGKILL)
        self.assertEqual(daemon.build(1)["rom"], right_rom(1))

    def test_a_build_outlives_its_worker_and_then_the_template(self):
        daemon = self.start()
        daemon.build(0)
        with daemon.frozen() as workers:
            stream = self.begin(daemon, build_message(1))
            wait_until(lambda: daemon.builds()["running"] == 1)
            os.kill(workers[0], signal.SIGKILL)
            wait_until(lambda: "cause=died" in daemon.log())
            os.kill(daemon.template(), signal.SIGKILL)
        self.assertEqual(read_response(stream).json()["result"]["rom"], right_rom(1))

    def test_they_end_with_a_killed_daemon(self):
        daemon = self.start()
        daemon.build()

        def has_ended(process):
            try:
                return ") Z " in Path(f"/proc/{process}/stat").read_text()
            except OSError:
                return True

        def names():
            return [Path(f"/proc/{worker}/comm").read_text() for worker in daemon.workers()]

        # The spare too must have got far enough to ask for that, before it is stopped.
        wait_until(lambda: names() == ["nescd-worker\n"] * 2)
        with daemon.frozen():
            processes = daemon.processes()
            daemon.kill()
            wait_until(lambda: all(map(has_ended, processes)))


class Log(DaemonCase):
    def test_one_that_nobody_reads_stops_nothing_and_counts_what_it_lost(self):
        daemon, count = self.start(stderr=subprocess.PIPE), 15_000
        with daemon.connect() as stream:
            for _ in range(count // 100):
                stream.sendall(daemon.head("/health", None) * 100)
                replies = b""
                while replies.count(b"ok\n") < 100:
                    replies += stream.recv(1 << 16)
        daemon.build()
        daemon.process.terminate()
        with daemon.process.stderr as pipe:
            log = pipe.read()
        lost = sum(map(int, re.findall(r"lines lost: (\d+)", log)))
        self.assertGreater(lost, 0)
        self.assertEqual(log.count(" status=200 ") + lost + log.count("stopping"), count + 2)


class Stopping(DaemonCase):
    def test_sigterm_finishes_what_was_accepted(self):
        daemon = self.start(process_group=0)
        body = json.dumps(build_message(40)).encode()
        with daemon.frozen():
            idle = self.begin(daemon, message("version"))
            read_response(idle)
            uploading = self.enterContext(daemon.connect())
            uploading.sendall(daemon.head("/rpc", len(body)) + body[:10])
            streams = [self.begin(daemon, build_message(number)) for number in range(40)]
            os.killpg(daemon.process.pid, signal.SIGTERM)
            wait_until(lambda: "stopping" in daemon.log())
            idle.sendall(daemon.head("/health", None))
            response = read_response(idle)
            self.assertEqual((response.status, response.headers["Connection"]), (503, "close"))
        uploading.sendall(body[10:])
        roms = [read_response(stream).json()["result"]["rom"] for stream in [*streams, uploading]]
        self.assertEqual(daemon.process.wait(), 0)
        self.assertNotIn("replaced", daemon.log())
        restarted = self.start()
        for number, rom in enumerate(roms):
            result = restarted.build(number)
            self.assertEqual((result["rom"], result["cache"]["result"]), (rom, "hit"))

    def test_sigterm_under_load(self):
        daemon = self.start()

        def load(first):
            """Each reply is whole. A request may be turned away, but only before it is taken."""
            answered = 0
            while True:
                try:
                    response = daemon.post(build_message(first + answered))
                except ConnectionError:
                    return answered
                if response.status == 503:
                    return answered
                self.assertTrue(response.json()["result"]["ok"])
                answered += 1

        loads = [self.threads.submit(load, 4000 * number) for number in range(16)]
        wait_until(lambda: daemon.builds()["compiled"] > 50)
        daemon.stop()
        answered = sum(future.result() for future in loads)
        self.assertEqual(daemon.log().count("method=build"), answered)

"""Tokens, what tenants can learn of each other, and web pages."""

import select
import signal
import stat
import subprocess
from pathlib import Path

from running import (
    NESCD,
    SANITIZED,
    DaemonCase,
    build_message,
    by_digest,
    message,
    params,
    program,
    read_response,
    wait_until,
)


class Tokens(DaemonCase):
    def test_every_route_but_health_needs_one(self):
        daemon = self.start_with_tokens()
        for path, body in [("/rpc", b"{}"), ("/build", b"x"), ("/metrics", None), ("/x", None)]:
            for token in ["", "r", "RR", "red"]:
                response = daemon.request(path, body, token=token)
                self.assertEqual(response.status, 401)
                self.assertEqual(response.headers["WWW-Authenticate"], "Bearer")
        self.assertEqual(daemon.request("/health", token="").status, 200)
        self.assertEqual(
            daemon.call("stats", token="", Authorization="bearer  R ")["tenant"], "red"
        )

    def test_a_short_one_cannot_be_guessed(self):
        (self.folder / "tokens").write_text(f"red R\nblue {'B' * 16}\n")
        daemon = self.start("--tokens", self.folder / "tokens")

        def answer(token):
            return daemon.post(message("version"), token=token)

        for wrong in ["outdated"] * 300 + [f"{number:016}" for number in range(300)]:
            self.assertEqual(answer(wrong).status, 401)
        self.assertEqual(answer("R").status, 200)
        statuses = [answer(str(guess)).status for guess in range(100)]
        self.assertEqual((set(statuses[:60]), statuses[-1]), ({401}, 429))
        self.assertEqual(answer("R").body, answer("S").body)
        self.assertIn(int(answer("R").headers["Retry-After"]), range(1, 12))
        self.assertEqual(answer("B" * 16).status, 200)
        # Now and then two addresses share a count.
        others = [
            daemon.post(message("version"), token="R", source=f"127.0.0.{n}") for n in (2, 3, 4)
        ]
        self.assertIn(200, [reply.status for reply in others])

    def test_administrators(self):
        daemon = self.start_with_tokens()
        self.assertEqual(daemon.request("/metrics", token="R").status, 403)
        first = daemon.build(token="R")
        self.assertEqual(daemon.error("cache.clear", token="R")["code"], -32004)
        self.assertEqual(daemon.build(token="R")["cache"]["result"], "hit")
        daemon.call("cache.clear")
        self.assertEqual(daemon.build(token="R"), first)

    def test_without_tokens_nobody_on_the_network_administers(self):
        daemon = self.start()
        self.assertEqual(daemon.error("cache.clear")["code"], -32004)
        daemon.build()
        self.assertNotIn(b"127.0.0.1", daemon.request("/metrics").body)

    def test_files_as_people_save_them(self):
        path = self.folder / "tokens"
        path.write_text('\ufeff# jam\r\n\r\n  équipe"1\tT1 \r\nboss #T2 Admin # me', newline="")
        daemon = self.start("--tokens", path, token="#T2")
        self.assertEqual(daemon.call("stats", token="T1")["tenant"], 'équipe"1')
        daemon.build(token="T1")
        self.assertEqual(daemon.metrics()['tenant_builds_total{tenant="équipe\\"1"}'], 1)

    def test_faulty_files_name_the_line_and_no_token(self):
        path = self.folder / "tokens"
        for content, words in [
            (b"a b\nSECRET\n", "line 2"),
            (b"red team SECRET\n", "line 1"),
            (b"a SECRET\nb SECRET\n", "same token"),
            ("a SECRET\n".encode("utf-16-le"), "UTF-8"),
        ]:
            path.write_bytes(content)
            refusal = self.refused_start("--tokens", path)
            self.assertIn(words, refusal)
            self.assertNotIn("SECRET", refusal)

    def test_new_tokens_and_sighup(self):
        path = self.folder / "tokens"

        def add(*names):
            command = [NESCD, "--tokens", path, "--new-token", *names]
            return dict(map(str.split, subprocess.check_output(command, text=True).splitlines()))

        def reread(words):
            seen = daemon.log().count(words)
            daemon.process.send_signal(signal.SIGHUP)
            wait_until(lambda: daemon.log().count(words) > seen)

        old = add("red", "blue")
        self.assertEqual(stat.S_IMODE(path.stat().st_mode), 0o600)
        daemon = self.start("--tokens", path)
        path.write_text(f"red {old['red']}")
        self.assertIn("no name", self.refused_start("--tokens", path, "--new-token", "ok", "a b"))
        new = add("green")
        reread("tokens reread: 2")
        self.assertEqual(daemon.post(message("stats"), token=old["blue"]).status, 401)
        path.write_text("broken")
        reread("the old tokens stay")
        self.refused_start("--tokens", path, "--new-token", "other")
        self.assertEqual(path.read_text(), "broken")
        self.assertEqual(daemon.call("stats", token=new["green"])["tenant"], "green")
        self.assertEqual(daemon.call("stats", token=old["red"])["tenant"], "red")
        self.assertNotIn(old["red"], daemon.log())


class Isolation(DaemonCase):
    def check_apart(self, daemon, one, other):
        first = daemon.build(**one)
        stats = daemon.call("stats", **other)
        self.assertEqual((stats["requests"], sum(stats["builds"].values())), (1, 0))
        self.assertEqual(stats["cache"]["entries"], 0)
        named = by_digest({"main.nsp": program()})
        self.assertEqual(daemon.error("build", named, **other)["code"], -32001)
        for _ in range(2):
            daemon.call("build", named, **one)
        self.assertEqual(daemon.error("build", named, **other)["code"], -32001)
        self.assertEqual(daemon.build(**other), first)  # with the same hits and misses

    def test_tokens(self):
        self.check_apart(self.start_with_tokens("--workers", 1), {"token": "R"}, {"token": "B"})

    def test_addresses(self):
        self.check_apart(self.start(), {}, {"source": "127.0.0.2"})

    def test_identical_builds_are_compiled_once_for_each_tenant(self):
        daemon = self.start_with_tokens()
        with daemon.frozen():
            streams = [self.begin(daemon, build_message(0), token=token) for token in "RB" * 10]
            wait_until(lambda: daemon.metrics()["builds_running"] == 2)
        self.assertEqual(len({read_response(s).json()["result"]["rom"] for s in streams}), 1)
        for token in "RB":
            builds = daemon.builds(token=token)
            self.assertEqual((builds["compiled"], builds["joined"] + builds["cached"]), (1, 9))

    def test_tenants_take_turns(self):
        daemon = self.start_with_tokens("--workers", 1)
        with daemon.frozen():
            streams = [self.begin(daemon, build_message(n), token="R") for n in range(10)]
            wait_until(lambda: daemon.builds(token="R")["waiting"] == 9)
            streams += [self.begin(daemon, build_message(n), token="B") for n in range(2)]
            wait_until(lambda: daemon.builds(token="B")["waiting"] == 2)
        self.assertEqual({read_response(stream).status for stream in streams}, {200})
        daemon.stop()
        lines = [line for line in daemon.log().splitlines() if "method=build" in line]
        order = "".join(line.split("tenant=")[1][0] for line in lines)
        self.assertEqual(order, "rbrb" + "r" * 8)

    def test_a_backlog_leaves_a_guest_one_worker(self):
        daemon = self.start_with_tokens()
        daemon.builds(token="B")
        backlog = self.begin(daemon, [build_message(n) for n in range(250)], token="R")
        running = set()
        while not select.select([backlog], [], [], 0)[0]:
            daemon.builds(token="B")
            load = daemon.metrics()
            if load["builds_waiting"] > 1:
                running.add(load["builds_running"])
        self.assertIn(1, running)
        self.assertTrue(all(reply["result"]["ok"] for reply in read_response(backlog).json()))

    def test_many_tenants_share_few_processes(self):
        daemon = self.start("--workers", 1)
        builds = self.threads.map(lambda n: daemon.build(source=f"127.0.0.{n}"), range(1, 21))
        self.assertEqual({build["cache"]["modules"]["hits"] for build in builds}, {0})
        self.assertLessEqual(len(daemon.workers()), 11)

    def test_a_worker_holds_nothing_to_steal(self):
        if SANITIZED:
            self.skipTest("sanitized workers have no sandbox")
        daemon = self.start(env={"SECRET": "1"})
        daemon.call("build", params({"main.nsp": program()}))
        worker = Path(f"/proc/{daemon.workers()[0]}")
        self.assertIn("Seccomp:\t2", (worker / "status").read_text())
        self.assertRegex((worker / "limits").read_text(), r"Max data size +805306368 ")
        self.assertEqual((worker / "environ").read_bytes(), b"")
        self.assertCountEqual([path.name for path in (worker / "fd").iterdir()], "0123")


class Browsers(DaemonCase):
    def test_origin_and_host(self):
        daemon = self.start("--origin", "https://Jam.example/")
        ours = f"127.0.0.1:{daemon.port}"
        for host, origin, status in [
            (ours, None, 200),
            (ours, f"http://{ours}", 200),
            ("[::1]:80", "http://[::1]", 200),
            ("jam.example", "https://jam.example", 200),
            (ours, "https://jam.example:443", 200),
            (ours, "http://jam.example", 403),
            (ours, "https://jam.example.evil.example", 403),
            (ours, "http://127.0.0.1:1", 403),
            (ours, "null", 403),
            (ours, "", 403),
            ("evil.example", None, 403),
            ("127.0.0.1.evil.example", "http://127.0.0.1.evil.example", 403),
        ]:
            with self.subTest(host=host, origin=origin):
                headers = {"Host": host} | ({} if origin is None else {"Origin": origin})
                self.assertEqual(daemon.post(message("version"), **headers).status, status)

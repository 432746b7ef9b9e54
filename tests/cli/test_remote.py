"""Builds through a real daemon, and through servers that are busy, broken or hostile."""

import base64
import hashlib
import json
import os
import socket
import subprocess
import time

from client_case import ClientCase, http_reply, program, reading, rpc_reply

DATA = bytes(range(256)) * 4
DIGEST = hashlib.sha256(DATA).hexdigest()


class RemoteCase(ClientCase):
    def setUp(self):
        super().setUp()
        self.write("main.nsp", reading("data.bin"))
        self.write("data.bin", DATA)
        self.write("unrelated.txt", "private")
        self.local = self.result("-o", "../local.nes")
        self.rom = (self.outside / "local.nes").read_bytes()

    def good(self, **changes):
        rom = base64.b64encode(self.rom).decode()
        return rpc_reply(result=self.local | {"rom": rom} | changes)

    def assert_builds(self, server, *arguments, **options):
        done = self.client("build", "--server", server, *arguments, **options)
        self.assertEqual((self.project / "main.nes").read_bytes(), self.rom)
        (self.project / "main.nes").unlink()
        return done.stderr


class RealDaemon(RemoteCase):
    def test_same_result_and_files(self):
        server = self.daemon()
        outputs = []
        for folder, address in [("a", ""), ("b", server), ("c", server + "/rpc/")]:
            result = self.result("--emit=asm,mlb,nl", f"-o{folder}/g.nes", NESCD_SERVER=address)
            files = {path.name: path.read_bytes() for path in (self.project / folder).iterdir()}
            outputs.append((result.pop("cache")["result"], result, files))
        self.assertEqual([output[0] for output in outputs], ["miss", "miss", "hit"])
        self.assertEqual(outputs[0][1:], outputs[1][1:])
        self.assertEqual(outputs[0][1:], outputs[2][1:])
        self.assert_builds(server.removeprefix("http://"))

    def test_same_diagnostics(self):
        self.write("main.nsp", program(body="Absent := 1;"))
        local = self.client("build", status=1).stderr
        self.assertEqual(self.client("build", "--server", self.daemon(), status=1).stderr, local)

    def test_unix_socket(self):
        address = f"unix:{self.outside}/a socket"
        self.daemon("--listen", address)
        self.assert_builds(address)

    def test_tokens(self):
        tokens = self.write("../tokens", "team " + "t" * 32 + "\n")
        tokens.chmod(0o600)
        build = ("build", "--fallback", "--server", self.daemon("--tokens", tokens))
        self.refused(3, "Set $NESCD_TOKEN", *build)
        self.assertNotIn("wrong", self.refused(3, "does not accept", *build, NESCD_TOKEN="wrong"))
        self.refused(2, "control character", *build, NESCD_TOKEN="a\r\nHost: b")
        self.assertEqual(self.assert_builds(build[-1], NESCD_TOKEN="t" * 32 + "\r\n"), "")

    def test_tls(self):
        key, certificate = self.outside / "key.pem", self.outside / "certificate.pem"
        request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=t"
        names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
        subprocess.run([*request.split(), *names], check=True, capture_output=True)
        server = self.daemon("--tls-cert", certificate, "--tls-key", key)
        self.refused(3, "--cacert", "build", "--server", server)
        self.assert_builds(server, "--cacert", certificate)

    def test_loopback_goes_past_a_proxy(self):
        proxy, requests = self.scripted(http_reply(500))
        self.assert_builds(self.daemon(), http_proxy=proxy)
        self.assertEqual(requests, [])


class Uploads(RemoteCase):
    def missing(self, *digests):
        return rpc_reply(error={"code": -32001, "message": "gone", "data": {"missing": digests}})

    def test_digest_first_then_content(self):
        server, requests = self.scripted(self.missing(DIGEST), self.good())
        self.assert_builds(server)
        first, second = (request["params"]["files"] for request in requests)
        self.assertEqual(list(first), ["main.nsp", "data.bin"])
        self.assertEqual(first["data.bin"], {"sha256": DIGEST})
        self.assertEqual(base64.b64decode(second["data.bin"]["base64"]), DATA)

    def test_an_edit_takes_one_round_trip(self):
        server, requests = self.scripted(self.good(), self.good())
        self.client("build", "--server", server)
        time.sleep(0.02)  # for the file system's clock
        self.write("main.nsp", reading("data.bin") + "// edited\n" * 100)
        self.client("build", "--server", server)
        sent = {name: list(file) for name, file in requests[1]["params"]["files"].items()}
        self.assertEqual(sent, {"main.nsp": ["base64"], "data.bin": ["sha256"]})

    def test_server_cannot_ask_for_another_file(self):
        server, requests = self.scripted(self.missing(hashlib.sha256(b"private").hexdigest()))
        self.refused(3, "-32001", "build", "--server", server)
        self.assertEqual(len(requests), 1)

    def test_server_that_is_never_content(self):
        server, requests = self.scripted(self.missing(DIGEST))
        self.refused(3, "-32001", "build", "--server", server)
        self.assertEqual(len(requests), 2)


class BadServers(RemoteCase):
    def test_waits_as_long_as_asked(self):
        busy = [http_reply(429, "", "Retry-After: 1"), http_reply(503), self.good()[:-9]]
        server, requests = self.scripted(*busy, self.good())
        start = time.monotonic()
        self.assertIn("busy", self.assert_builds(server))
        self.assertGreaterEqual(time.monotonic() - start, 1)
        self.assertEqual(len(requests), 4)

    def test_gives_up_on_a_wait_past_the_timeout(self):
        server, requests = self.scripted(http_reply(429, "", "Retry-After: 3600"))
        self.refused(3, "too busy", "build", "--server", server)
        self.assertEqual(len(requests), 1)

    def test_broken_replies(self):
        body = self.good().partition(b"\r\n\r\n")[2]
        for reply, text in [
            (b"\x1b[2J\xff\0garbage\r\n\r\n", "not HTTP"),
            (b"", "cut off"),
            (self.good()[:5000], "cut off"),
            (http_reply(200), "it is empty"),
            (http_reply(200, "<html>Sign in</html>"), "a web page"),
            (http_reply(200, body[:5000]), "not nescd's"),
            (http_reply(404, "<html>"), "no nescd at this address"),
            (rpc_reply(result=7), "not nescd's"),
            (self.good(rom=None, rom_sha256=None), "no ROM"),
            (self.good(rom_sha256="0" * 64), "not nescd's"),
            (rpc_reply(error={"code": -32002, "message": "\x1b]0;slow\7"}), "slow"),
        ]:
            with self.subTest(reply=reply[:80]):
                server = self.scripted(reply)[0]
                message = self.refused(3, text, "build", "--server", server, "--server-timeout=1")
                self.assertNotRegex(message, "[\x00-\x09\x0b-\x1f]")
                self.assertFalse((self.project / "main.nes").exists())
        self.refused(3, "a web page", "stats", "--server", self.scripted(http_reply(200, "<p>"))[0])

    def test_follows_no_redirect(self):
        elsewhere, requests = self.scripted(self.good())
        server = self.scripted(http_reply(307, "", f"Location: {elsewhere}/rpc"))[0]
        self.refused(3, "follows no redirect", "build", "--server", server)
        self.assertEqual(requests, [])

    def test_silent_server(self):
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        server = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.refused(3, "timed out", "build", "--server", server, "--server-timeout", "1")

    def test_fallback(self):
        closed = self.enterContext(socket.socket())
        closed.bind(("127.0.0.1", 0))
        server = f"http://127.0.0.1:{closed.getsockname()[1]}"
        self.refused(3, server, "build", "--server", server)
        self.assertIn("working locally", self.assert_builds(server, "--fallback"))

    def test_server_chooses_no_path(self):
        for suffix in (".nsp", ".mlb", ".a b.asm"):
            server = self.scripted(self.good(emitted=[{"suffix": suffix, "text": "x"}]))[0]
            self.refused(3, "not asked for", "build", "--emit=asm", "--server", server)
        self.assertEqual(len(os.listdir(self.project)), 3)

    def test_diagnostic_opens_no_file(self):
        place = {"file": "unrelated.txt", "line": 1, "column": 1, "end_line": 1, "end_column": 2}
        diagnostic = place | {"severity": "error", "code": "E1", "message": "\x9b2J", "hint": "\r"}
        server = self.scripted(self.good(ok=False, diagnostics=[diagnostic]))[0]
        message = self.refused(1, "error E1: \ufffd2J", "build", "--server", server)
        self.assertNotIn("private", message)
        shown = self.client("build", "--json", "--server", server, status=1).stdout
        self.assertEqual(json.loads(shown)["diagnostics"], [diagnostic])

    def test_bad_addresses(self):
        self.refused(2, "no server address", "build", "--server", f"file://{self.project}")
        message = self.refused(2, "NESCD_TOKEN", "build", "--server", "http://me:secret@")
        self.assertNotIn("secret", message)

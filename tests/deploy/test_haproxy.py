"""deploy/haproxy/haproxy.cfg, as it is, before three daemons."""

import base64
import itertools
import json
import os
import shutil
import socket
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor

from cli.client_case import ENVIRONMENT, ROOT, ClientCase, program

HAPROXY = shutil.which("haproxy", path=os.environ["PATH"] + ":/usr/sbin") or "haproxy"
PUBLIC = "jam.example.org"  # only ever a header
TOKENS = [f"token-of-team-{number:02}-{'x' * 16}" for number in range(24)]


def source(number):
    return program(f"var N: word; {{{'padding' * 200}}}", f"N := {number};")


def call(server, token, method, params):
    """With no retry, unlike nescd-client."""
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
    headers = {
        "Authorization": f"Bearer {token}",
        "Content-Type": "application/json",
        "Host": PUBLIC,
    }
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(urllib.request.Request(f"{server}/rpc", body, headers), timeout=30) as reply:
        return json.load(reply)["result"]


def build(server, token, number):
    files = {"main.nsp": {"text": source(number)}}
    return call(server, token, "build", {"entry": "main.nsp", "files": files})


class BehindHAProxy(ClientCase):
    def setUp(self):
        super().setUp()
        tokens = self.write("../tokens", "".join(f"t{n} {t}\n" for n, t in enumerate(TOKENS)))
        tokens.chmod(0o600)
        self.replicas = [
            self.start_daemon("--tokens", tokens, "--origin", f"http://{PUBLIC}") for _ in range(3)
        ]
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        self.server = f"http://127.0.0.1:{listener.getsockname()[1]}"
        settings = {"NESCD_BIND": f"fd@{listener.fileno()}"}
        for number, (_, address) in enumerate(self.replicas, 1):
            settings[f"NESCD_REPLICA_{number}"] = address.removeprefix("http://")
        command = [HAPROXY, "-db", "-f", ROOT / "deploy/haproxy/haproxy.cfg"]
        self.start(*command, env=ENVIRONMENT | settings, pass_fds=[listener.fileno()])

    def test_each_tenant_stays_on_one_replica(self):
        homes = set()
        for token in TOKENS:
            found = [build(self.server, token, 1)["cache"]["result"] for _ in range(4)]
            self.assertEqual(found, ["miss", "hit", "hit", "hit"])
            direct = [build(address, token, 1)["cache"]["result"] for _, address in self.replicas]
            homes.add(direct.index("hit"))
        self.assertEqual(homes, {0, 1, 2})

    def test_no_build_fails_when_a_replica_is_killed(self):
        numbers, under_load = itertools.count(), threading.Event()

        def through_http(token, number):
            return base64.b64decode(build(self.server, token, number)["rom"])

        def through_client(token, number):
            self.write(f"{number}.nsp", source(number))
            self.client("build", f"{number}.nsp", "--server", self.server, NESCD_TOKEN=token)
            return (self.project / f"{number}.nes").read_bytes()

        def load(way):
            roms = {}
            while (number := next(numbers)) < 300:
                roms[number] = way(TOKENS[number % len(TOKENS)], number)
                if number >= 80:
                    under_load.set()
            return roms

        with ThreadPoolExecutor(8) as pool:
            runs = [pool.submit(load, way) for way in [through_http] * 6 + [through_client] * 2]
            self.assertTrue(under_load.wait(60))
            self.replicas[0][0].kill()
            self.assertLess(next(numbers), 200)
        roms = {number: rom for run in runs for number, rom in run.result().items()}
        self.assertEqual(len(set(roms.values())), 299)
        for number, rom in roms.items():
            direct = build(self.replicas[1][1], TOKENS[0], number)
            self.assertEqual(rom, base64.b64decode(direct["rom"]))

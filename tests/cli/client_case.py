"""What the tests of nescd-client share: a scratch project, a daemon, and a scripted server."""

import json
import os
import subprocess
import tempfile
import threading
import unittest
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("NESCD_BUILD", ROOT / "build")).resolve()
CLIENT = BUILD / "nescd-client"
SETTINGS = ("NESCD_SERVER", "NESCD_TOKEN", "NESCD_CACHE", "NO_COLOR", "CLICOLOR_FORCE")
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in SETTINGS}


def program(declarations: str = "", body: str = "", colour: str = "$21") -> str:
    main = f"begin\n  {body}\n  nes.set_background_color({colour});\n  nes.run\nend.\n"
    return f"program Game;\n{declarations}\n{main}"


def unit(name: str, declarations: str) -> str:
    return f"unit {name};\ninterface\n{declarations}\nimplementation\nend.\n"


def reading(path: str) -> str:
    """A program that includes the file."""
    return program(f"const Data: array of byte = file '{path}';\nvar X: byte;", "X := Data[0];")


def http_reply(status: int, body: str | bytes = "", *headers: str) -> bytes:
    data = body.encode() if isinstance(body, str) else body
    lines = [f"HTTP/1.1 {status} X", f"Content-Length: {len(data)}", "Connection: close", *headers]
    return "\r\n".join([*lines, "", ""]).encode() + data


def rpc_reply(**members: Any) -> bytes:
    return http_reply(200, json.dumps({"jsonrpc": "2.0", "id": 1, **members}))


class ClientCase(unittest.TestCase):
    """`self.project` is the working folder, and lies inside `self.outside`."""

    def setUp(self) -> None:
        self.outside = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.project = self.outside / "project"
        self.project.mkdir()

    def write(self, name: str, content: str | bytes | dict[str, Any]) -> Path:
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = json.dumps(content) if isinstance(content, dict) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def client(
        self, *arguments: Any, status: int = 0, cwd: str = ".", stdin: str = "", **env: str
    ) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            [CLIENT, *arguments],
            cwd=self.project / cwd,
            env=ENVIRONMENT | env,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        self.assertEqual(done.returncode, status, done.stdout[:2000] + done.stderr[:2000])
        return done

    def result(self, *arguments: Any, **options: Any) -> dict[str, Any]:
        return json.loads(self.client("build", "--json", *arguments, **options).stdout)

    def refused(self, status: int, text: str, *arguments: Any, **options: Any) -> str:
        message = self.client(*arguments, status=status, **options).stderr
        self.assertIn(text, message)
        return message

    def start(self, *command: Any, **options: Any) -> subprocess.Popen[str]:
        """A process that ends with the test."""
        process = self.enterContext(subprocess.Popen(command, text=True, **options))
        self.addCleanup(process.terminate)
        return process

    def start_daemon(self, *arguments: Any) -> tuple[subprocess.Popen[str], str]:
        cache = Path(tempfile.mkdtemp(dir=self.outside), "cache.db")
        listen = () if "--listen" in arguments else ("--listen", "127.0.0.1:0")
        command = [BUILD / "nescd", *listen, "--cache", cache, "--workers", "1", *arguments]
        with open(cache.with_name("log"), "w") as log:
            process = self.start(*command, stdout=subprocess.PIPE, stderr=log)
        assert process.stdout
        line = process.stdout.readline()
        self.assertIn("listening on ", line, cache.with_name("log").read_text())
        return process, line.removeprefix("listening on ").strip()

    def daemon(self, *arguments: Any) -> str:
        return self.start_daemon(*arguments)[1]

    def scripted(self, *replies: bytes | Callable[[Any], bytes]) -> tuple[str, list[Any]]:
        """A server that sends these bytes in turn, then the last again; and the requests it got."""
        requests: list[Any] = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                reply = replies[min(len(requests), len(replies)) - 1]
                self.wfile.write(reply(requests[-1]) if callable(reply) else reply)

        server = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        self.addCleanup(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}", requests

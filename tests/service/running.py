"""A real nescd on loopback, for the service's tests and benchmarks."""

import base64
import hashlib
import http.client
import json
import os
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("NESCD_BUILD", ROOT / "build")).resolve()
NESCD = BUILD / "nescd"
SANITIZED = "NESCD_SANITIZED" in os.environ
ENVIRONMENT = {name: value for name, value in os.environ.items() if "SAN_OPTIONS" in name}
PATIENCE = 60
MIB = 1 << 20

Json = dict[str, Any]
Files = Mapping[str, str | bytes]


def program(number: int = 0) -> str:
    """Each number gives another ROM."""
    return (
        "program Game;\nvar Low, High: byte;\nbegin\n"
        f"  Low := {number % 256}; High := {number // 256 % 256};\n"
        "  nes.set_background_color($21);\n  nes.run\nend.\n"
    )


def as_bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def sha256(content: str | bytes) -> str:
    return hashlib.sha256(as_bytes(content)).hexdigest()


def params(files: Files, entry: str = "main.nsp", **options: Any) -> Json:
    sent = {
        name: {"text": data}
        if isinstance(data, str)
        else {"base64": base64.b64encode(data).decode()}
        for name, data in files.items()
    }
    return {"entry": entry, "files": sent, "options": options}


def by_digest(files: Files, entry: str = "main.nsp", **options: Any) -> Json:
    sent = {name: {"sha256": sha256(data)} for name, data in files.items()}
    return {"entry": entry, "files": sent, "options": options}


def message(method: str, arguments: Any = None, id: Any = 1) -> Json:
    call = {"jsonrpc": "2.0", "id": id, "method": method}
    return call if arguments is None else call | {"params": arguments}


def build_message(number: int) -> Json:
    return message("build", params({"main.nsp": program(number)}), number)


def without_cache(result: Json) -> Json:
    return {key: value for key, value in result.items() if key != "cache"}


def wait_until(condition: Callable[[], Any]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the condition never came true")
        time.sleep(0.01)


def children_of(process: int) -> list[int]:
    with suppress(OSError):
        return [
            int(n) for n in Path(f"/proc/{process}/task/{process}/children").read_text().split()
        ]
    return []


def memory_of(process: int, field: str = "VmRSS", file: str = "status") -> int:
    with suppress(OSError):
        for line in Path(f"/proc/{process}/{file}").read_text().splitlines():
            if line.startswith(field + ":"):
                return int(line.split()[1]) << 10
    return 0


def cold_results(requests: list[Json]) -> list[Json]:
    """What a daemon that remembers nothing answers to each of these params of `build`."""
    calls = [call for r in requests for call in (message("build", r), message("cache.clear"))]
    done = subprocess.run(
        [NESCD, "--stdio"],
        input="".join(json.dumps(call) + "\n" for call in calls).encode(),
        env=ENVIRONMENT,
        capture_output=True,
        check=True,
    )
    return [json.loads(line)["result"] for line in done.stdout.splitlines()[::2]]


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)


def read_response(stream: socket.socket) -> Response:
    response = http.client.HTTPResponse(stream)
    response.begin()
    return Response(response.status, response.headers, response.read())


class Daemon:
    """Its cache and log lie in `folder`. Requests carry `token` unless they name another."""

    def __init__(self, folder: Path, *arguments: Any, token: str = "", **options: Any) -> None:
        self.cache, self.token = folder / "cache.db", token
        self.log_file = Path(tempfile.mkdtemp(dir=folder), "log")
        command = [*options.pop("command", [NESCD]), "--listen", "127.0.0.1:0", "--workers", "2"]
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen(
                [*command, "--cache", self.cache, *map(str, arguments)],
                stdout=subprocess.PIPE,
                stderr=options.pop("stderr", log),
                text=True,
                env=ENVIRONMENT | options.pop("env", {}),
                **options,
            )
        assert self.process.stdout
        with self.process.stdout as output:
            line = output.readline()
        assert line.startswith("listening on "), self.log()
        self.url = line.removeprefix("listening on ").strip()

    def __enter__(self) -> "Daemon":
        return self

    def __exit__(self, *_: Any) -> None:
        if self.process.returncode is None:
            self.stop()

    def stop(self) -> None:
        """A sanitizer's finding, in a worker too, shows here."""
        self.process.terminate()
        try:
            status = self.process.wait(PATIENCE)
        finally:
            self.kill()
        log = self.log()
        assert status == 0 and "Sanitizer" not in log and "runtime error" not in log, log[-4000:]

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def log(self) -> str:
        return self.log_file.read_text(errors="replace")

    @property
    def port(self) -> int:
        return int(self.url.rpartition(":")[2])

    def connect(self, source: str = "127.0.0.1") -> socket.socket:
        if not self.url.startswith("unix:"):
            return socket.create_connection(("127.0.0.1", self.port), PATIENCE, (source, 0))
        stream = socket.socket(socket.AF_UNIX)
        stream.settimeout(PATIENCE)
        stream.connect(self.url.removeprefix("unix:"))
        return stream

    def head(self, path: str, size: int | None, token: str | None = None, **headers: str) -> bytes:
        """The request line and headers: a POST of `size` bytes, or with None a GET."""
        fields = {"Host": "localhost"} | {k.replace("_", "-"): v for k, v in headers.items()}
        if size is not None and "Transfer-Encoding" not in fields:
            fields["Content-Length"] = str(size)
        if token := self.token if token is None else token:
            fields["Authorization"] = f"Bearer {token}"
        lines = [f"{'GET' if size is None else 'POST'} {path} HTTP/1.1"]
        return "\r\n".join([*lines, *(f"{k}: {v}" for k, v in fields.items()), "", ""]).encode()

    def request(
        self, path: str, body: bytes | None = None, source: str = "127.0.0.1", **headers: Any
    ) -> Response:
        with self.connect(source) as stream:
            size = None if body is None else len(body)
            stream.sendall(self.head(path, size, **headers) + (body or b""))
            return read_response(stream)

    def post(self, value: Any, **headers: Any) -> Response:
        body = value if isinstance(value, bytes) else json.dumps(value).encode()
        return self.request("/rpc", body, **headers)

    def call(self, method: str, arguments: Any = None, **headers: Any) -> Json:
        reply = self.post(message(method, arguments), **headers).json()
        assert "result" in reply, reply
        return reply["result"]

    def error(self, method: str, arguments: Any = None, **headers: Any) -> Json:
        reply = self.post(message(method, arguments), **headers).json()
        assert "error" in reply, str(reply)[:1000]
        return reply["error"]

    def build(self, number: int = 0, **headers: Any) -> Json:
        result = self.call("build", build_message(number)["params"], **headers)
        assert result["ok"], result["diagnostics"]
        return result

    def builds(self, **headers: Any) -> Json:
        return self.call("stats", **headers)["builds"]

    def metrics(self) -> dict[str, float]:
        lines = self.request("/metrics").body.decode().splitlines()
        pairs = (line.rpartition(" ") for line in lines if not line.startswith("#"))
        return {name.removeprefix("nescd_"): float(value) for name, _, value in pairs}

    def template(self) -> int:
        return children_of(self.process.pid)[0]

    def workers(self) -> list[int]:
        return children_of(self.template())

    def processes(self) -> list[int]:
        return [self.process.pid, self.template(), *self.workers()]

    @contextmanager
    def frozen(self) -> Iterator[list[int]]:
        """No build makes progress, and no worker starts or is reaped. Yields the workers."""
        wait_until(self.workers)
        template = self.template()
        os.kill(template, signal.SIGSTOP)
        wait_until(lambda: ") T " in Path(f"/proc/{template}/stat").read_text())
        workers = self.workers()
        handles = [os.pidfd_open(process) for process in [*workers, template]]
        try:
            for handle in handles:
                signal.pidfd_send_signal(handle, signal.SIGSTOP)
            yield workers
        finally:
            for handle in handles:
                with suppress(ProcessLookupError):
                    signal.pidfd_send_signal(handle, signal.SIGCONT)
                os.close(handle)


class DaemonCase(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.threads = self.enterContext(ThreadPoolExecutor(32))

    def start(self, *arguments: Any, **options: Any) -> Daemon:
        return self.enterContext(Daemon(self.folder, *arguments, **options))

    def start_with_tokens(self, *arguments: Any) -> Daemon:
        """The tenants red, blue and boss, whose tokens are R, B and A. Boss administers."""
        (self.folder / "tokens").write_text("red R\nblue B\nboss A admin\n")
        return self.start("--tokens", self.folder / "tokens", *arguments, token="A")

    def begin(self, daemon: Daemon, value: Any, **headers: Any) -> socket.socket:
        """Sends a request, and leaves its reply to `read_response`."""
        stream, body = self.enterContext(daemon.connect()), json.dumps(value).encode()
        stream.sendall(daemon.head("/rpc", len(body), **headers) + body)
        return stream

    def refused_start(self, *arguments: Any) -> str:
        done = subprocess.run(
            [NESCD, "--listen", "127.0.0.1:0", *arguments],
            env=ENVIRONMENT,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        self.assertEqual((done.returncode, done.stdout), (2, ""), done.stderr)
        return done.stderr

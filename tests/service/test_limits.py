"""Each limit at its value and one past it; and slow, silent and vanishing clients."""

import json
import socket
import struct
import time
from contextlib import suppress

from running import (
    MIB,
    SANITIZED,
    DaemonCase,
    build_message,
    by_digest,
    memory_of,
    message,
    params,
    program,
    read_response,
    wait_until,
)

MAIN = {"main.nsp": program()}
VERSION = json.dumps(message("version")).encode()


class LimitCase(DaemonCase):
    def assert_refused_for_now(self, response, status):
        self.assertEqual(response.status, status)
        self.assertGreaterEqual(int(response.headers["Retry-After"]), 1)

    def assert_peak_under(self, daemon, mebibytes):
        if not SANITIZED:
            self.assertLess(memory_of(daemon.process.pid, "VmHWM"), mebibytes * MIB)

    def announce(self, daemon, size, **headers):
        stream = self.enterContext(daemon.connect())
        stream.sendall(daemon.head("/rpc", size, **headers))
        return stream


class Sizes(LimitCase):
    def test_body(self):
        daemon = self.start()
        self.assertIn("result", daemon.post(VERSION.ljust(16 * MIB)).json())
        self.assertEqual(daemon.post(VERSION.ljust(16 * MIB + 1)).status, 413)
        for size in [16 * MIB + 1, 2**62]:
            self.assertEqual(read_response(self.announce(daemon, size)).status, 413)
        self.assert_peak_under(daemon, 48)

    def test_chunked_body(self):
        daemon = self.start("--max-body", "64K")
        for size, status in [(65536, 200), (65537, 413)]:
            stream = self.announce(daemon, 0, Transfer_Encoding="chunked")
            stream.sendall(b"%x\r\n%s\r\n0\r\n\r\n" % (size, VERSION.ljust(size)))
            self.assertEqual(read_response(stream).status, status)
        endless = self.announce(daemon, 0, Transfer_Encoding="chunked")
        with self.assertRaises(ConnectionError):
            for _ in range(1000):
                endless.sendall(b"10000\r\n" + bytes(65536) + b"\r\n")

    def test_tiny_values_cannot_fill_the_memory(self):
        daemon = self.start()
        self.assertEqual(
            daemon.post(b"[" + b"{}," * 5_000_000 + b"1]").json()["error"]["code"], -32602
        )
        self.assert_peak_under(daemon, 48)
        commas = {"main.nsp": program() + "{" + '\\",[' * 200_000 + "}"}
        self.assertTrue(daemon.call("build", params(commas))["ok"])

    def test_files(self):
        daemon = self.start()
        files = MAIN | {f"f{n}": str(n) for n in range(1023)}
        self.assertTrue(daemon.call("build", params(files))["ok"])
        self.assertEqual(daemon.error("build", params(files | {"x": ""}))["code"], -32602)

    def test_digests_cannot_multiply_a_file(self):
        daemon = self.start()
        daemon.call("build", params(MAIN | {"large": bytes(MIB)}))
        request = by_digest(MAIN | {"large": bytes(MIB)})
        large = request["files"].pop("large")
        request["files"] |= {f"f{n}": large for n in range(1000)}
        self.assertIn("32 MiB", daemon.error("build", request)["message"])
        replies = daemon.post([message("build", request)] * 20).json()
        self.assertEqual(replies[-1]["error"]["code"], -32002)
        self.assert_peak_under(daemon, 96)

    def test_batch(self):
        daemon = self.start()
        self.assertEqual(len(daemon.post([message("version")] * 256).json()), 256)
        self.assertEqual(daemon.post([build_message(0)] * 257).json()["error"]["code"], -32602)
        self.assertEqual(sum(daemon.builds().values()), 0)

    def test_source_size_and_nesting(self):
        daemon = self.start()

        def errors(source):
            found = daemon.call("build", params({"main.nsp": source}))["diagnostics"]
            return [diagnostic for diagnostic in found if diagnostic["severity"] == "error"]

        def nested(depth):
            return program().replace("Low := 0", f"Low := {'(' * depth}0{')' * depth}")

        self.assertEqual(errors(program().ljust(MIB)), [])
        self.assertEqual(len(errors(program().ljust(MIB + 1))), 1)
        self.assertEqual(errors(nested(250)), [])
        for depth in [257, 400_000]:
            self.assertIn("256", str(errors(nested(depth))[0]))

    def test_held_bytes(self):
        daemon = self.start()
        streams = [self.announce(daemon, 16 * MIB) for _ in range(8)]
        wait_until(lambda: daemon.metrics()["held_bytes"] == 128 * MIB)
        self.assert_refused_for_now(daemon.post(b"1"), 503)
        self.assertEqual(daemon.request("/health").status, 200)
        streams.pop().close()
        wait_until(lambda: daemon.metrics()["held_bytes"] == 112 * MIB)
        daemon.build()

    def test_one_tenant_cannot_keep_all_the_room(self):
        daemon = self.start_with_tokens("--max-body", "1M", "--max-held", "2M")
        streams = [self.announce(daemon, MIB, token="R") for _ in range(2)]
        wait_until(lambda: daemon.metrics()["held_bytes"] == 2 * MIB)
        daemon.build(token="B")
        statuses = []
        for stream in streams:
            stream.sendall(VERSION.ljust(MIB))
            statuses.append(read_response(stream).status)
        self.assertCountEqual(statuses, [200, 503])


class Queues(LimitCase):
    def test_waiting_builds(self):
        daemon = self.start_with_tokens("--workers", 1)
        checks = [message("check", params({"main.nsp": str(n)})) for n in range(259)]
        with daemon.frozen():
            streams = [self.begin(daemon, checks[:256], token="R")]
            wait_until(lambda: daemon.builds(token="R")["waiting"] == 255)
            self.assert_refused_for_now(daemon.post(checks[256:258], token="R"), 429)
            streams.append(self.begin(daemon, checks[256], token="R"))
            wait_until(lambda: daemon.builds(token="R")["waiting"] == 256)
            self.assert_refused_for_now(daemon.post(checks[258], token="R"), 429)
            self.assert_refused_for_now(daemon.post(b" " * MIB, token="R"), 429)
            streams.append(self.begin(daemon, checks[258], token="B"))
            wait_until(lambda: daemon.builds(token="B")["waiting"] == 1)
        self.assertEqual([read_response(stream).status for stream in streams], [200] * 3)
        self.assertEqual(daemon.builds(token="R")["compiled"], 257)

    def test_rate(self):
        daemon = self.start_with_tokens("--rate", 0.01)
        daemon.call("version", token="R")
        response = daemon.post(VERSION, token="R")
        self.assert_refused_for_now(response, 429)
        self.assertGreater(int(response.headers["Retry-After"]), 50)
        daemon.call("version", token="B")

    def test_a_batch_spends_the_rate_call_by_call_and_it_comes_back(self):
        daemon = self.start("--rate", 100)
        self.assertEqual(daemon.post([message("version")] * 200).status, 200)
        self.assert_refused_for_now(daemon.post(VERSION), 429)
        wait_until(lambda: daemon.post(VERSION).status == 200)

    def test_memory_of_a_build(self):
        daemon = self.start("--build-memory", "8M")
        huge = program().replace("Low := 0;", "inc(Low);" * 100_000)
        error = daemon.error("build", params({"main.nsp": huge}))
        self.assertEqual(error["code"], -32002)
        self.assertIn("8 MiB", error["message"])
        self.assertEqual(daemon.metrics()['worker_failures_total{cause="memory"}'], 1)
        daemon.build()


class Clients(LimitCase):
    def assert_closed(self, stream):
        with suppress(ConnectionResetError):
            while stream.recv(MIB):
                pass

    def test_silent_and_slow_clients_are_dropped(self):
        daemon = self.start("--client-seconds", 0.5)
        silent, in_headers = (self.enterContext(daemon.connect()) for _ in range(2))
        in_headers.sendall(b"POST /rpc HTTP/1.1\r\nX: ")
        in_body = self.announce(daemon, 10_000)
        daemon.build()
        for stream in [in_headers, in_body]:
            with self.assertRaises(ConnectionError):
                for _ in range(1000):
                    stream.sendall(b"1")
                    time.sleep(0.02)
        self.assert_closed(silent)
        self.assertEqual(daemon.metrics()['requests_total{route="/rpc",status="408"}'], 1)

    def test_a_reply_that_is_not_read_gives_way(self):
        daemon = self.start_with_tokens("--max-held", "40M")
        daemon.build(token="R")
        streams = [self.begin(daemon, [build_message(0)] * 256, token="R") for _ in range(3)]
        wait_until(lambda: daemon.metrics()["held_bytes"] > 26 * MIB)
        self.assertIn("result", daemon.post(VERSION.ljust(13 * MIB), token="B").json())
        self.assertLess(daemon.metrics()["held_bytes"], 27 * MIB)
        for stream in streams:
            stream.close()
        wait_until(lambda: daemon.metrics()["held_bytes"] == 0)

    def test_vanishing_clients_leave_nothing_behind(self):
        daemon = self.start("--client-seconds", 1000)
        with daemon.frozen():
            for number in range(40):
                body = json.dumps(build_message(number)).encode()
                whole = daemon.head("/rpc", len(body)) + body
                with daemon.connect() as stream:
                    if number % 8 >= 4:
                        reset = struct.pack("ii", 1, 0)
                        stream.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, reset)
                    stream.sendall(whole[: [0, 30, -1, None][number % 4]])
        wait_until(lambda: daemon.metrics()["connections"] == 1)
        self.assertEqual(daemon.metrics()["held_bytes"], 0)
        self.assertEqual(daemon.build(3)["cache"]["result"], "hit")

    def test_silent_connections_cannot_keep_others_out(self):
        daemon = self.start("--max-connections", 10, "--client-seconds", 1000)
        uploading = self.announce(daemon, len(VERSION))
        wait_until(lambda: daemon.metrics()["held_bytes"])
        silent = [self.enterContext(daemon.connect()) for _ in range(100)]
        daemon.build()
        self.assert_closed(silent[0])
        uploading.sendall(VERSION)
        self.assertEqual(read_response(uploading).status, 200)

"""JSON-RPC, the methods, the routes and the transports."""

import base64
import json
import os
import re
import socket
import ssl
import stat
import subprocess
import warnings

from running import (
    ENVIRONMENT,
    NESCD,
    ROOT,
    DaemonCase,
    build_message,
    by_digest,
    message,
    params,
    program,
    read_response,
    sha256,
    wait_until,
    without_cache,
)

MAIN = {"main.nsp": program()}


class Envelope(DaemonCase):
    def test_faulty_requests(self):
        daemon = self.start()
        version = message("version")
        for body, code, id in [
            (b"", -32700, None),
            (b'{"jsonrpc": "2.0", "method"', -32700, None),
            (b'"\\\xc3\xa9"', -32700, None),
            (b'"\xff"', -32700, None),
            (b'{"id": 1, "id": 2}', -32700, None),
            (b"[" * 100_000, -32700, None),
            (1, -32600, None),
            ([], -32600, None),
            ({"method": "version"}, -32600, None),
            (version | {"jsonrpc": 2}, -32600, 1),
            (version | {"id": [1]}, -32600, None),
            (version | {"method": 1}, -32600, 1),
            (version | {"params": None}, -32600, 1),
            (message("rpc.other"), -32601, 1),
            (message("version", [1]), -32602, 1),
            (message("build"), -32602, 1),
            (message("explain", {"code": "E0000"}), -32602, 1),
        ]:
            with self.subTest(str(body)[:60]):
                response = daemon.post(body)
                reply = response.json()
                self.assertEqual((response.status, reply["error"]["code"]), (200, code))
                self.assertEqual(reply, {"jsonrpc": "2.0", "id": id, "error": reply["error"]})

    def test_ids_come_back(self):
        daemon = self.start()
        for id in [None, 0, -(2**63), 0.5, "", 'é"\n']:
            self.assertEqual(daemon.post(message("version", id=id)).json()["id"], id)

    def test_repeats_of_a_request_get_their_own_ids(self):
        daemon = self.start()
        expected = without_cache(daemon.build())
        call = json.dumps(build_message(0) | {"id": "@"})
        ids = ["1", "1", "22", "0", "-3", "1.5", '"1"', "null", "9" * 15, "9" * 18, "1"]
        for id in ids * 2:
            reply = daemon.post(call.replace('"@"', id).encode()).json()
            self.assertEqual(
                (reply["id"], without_cache(reply["result"])), (json.loads(id), expected)
            )
        for id in ["01", "", "1x"]:
            reply = daemon.post(call.replace('"@"', id).encode()).json()
            self.assertEqual(reply["error"]["code"], -32700)
        for other in [7, 7, 8]:
            self.assertEqual(
                daemon.post({"x": {"id": other}} | build_message(0) | {"id": 7}).json()["id"], 7
            )
        self.assertEqual(daemon.builds()["cached"], 2 * len(ids) + 3)

    def test_a_byte_order_mark_is_skipped(self):
        body = b"\xef\xbb\xbf" + json.dumps(message("version")).encode() + b"\r\n"
        self.assertEqual(self.start().post(body).json()["result"]["name"], "nescd")

    def test_notifications_are_run_and_not_answered(self):
        daemon = self.start()
        build = {key: value for key, value in build_message(0).items() if key != "id"}
        for body in [build, [build, {"jsonrpc": "2.0", "method": "nothing"}]]:
            response = daemon.post(body)
            self.assertEqual((response.status, response.body), (204, b""))
        self.assertEqual(daemon.build(0)["cache"]["result"], "hit")

    def test_batch(self):
        daemon = self.start()
        silent = {"jsonrpc": "2.0", "method": "version"}
        batch = [
            build_message(1),
            silent,
            5,
            message("x", id=3),
            build_message(2),
            build_message(1),
        ]
        replies = daemon.post(batch).json()
        self.assertEqual([reply["id"] for reply in replies], [1, None, 3, 2, 1])
        self.assertEqual([replies[i]["error"]["code"] for i in (1, 2)], [-32600, -32601])
        self.assertEqual(replies[3]["result"]["rom"], daemon.build(2)["rom"])
        self.assertEqual(replies[4]["result"]["rom"], daemon.build(1)["rom"])
        self.assertEqual(daemon.builds()["compiled"], 2)


class Methods(DaemonCase):
    def test_build(self):
        daemon = self.start()
        first, again = daemon.build(), daemon.build()
        rom = base64.b64decode(first["rom"])
        self.assertEqual((rom[:4], sha256(rom)), (b"NES\x1a", first["rom_sha256"]))
        self.assertEqual(first["compiler"], daemon.call("version")["compiler"])
        self.assertIn("Low", [symbol["name"] for symbol in first["symbols"]])
        usage = {"prg", "chr", "ram", "zero_page", "stack", "vblank_cycles"}
        self.assertEqual(set(first["usage"]), usage)
        self.assertNotIn("debug", first)
        self.assertEqual([first["cache"]["result"], again["cache"]["result"]], ["miss", "hit"])
        self.assertEqual(without_cache(first), without_cache(again))

    def test_a_wrong_program_is_a_result(self):
        daemon = self.start()
        source = b"program P;\nbegin\n  Nothing := 1;\n  '\xff\x1b' \xff\nend."
        for method in ["build", "check"]:
            result = daemon.call(method, params({"main.nsp": source}))
            self.assertEqual((result["ok"], result["symbols"], "rom" in result), (False, [], False))
            self.assertEqual(result["diagnostics"][0]["file"], "main.nsp")
            code = result["diagnostics"][0]["code"]
            self.assertEqual(daemon.call("explain", [code.lower()])["code"], code)

    def test_check_makes_no_rom(self):
        result = self.start().call("check", params(MAIN))
        self.assertEqual((result["ok"], "rom" in result), (True, False))

    def test_options_on_request(self):
        daemon = self.start()
        result = daemon.call("build", params(MAIN, debug=True, emit=["mlb"], dump=["plan"]))
        self.assertIsInstance(result["debug"], dict)
        self.assertIn("Low", result["emitted"][0]["text"])
        self.assertTrue(result["dump"])
        for _ in range(2):
            timed = daemon.call("build", params(MAIN, time=True))
            self.assertEqual((timed["cache"]["result"], bool(timed["times"])), ("miss", True))

    def test_faulty_params(self):
        daemon = self.start()
        good = params(MAIN)
        for change, words in [
            ({"entry": 1}, "entry"),
            ({"entry": "/etc/hostname"}, "not among the files"),
            ({"file": {}}, "file"),
            ({"files": []}, "files must be an object"),
            ({"files": {"main.nsp": "text"}}, "must be an object"),
            ({"files": {"main.nsp": {"text": "", "base64": ""}}}, "one string"),
            ({"files": {"main.nsp": {"path": "main.nsp"}}}, "one string"),
            ({"files": {"main.nsp": {"base64": "a"}}}, "base64"),
            ({"files": {"main.nsp": {"sha256": "12"}}}, "64 hexadecimal"),
            ({"files": {"main.nsp": {"text": "a", "sha256": sha256("b")}}}, "does not match"),
            (params({"main.nsp": "", "./main.nsp": ""}), "two files"),
            (params({"main.nsp": "", "a\x1b[2J": ""}), "control character"),
            (params({"Main.nsp": "", "MAIN.nsp": ""}), "not among the files"),
            ({"options": {"colour": 1}}, "no option"),
            ({"options": {"emit": ["asm,mlb"]}}, "lists some of"),
            ({"options": {"disable": "fol"}}, "lists some of"),
            ({"options": {"chr": 1}}, "must be a string"),
            ({"options": {"debug": "yes"}}, "true or false"),
        ]:
            with self.subTest(change):
                error = daemon.error("build", good | change)
                self.assertEqual(error["code"], -32602)
                self.assertIn(words, error["message"])

    def test_build_id(self):
        daemon = self.start()
        files = {"main.nsp": program(), "art/t.chr": bytes(8192)}

        def identity(request):
            result = daemon.call("build", request)
            return result["build_id"], result["rom"]

        base = identity(params(files, chr="art/t.chr"))
        moved = {f"../a b/é/{name}": content for name, content in reversed(files.items())}
        for same in [
            by_digest(files, chr="art/t.chr", metasprite=[], debug=False, mirroring=None),
            params(files, "./MAIN.NSP", chr="art\\x\\..\\t.chr"),
            params(moved, "../a b/é/main.nsp", chr="../a b/é/art/t.chr"),
        ]:
            self.assertEqual(identity(same), base)
        others = [
            params(files),
            params(files, chr="art/t.chr", mirroring="vertical"),
            params(files | {"art/t.chr": b"\1" * 8192}, chr="art/t.chr"),
        ]
        self.assertEqual(len({base[0], *(identity(other)[0] for other in others)}), 4)

    def test_diagnostics_name_the_files_as_sent(self):
        daemon = self.start()
        for name in ["a/main.nsp", "b/main.nsp"]:
            result = daemon.call("build", params({name: "program"}, name))
            self.assertEqual(result["diagnostics"][0]["file"], name)

    def test_files_by_digest(self):
        daemon = self.start()
        files = MAIN | {"a.bin": b"x", "b.bin": b"x", "empty": b""}
        error = daemon.error("build", by_digest(files))
        self.assertEqual(error["code"], -32001)
        self.assertCountEqual(error["data"]["missing"], map(sha256, [program(), "x", ""]))
        partly = by_digest(files)
        partly["files"] |= params({"a.bin": b"x", "empty": b""})["files"]
        self.assertEqual(daemon.error("build", partly)["data"]["missing"], [sha256(program())])
        rom = daemon.build()["rom"]
        self.assertEqual(daemon.call("build", by_digest(files))["rom"], rom)

    def test_base64_with_repeats_and_line_breaks(self):
        daemon = self.start()
        for data in [bytes(5000), b"a" + bytes(768 * 3), bytes(range(256)) * 20 + b"x"]:
            plain = base64.b64encode(data).decode()
            for text in [
                plain,
                base64.encodebytes(data).decode(),
                " " + plain,
                plain[:2048] + " " + plain[2048:],
            ]:
                call = params(MAIN)
                call["files"]["data"] = {"base64": text, "sha256": sha256(data)}
                self.assertTrue(daemon.call("check", call)["ok"])

    def test_pinned_compiler(self):
        daemon = self.start()
        ours = daemon.call("version")["compiler"]
        for pin in [ours, ours[:8].upper()]:
            self.assertTrue(daemon.call("build", params(MAIN) | {"compiler": pin})["ok"])
        for pin in ["", ours[:7], ours + "0", "0" * 64]:
            error = daemon.error("build", params(MAIN) | {"compiler": pin})
            self.assertEqual((error["code"], error["data"]), (-32003, {"compiler": ours}))

    def test_discovery_and_the_manual_match_the_daemon(self):
        daemon = self.start()
        document = daemon.call("rpc.discover")
        schemas = document["components"]["schemas"]
        result = daemon.call("build", params(MAIN, debug=True, time=True, emit="nl", dump="plan"))
        self.assertEqual(set(result), set(schemas["Result"]["properties"]))
        methods = [method["name"] for method in document["methods"]]
        for reply in daemon.post([message(name) for name in methods]).json():
            self.assertNotEqual(reply.get("error", {}).get("code"), -32601)
        manual = (ROOT / "docs/protocol.md").read_text()
        for name in [*methods, *result, *schemas["Options"]["properties"]]:
            self.assertIn(f"`{name}`", manual)
        manual = (ROOT / "docs/server.md").read_text()
        help = subprocess.check_output([NESCD, "--help"], text=True)
        for name in [*re.findall(r"^  (--\S+)", help, re.M)]:
            self.assertIn(f"`{name}", manual)
        for name in re.findall(r"# TYPE (\S+)", daemon.request("/metrics").body.decode()):
            self.assertIn(f"`{name}", manual)


class Form(DaemonCase):
    def setUp(self):
        super().setUp()
        self.daemon = self.start()
        (self.folder / "art").mkdir()
        (self.folder / "art/t.chr").write_bytes(b"\r\n--\r\n\0\xff" * 1024)
        (self.folder / "main.nsp").write_text(program())
        (self.folder / "empty").touch()

    def curl(self, *fields):
        command = ["curl", "-q", "-sS", "--noproxy", "*", "-w", "%{http_code}"]
        command += [word for field in fields for word in ("-F", field)]
        output = subprocess.check_output([*command, self.daemon.url + "/build"], cwd=self.folder)
        return int(output[-3:]), output[:-3]

    def test_the_rom_itself(self):
        files = MAIN | {"t.chr": (self.folder / "art/t.chr").read_bytes()}
        result = self.daemon.call("build", params(files, chr="t.chr", mirroring="vertical"))
        for fields in [
            ["entry=main.nsp", "file=@main.nsp", "file=@empty", "file=@art/t.chr", "chr=t.chr"],
            ["file=@main.nsp;filename=mé né.nsp", "chr=@art/t.chr", "deny-warnings=false"],
            ["entry=@main.nsp", "file=@art/t.chr;filename=art/t.chr", "chr=art/t.chr"],
        ]:
            answer = self.curl(*fields, "mirroring=vertical")
            self.assertEqual(answer, (200, base64.b64decode(result["rom"])))

    def test_diagnostics_as_text(self):
        (self.folder / "main.nsp").write_text(program().replace("Low :=", "Lowe :="))
        status, text = self.curl("file=@main.nsp")
        self.assertEqual(status, 422)
        self.assertRegex(text.decode(), r"(?m)^main\.nsp:4:3: error E\d{4}: .*Lowe.*\n  hint: ")

    def test_a_dropped_folder_gets_its_hint(self):
        for field in ["chr=art/t.chr", "entry=src/main.nsp"]:
            status, text = self.curl("file=@main.nsp", "file=@art/t.chr", field)
            self.assertEqual(status, 422)
            self.assertIn(b"-F 'file=@art/t.png;filename=art/t.png'", text)

    def test_faulty_forms(self):
        for fields, status, words in [
            (["file=@art/t.chr"], 400, b"name the program"),
            (["file=main.nsp"], 400, b"file=@NAME"),
            (["file=@main.nsp", "file=@main.nsp", "entry=main.nsp"], 400, b"two files"),
            (["file=@main.nsp", "chr=a", "chr=b"], 400, b"twice"),
            (["file=@main.nsp", "compiler=00000000"], 409, b"pinned"),
        ]:
            answer = self.curl(*fields)
            self.assertEqual(answer[0], status)
            self.assertIn(words, answer[1])
        self.assertEqual(self.daemon.request("/build", b"a=b").status, 415)
        cut = b'--xx\r\nContent-Disposition: form-data; name="file"; filename="a.nsp"\r\n\r\nprog'
        form = "multipart/form-data; boundary=xx"
        self.assertEqual(self.daemon.request("/build", cut, Content_Type=form).status, 400)


class Http(DaemonCase):
    def test_routes(self):
        daemon = self.start()
        self.assertEqual(daemon.request("/health").body, b"ok\n")
        self.assertEqual(daemon.request("/nothing").status, 404)
        response = daemon.request("/rpc")
        self.assertEqual((response.status, response.headers["Allow"]), (405, "POST"))

    def test_page_is_served_with_its_policy(self):
        daemon = self.start()
        page = daemon.request("/?from=jam")
        self.assertEqual(page.headers["Content-Type"], "text/html; charset=utf-8")
        self.assertIn("default-src 'none'", page.headers["Content-Security-Policy"])
        self.assertIn(b"<title>nescd</title>", page.body)
        self.assertEqual(daemon.request("/", b"").status, 405)
        self.assertEqual(daemon.request("/../index.html").status, 404)

    def test_one_connection_serves_many_and_chunked_requests(self):
        daemon = self.start()
        with daemon.connect() as stream:
            for number in range(3):
                body = json.dumps(build_message(number)).encode()
                stream.sendall(daemon.head("/rpc", 0, Transfer_Encoding="chunked"))
                for piece in [body[:9], body[9:], b""]:
                    stream.sendall(b"%x\r\n%s\r\n" % (len(piece), piece))
                self.assertEqual(read_response(stream).json()["id"], number)

    def test_headers_that_disagree(self):
        daemon = self.start()
        for extra in ["content-length: 2", "Transfer-Encoding: chunked", "host: localhost"]:
            with daemon.connect() as stream:
                stream.sendall(daemon.head("/rpc", 1)[:-2] + f"{extra}\r\n\r\n1".encode())
                self.assertEqual(read_response(stream).status, 400)

    def test_metrics_add_up_and_each_request_has_one_line(self):
        daemon = self.start_with_tokens()
        for number in [0, 1, 0]:
            daemon.build(number, token="R")
        daemon.error("build", by_digest({"main.nsp": "unknown"}))
        daemon.post(message("x\nstatus=999"))
        daemon.request("/%0Astatus=999")
        daemon.request("/health")
        daemon.request("/metrics", token="wrong")
        metrics = daemon.metrics()

        def total(name):
            return sum(value for key, value in metrics.items() if key.startswith(name + "{"))

        self.assertEqual(total("requests_total"), 8)
        self.assertEqual(metrics["request_seconds_count"], 8)
        self.assertEqual(metrics['request_seconds_bucket{le="+Inf"}'], 8)
        self.assertEqual((total("builds_total"), total("tenant_builds_total")), (4, 4))
        outcomes = ["compiled", "cached", "faulted"]
        self.assertEqual([metrics[f'builds_total{{outcome="{o}"}}'] for o in outcomes], [2, 1, 1])
        self.assertEqual([metrics[name] for name in ["held_bytes", "builds_running"]], [0, 0])
        wait_until(lambda: "route=/metrics peer=127.0.0.1 tenant=boss" in daemon.log())
        statuses = [line.split()[1] for line in daemon.log().splitlines()]
        self.assertEqual(statuses, [f"status={s}" for s in [200] * 5 + [404, 200, 401, 200]])


class Transports(DaemonCase):
    def test_stdio(self):
        calls = [build_message(1), message("stats"), message("cache.clear"), build_message(1)]
        lines = [json.dumps(call) for call in calls]
        lines[2:2] = ["", '{"jsonrpc": "2.0", "method": "version"}', "{", "1" * 70_000]
        (self.folder / "input").write_text("\r\n".join(lines))
        with (self.folder / "input").open() as input:
            output = subprocess.check_output(
                [NESCD, "--stdio", "--max-body", "64K"],
                stdin=input,
                stderr=subprocess.DEVNULL,
                env=ENVIRONMENT | {"XDG_CACHE_HOME": str(self.folder / "new")},
            )
        built, stats, broken, long, cleared, again = map(json.loads, output.splitlines())
        self.assertEqual(stats["result"]["builds"]["compiled"], 1)
        self.assertEqual([broken["error"]["code"], long["error"]["code"]], [-32700, -32602])
        self.assertEqual(cleared["result"], {"cleared": True})
        self.assertEqual(again, built)
        self.assertTrue((self.folder / "new/nescd/cache.db").exists())

    def test_unix_socket(self):
        path = self.folder / "socket"
        self.start("--listen", f"unix:{path}").kill()
        daemon = self.start("--listen", f"unix:{path}")
        self.assertEqual(stat.S_IMODE(path.stat().st_mode), 0o600)
        self.assertIn("in use", self.refused_start("--listen", f"unix:{path}"))
        self.assertEqual(daemon.call("cache.clear", Host="any"), {"cleared": True})
        daemon.stop()
        self.assertFalse(path.exists())
        path.write_text("precious")
        self.refused_start("--listen", f"unix:{path}")
        self.assertEqual(path.read_text(), "precious")

    def test_systemd(self):
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        supervisor = self.enterContext(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        supervisor.bind(os.fspath(self.folder / "notify"))
        daemon = self.start(
            command=["/bin/sh", "-c", 'LISTEN_PID=$$ LISTEN_FDS=1 exec "$0" "$@" 3<&0 <&-', NESCD],
            stdin=listener,
            env={"NOTIFY_SOCKET": supervisor.getsockname()},
        )
        self.assertEqual(daemon.port, listener.getsockname()[1])
        self.assertEqual(supervisor.recv(100), b"READY=1")
        daemon.build()

    def test_tls(self):
        cert, key = self.folder / "cert.pem", self.folder / "key.pem"
        command = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256".split()
        command += ["-subj", "/CN=localhost", "-out", cert, "-keyout", key]
        subprocess.run(command, check=True, capture_output=True)
        self.assertIn("PEM", self.refused_start("--tls-cert", cert, "--tls-key", cert))
        daemon = self.start("--tls-cert", cert, "--tls-key", key)
        self.assertTrue(daemon.url.startswith("https://"))
        body = json.dumps(build_message(0)).encode() + b" " * 100_000

        def builds_over(version):
            context = ssl.create_default_context(cafile=cert)
            context.set_ciphers("DEFAULT:@SECLEVEL=0")
            with warnings.catch_warnings(action="ignore"):
                context.minimum_version = context.maximum_version = version
            with context.wrap_socket(daemon.connect(), server_hostname="localhost") as stream:
                stream.sendall(daemon.head("/rpc", len(body)) + body)
                return read_response(stream).json()["result"]["ok"]

        self.assertTrue(builds_over(ssl.TLSVersion.TLSv1_3))
        self.assertTrue(builds_over(ssl.TLSVersion.TLSv1_2))
        self.assertRaises(OSError, builds_over, ssl.TLSVersion.TLSv1_1)

    def test_wrong_usage(self):
        for arguments, words in [
            (["--listen", "0.0.0.0:0"], "--anonymous"),
            (["--listen", "127.0.0.1:65536"], "HOST:PORT"),
            (["--listen", "6502"], "HOST:PORT"),
            (["--cache-size", "1X"], "a size"),
            (["--workers", "0"], "whole number"),
            (["--tls-key", "k"], "together"),
            (["--tokens", self.folder / "none"], "No such file"),
            (["stray"], "--new-token"),
        ]:
            self.assertIn(words, self.refused_start(*arguments))

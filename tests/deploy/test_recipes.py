"""The recipes that cannot run here pass their own validators, and their commands work."""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import time
import unittest
import urllib.request

from cli.client_case import ROOT, ClientCase

DEPLOY = ROOT / "deploy"
MANIFESTS = DEPLOY / "kubernetes/nescd.yaml"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Recipes(ClientCase):
    def validate(self, *command):
        done = subprocess.run(command, cwd=self.project, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def assert_serves(self, arguments, route):
        """Runs a recipe's own options, with its address and folders moved to this test's."""
        self.write("tokens", "team " + "t" * 32).chmod(0o440)
        moved = [re.sub(r"/\S*/", f"{self.project}/", word) for word in arguments]
        moved = [word.replace("0.0.0.0:6502", "127.0.0.1:0") for word in moved]
        server = self.daemon(*[part for word in moved for part in word.split("=")])
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(server + route) as reply:
            self.assertEqual(reply.status, 200)
        self.client("stats", "--server", server, NESCD_TOKEN="t" * 32)

    def test_ci_recipes(self):
        github, gitlab = DEPLOY / "ci/github-actions.yml", DEPLOY / "ci/gitlab-ci.yml"
        self.validate("actionlint", github)
        self.validate("check-jsonschema", "--builtin-schema", "vendor.gitlab-ci", gitlab)
        self.client("new")
        for recipe in (github, gitlab):
            for line in re.findall(r"nescd-client (.*)", recipe.read_text()):
                self.client(*shlex.split(line))
            self.assertIn("<testcase", (self.project / "out/junit.xml").read_text())
            shutil.rmtree(self.project / "out")

    def test_container(self):
        self.validate("docker-compose", "-f", DEPLOY / "container/compose.yaml", "config")
        text = (DEPLOY / "container/Containerfile").read_text().replace("\\\n", "")
        command = json.loads(re.search(r"^CMD (.*)", text, re.M)[1])
        self.assert_serves(command[1:], re.search(r':6502(/\w+)"', text)[1])

    @unittest.skipUnless(os.geteuid() == 0, "buildah needs root, or user namespaces")
    def test_containerfile(self):
        """Buildah follows every instruction, on a stand-in for Debian whose shell does nothing."""
        store = ["--root", self.project / "store", "--runroot", self.project / "run"]
        buildah = ["buildah", *store, "--storage-driver", "vfs"]
        self.write("base/build/nescd.deb", "")
        (self.project / "base/bin").mkdir()
        self.validate("cc", "-static", "-o", "base/bin/sh", self.write("sh.c", "int main() {}"))
        base = self.validate(*buildah, "from", "scratch").split()[-1]
        self.validate(*buildah, "add", base, "base", "/")
        self.validate(*buildah, "commit", base, "docker.io/library/debian:12-slim")
        recipe = DEPLOY / "container/Containerfile"
        options = "--pull-never --isolation chroot --format docker --tag nescd".split()
        ignored = ["--ignorefile", f"{recipe}.dockerignore"]
        self.validate(*buildah, "build", *options, *ignored, "--file", recipe, ROOT)
        image = json.loads(self.validate(*buildah, "inspect", "--type", "image", "nescd"))
        config = image["Docker"]["config"]
        self.assertEqual((config["User"], config["Cmd"][0]), ("6502:6502", "nescd"))
        self.assertIn("curl", config["Healthcheck"]["Test"])

    def test_pod(self):
        arguments = re.findall(r"^ +- (--\S+)", MANIFESTS.read_text(), re.M)
        (route,) = set(re.findall(r"httpGet: {path: (\S+),", MANIFESTS.read_text()))
        self.assert_serves(arguments, route)

    def start_api_server(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": self.project}
        store, peers, port = f"http://127.0.0.1:{free_port()}", free_port(), free_port()
        etcd = f"""etcd --listen-client-urls={store} --advertise-client-urls={store}
            --listen-peer-urls=http://127.0.0.1:{peers}"""
        self.start(*etcd.split(), **quiet)
        self.validate("openssl", "genrsa", "-out", "key.pem")
        self.write("tokens.csv", "secret,admin,1,system:masters\n")
        api = f"""kube-apiserver --etcd-servers={store} --cert-dir=. --bind-address=127.0.0.1
            --secure-port={port} --advertise-address=127.0.0.1 --endpoint-reconciler-type=none
            --token-auth-file=tokens.csv --service-account-issuer=test
            --service-account-key-file=key.pem --service-account-signing-key-file=key.pem"""
        self.addCleanup(self.start(*api.split(), **quiet).kill)
        return f"""kubectl --kubeconfig=/dev/null --cache-dir=. --server=https://127.0.0.1:{port}
            --token=secret --certificate-authority=apiserver.crt""".split()

    @unittest.skipUnless(shutil.which("kube-apiserver"), "needs kube-apiserver, etcd and kubectl")
    def test_kubernetes(self):
        kubectl = self.start_api_server()
        label = [*kubectl, "label", "ns/default", "pod-security.kubernetes.io/warn=restricted"]
        deadline = time.monotonic() + 120
        while subprocess.run(label, cwd=self.project, capture_output=True).returncode:
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.5)
        apply = ["apply", "--validate=strict", "--warnings-as-errors", "-f", MANIFESTS]
        self.assertEqual(self.validate(*kubectl, *apply).count("created"), 4)

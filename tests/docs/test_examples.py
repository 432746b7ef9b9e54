"""The docs' examples compile, the tutorial can be followed, and links lead somewhere."""

import re
import shlex

from cli.client_case import ROOT, ClientCase, program

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S)


def modules(page):
    for language, text in blocks(page):
        heading = re.match(r"(?:\s*//.*\n)*\s*(program|unit)\s+(\w+)", text, re.I)
        if language == "pascal" and heading:
            yield heading[1].lower(), heading[2], text


class Examples(ClientCase):
    def test_programs_and_units_compile(self):
        count = 0
        for file in ROOT.glob("docs/art/*"):
            self.write(f"art/{file.name}", file.read_bytes())
        for page in PAGES:
            for kind, name, text in modules(page):
                if kind == "unit":
                    self.write(f"{name.lower()}.nsp", text)
            for kind, name, text in modules(page):
                with self.subTest(page=page.name, name=name):
                    self.write("example.nsp", program(f"uses {name};") if kind == "unit" else text)
                    self.client("build", "example.nsp")
                    count += 1
        self.assertGreater(count, 2)

    def test_tutorial(self):
        commands = 0
        for language, text in blocks(ROOT / "docs/tutorial.md"):
            if language == "pascal":
                source = self.write("main.nsp", text)
            elif language == "lua":
                self.write("tests/move.lua", text)
            elif language == "text":
                source.write_text(source.read_text().replace("$21", "$51"))
                self.assertIn(text, self.client("build", status=1).stderr)
            else:
                for line in text.splitlines():
                    self.assertEqual(self.client(*shlex.split(line)[1:]).stderr, "")
                    commands += 1
        self.assertGreater(commands, 4)

    def test_links(self):
        for page in PAGES:
            prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
            for target in re.findall(r"\]\(([^):#]+)[#)]", prose):
                self.assertTrue((page.parent / target).exists(), f"{page.name}: {target}")

// Writes the files that the daemon serves: node bundle.js EXAMPLES OUTPUT
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

const here = fileURLToPath(new URL(".", import.meta.url));
const [examples, output] = process.argv.slice(2).map((path) => resolve(path));

// Tests, the scripts that drew the art and what a build left behind are of no use in a browser.
const LEFT_OUT = /^(\..*|tests|__pycache__|.*\.(py|nes|map))$/;

function entriesOf(folder) {
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => !LEFT_OUT.test(entry.name))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

function filesIn(folder, prefix = "") {
  return entriesOf(folder).flatMap((entry) => {
    const path = join(folder, entry.name);
    return entry.isDirectory()
      ? filesIn(path, `${prefix}${entry.name}/`)
      : [[prefix + entry.name, readFileSync(path, "base64")]];
  });
}

function startingPoints() {
  const found = entriesOf(examples)
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => ({ name, files: filesIn(join(examples, name)) }))
    .filter(({ files }) => files.some(([name]) => name.endsWith(".nsp")));
  return [{ name: "new-game", files: filesIn(join(here, "../cli/template")) }, ...found];
}

// The compiler's own, so that a picture looks on the page as it did in the art program.
function consoleColors() {
  const source = readFileSync(join(here, "../../compiler/assets/pictures/colors.c"), "utf8");
  const colors = /console_colors\[\w*\] = \{([^}]*)/.exec(source)?.[1].match(/0x\w{6}/g);
  if (colors?.length !== 64) throw new Error("colors.c does not list 64 console_colors");
  return colors.map(Number);
}

function licences(inputs) {
  const folders = inputs.map((path) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0]);
  return [...new Set(folders.filter(Boolean))].sort().map((folder) => {
    const file = readdirSync(join(here, folder)).find((name) => /^licen[cs]e/i.test(name));
    const name = folder.split("node_modules/").at(-1);
    return `== ${name}\n\n${readFileSync(join(here, folder, file), "utf8")}\n`;
  });
}

const { metafile } = buildSync({
  absWorkingDir: here,
  entryPoints: ["src/page.js", "src/page.css"],
  outdir: output,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  legalComments: "none",
  define: { "globalThis.CONSOLE_COLORS": JSON.stringify(consoleColors()) },
  metafile: true,
});
for (const name of ["index.html", "icon.svg"])
  copyFileSync(join(here, "src", name), join(output, name));
writeFileSync(join(output, "examples.json"), JSON.stringify(startingPoints()));
writeFileSync(join(output, "licences.txt"), licences(Object.keys(metafile.inputs)).join(""));

// Shows the project's files: their list, and one that the editor cannot open.
import { figure, find, make, picture } from "./dom.js";

const collator = new Intl.Collator();
/** Kept from build to build, since a project may have hundreds. @type {Map<string, Element>} */
let buttons = new Map();

/** @param {string} name */
const rank = (name) => (/\.nsp$/i.test(name) ? 0 : 1);

/**
 * @param {string[]} names
 * @param {(name: string) => void} open
 */
function makeButtons(names, open) {
  names.sort((a, b) => rank(a) - rank(b) || collator.compare(a, b));
  buttons = new Map();
  for (const name of names) buttons.set(name, make("button", { onclick: () => open(name) }, name));
  find("files").replaceChildren(...[...buttons.values()].map((button) => make("li", {}, button)));
}

/**
 * @param {import("./project.js").Project} project
 * @param {import("./protocol.js").Diagnostic[]} diagnostics
 * @param {(name: string) => void} open
 */
export function showFileList(project, diagnostics, open) {
  const names = [...project.files.keys()];
  if (names.length !== buttons.size || !names.every((name) => buttons.has(name)))
    makeButtons(names, open);
  const tones = new Map();
  for (const { file, severity } of diagnostics)
    if (tones.get(file) !== "error") tones.set(file, severity);
  for (const [name, button] of buttons) {
    button.className = tones.get(name) ?? "";
    button.ariaCurrent = `${name === project.open}`;
  }
}

/**
 * @param {string} name
 * @param {Uint8Array} bytes
 */
export function showAsset(name, bytes) {
  const isText = /\.(nsp|json|txt|lua|tm[xj]|ts[xj])$/i.test(name);
  find("asset").replaceChildren(
    `${name}: ${figure(bytes.length)} bytes. `,
    isText ? "It is built as it is, but to edit it here, save it as UTF-8. " : "",
    "Drop a file of this name to replace it.",
    /\.png$/i.test(name) ? picture(bytes, name) : "",
  );
}

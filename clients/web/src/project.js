// A project is named files. Its nescd.json means what it means to nescd-client.
import { fromText, toRoughText, toText } from "./bytes.js";
import { messageOf } from "./dom.js";

/**
 * Contents are replaced and never changed in place. `isChanged` is since the last download.
 * @typedef {Map<string, Uint8Array>} Files
 * @typedef {{name: string, files: Files, open: string, isChanged: boolean}} Project
 */

export const MANIFEST = "nescd.json";
const LIST_KEYS = ["unit_folders", "metasprite", "disable"];
const COMMENTS = /\/\/.*|\{[^}]*\}?|\(\*[^]*?(\*\)|$)/g;

/**
 * Refuses a name that would leave the project's folder when it is unpacked.
 * @param {string} name
 */
export function cleanName(name) {
  const parts = name.trim().split(/[\\/]/).filter((part) => part && part !== ".");
  if (!parts.length || parts.includes("..") || /[\p{Cc}:]/u.test(name))
    throw new Error(`“${name}” cannot name a file. Use a name like art/hero.png.`);
  return parts.join("/");
}

/** @param {string} name */
const folded = (name) => name.normalize().toLowerCase();

/**
 * The file that `name` would collide with on a disk that ignores letter case and how accents are
 * composed, if any.
 * @param {Files} files
 * @param {string} name
 */
export function sameName(files, name) {
  const wanted = folded(name);
  return files.has(name) ? name : [...files.keys()].find((other) => folded(other) === wanted);
}

/** @param {Files} files */
const topSources = (files) => [...files].filter(([name]) => /^[^/]*\.nsp$/i.test(name));

/** @param {Files} files */
function programsIn(files) {
  return topSources(files).filter(([, bytes]) =>
    /^\s*program\b/i.test(toRoughText(bytes).replace(COMMENTS, " ")),
  );
}

/** @param {Files} files */
export const isProject = (files) => files.has(MANIFEST) || programsIn(files).length > 0;

/**
 * @param {Files} files
 * @returns {Record<string, unknown>}
 */
function readManifest(files) {
  const bytes = files.get(MANIFEST);
  const text = bytes ? toText(bytes) : "{}";
  if (text === null) throw new Error(`${MANIFEST} is not in UTF-8. Save it again as that.`);
  let manifest;
  try {
    manifest = JSON.parse(text);
  } catch (error) {
    throw new Error(`${MANIFEST}: ${messageOf(error)}`);
  }
  if (manifest?.constructor !== Object) throw new Error(`${MANIFEST} must hold an object: { }`);
  const entries = Object.entries(manifest).map(([written, value]) => {
    const key = written.toLowerCase().replaceAll("-", "_");
    return [key, typeof value === "string" && LIST_KEYS.includes(key) ? [value] : value];
  });
  return Object.fromEntries(entries);
}

/** @param {Files} files */
function findEntry(files) {
  const sources = topSources(files);
  const programs = sources.length === 1 ? sources : programsIn(files);
  if (programs.length !== 1)
    throw new Error(`Name the program in ${MANIFEST}, as in { "entry": "main.nsp" }.`);
  return programs[0][0];
}

/**
 * @param {Files} files
 * @returns {import("./protocol.js").Job}
 */
export function jobFor(files) {
  const { entry = findEntry(files), ...options } = readManifest(files);
  if (typeof entry !== "string") throw new Error(`${MANIFEST}: "entry" must be a path in quotes.`);
  delete options.output;
  return { entry, files: new Map(files), options: { ...options, emit: ["marked"] } };
}

/**
 * @param {string} name
 * @param {Files} files
 * @returns {Project}
 */
export function newProject(name, files) {
  let open = MANIFEST;
  try {
    open = sameName(files, cleanName(jobFor(files).entry)) ?? MANIFEST;
  } catch {
    // The first build says what is wrong, and the manifest is where to mend it.
  }
  if (!files.has(MANIFEST)) {
    const manifest = open === MANIFEST ? {} : { entry: open };
    files.set(MANIFEST, fromText(`${JSON.stringify(manifest, null, 2)}\n`));
  }
  return { name, files, open, isChanged: false };
}

/**
 * Keeps the manifest's entry and assets pointing at the file.
 * @param {Files} files
 * @param {string} from
 * @param {string} to
 */
export function renameFile(files, from, to) {
  const bytes = files.get(from) ?? new Uint8Array();
  files.delete(from);
  files.set(to, bytes);
  const manifest = files.get(MANIFEST) ?? new Uint8Array();
  const parts = toText(manifest)?.split(JSON.stringify(from)) ?? [];
  if (parts.length > 1) files.set(MANIFEST, fromText(parts.join(JSON.stringify(to)), manifest));
}

// Files on their way in, from a drop or the file chooser, and a project on its way out.
import { strToU8, unzipSync, zipSync } from "fflate";
import { toText } from "./bytes.js";
import { cleanName, isProject } from "./project.js";

/**
 * `project` is the folder's name if the files are a whole project, and then not in their names.
 * @typedef {import("./project.js").Files} Files
 * @typedef {{files: Files, project?: string}} Arrival
 */

// What fits the daemon's default limits on a request, in base64.
const MAX_FILES = 1024;
const MAX_MEBIBYTES = 11;
const LEFT_OUT = /(^|\/)(\.[^/.][^/]*|node_modules|__MACOSX)(\/|$)|\.nes$/i;

/**
 * PowerShell's zips have backslashes, and those of macOS have UTF-8 that they do not declare.
 * @param {string} name
 */
function memberName(name) {
  const decoded = /[^\0-\xff]/.test(name) ? name : toText(strToU8(name, true));
  return (decoded ?? name).replaceAll("\\", "/");
}

/** Collects files, and refuses too many before it has read them. */
class Intake {
  /** @type {Files} */
  files = new Map();
  /** @type {[string, File][]} */
  unread = [];
  count = 0;
  size = 0;

  /**
   * @param {string} name
   * @param {number} size
   */
  admits(name, size) {
    if (LEFT_OUT.test(name) || name.endsWith("/")) return false;
    this.size += size;
    if (++this.count > MAX_FILES || this.size > MAX_MEBIBYTES << 20)
      throw new Error(`Nothing was added: it is over ${MAX_FILES} files or ${MAX_MEBIBYTES} MiB.`);
    return true;
  }

  /**
   * @param {string} name
   * @param {File} file
   */
  async addFile(name, file) {
    if (!this.admits(name, file.size)) return;
    if (/^[^/]*\.zip$/i.test(name)) this.addZip(name, new Uint8Array(await file.arrayBuffer()));
    else this.unread.push([cleanName(name), file]);
  }

  /**
   * @param {string} name
   * @param {Uint8Array} bytes
   */
  addZip(name, bytes) {
    const unpacked = unzipSync(bytes, {
      filter: (one) => this.admits(memberName(one.name), one.originalSize),
    });
    const members = new Map(Object.entries(unpacked).map(([key, one]) => [memberName(key), one]));
    const folder = isProject(members) ? `${name.slice(0, -".zip".length)}/` : "";
    for (const [member, content] of members) this.files.set(cleanName(folder + member), content);
  }

  /** As one blob, since each read is a slow trip to the browser's own process. */
  async readAll() {
    const all = await new Blob(this.unread.map(([, file]) => file)).arrayBuffer();
    let start = 0;
    for (const [name, { size }] of this.unread)
      this.files.set(name, new Uint8Array(all.slice(start, (start += size))));
  }

  /** @param {FileSystemEntry} entry */
  async addEntry(entry) {
    const name = entry.fullPath.slice(1);
    if (entry.isFile) {
      const source = /** @type {FileSystemFileEntry} */ (entry);
      return this.addFile(name, await new Promise((done, fail) => source.file(done, fail)));
    }
    if (LEFT_OUT.test(name)) return;
    const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
    for (;;) {
      /** @type {FileSystemEntry[]} */
      const batch = await new Promise((done, fail) => reader.readEntries(done, fail));
      if (!batch.length) return;
      await Promise.all(batch.map((child) => this.addEntry(child)));
    }
  }
}

/**
 * @param {(File | FileSystemEntry)[]} sources
 * @returns {Promise<Arrival>}
 */
export async function receive(sources) {
  const intake = new Intake();
  for (const source of sources)
    await (source instanceof File ? intake.addFile(source.name, source) : intake.addEntry(source));
  await intake.readAll();
  // Folders are walked side by side, so files arrive in any order.
  const all = [...intake.files].sort(([a], [b]) => (a < b ? -1 : 1));
  if (!all.length) throw new Error("Nothing was added: ROMs and hidden files are left out.");
  const [folder] = all[0][0].split("/");
  if (all.every(([name]) => name.startsWith(`${folder}/`))) {
    const files = new Map(all.map(([name, bytes]) => [name.slice(folder.length + 1), bytes]));
    if (isProject(files)) return { files, project: folder };
  }
  return { files: new Map(all) };
}

/**
 * A drop's items are gone once its event returns.
 * @param {DataTransfer} transfer
 */
export function droppedSources(transfer) {
  return [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? item.getAsFile() ?? []);
}

/** @param {import("./project.js").Project} project */
export function zipProject({ name, files }) {
  return zipSync(Object.fromEntries([...files].map(([file, bytes]) => [`${name}/${file}`, bytes])));
}

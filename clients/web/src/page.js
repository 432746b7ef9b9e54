// Joins the project to the editor, the daemon and the player.
import { Builder } from "./builder.js";
import { fromBase64 } from "./bytes.js";
import { Controls } from "./controls.js";
import { download, find, make, messageOf, notify } from "./dom.js";
import { Editor } from "./editor.js";
import { showAsset, showFileList } from "./files.js";
import { Player } from "./player.js";
import { cleanName, MANIFEST, newProject, renameFile, sameName } from "./project.js";
import { ServiceError } from "./protocol.js";
import { showResult, showStatus } from "./report.js";
import { loadProject, onSavedElsewhere, saveProject } from "./storage.js";
import { droppedSources, receive, zipProject } from "./transfer.js";

/**
 * @typedef {import("./project.js").Project} Project
 * @typedef {import("./protocol.js").Diagnostic} Diagnostic
 * @typedef {{name: string, files: [string, string][]}} Example
 */

let project = newProject("game", new Map());
/** @type {Diagnostic[]} */
let diagnostics = [];
/** The last ROM that built, in base64. */
let rom = "";
let isBuilt = false;

const screen = find("screen", HTMLCanvasElement);
const token = find("token", HTMLInputElement);
const player = new Player(screen, new Controls(screen, find("pad")));
const editor = new Editor(find("editor"), (name, bytes) => {
  project.files.set(name, bytes);
  noteChange();
});
const builder = new Builder({
  files: () => project.files,
  token: () => token.value.trim(),
  onResult(result) {
    token.ariaInvalid = "false";
    showResult(result, goTo);
    if (result.rom && result.rom !== rom) player.load(fromBase64((rom = result.rom)));
    finishBuild(result.ok, result.diagnostics);
  },
  onFailure(error) {
    token.ariaInvalid = `${error instanceof ServiceError && error.details.status === 401}`;
    showResult({ ok: false, diagnostics: [] }, goTo);
    showStatus(messageOf(error), "error");
    finishBuild(false, []);
  },
});

/**
 * @param {boolean} ok
 * @param {Diagnostic[]} found
 */
function finishBuild(ok, found) {
  isBuilt = ok;
  diagnostics = found;
  find("download-rom", HTMLButtonElement).disabled = !ok;
  for (const id of ["play", "restart"]) find(id, HTMLButtonElement).disabled = !rom;
  showDiagnostics();
}

function noteChange() {
  project.isChanged = true;
  saveProject(project);
  showStatus("Building…", "");
  builder.schedule();
}

function showDiagnostics() {
  showFileList(project, diagnostics, openFile);
  if (!find("editor").hidden) editor.mark(diagnostics.filter(({ file }) => file === project.open));
}

/** @param {string} name */
function openFile(name) {
  const bytes = project.files.get(name) ?? new Uint8Array();
  const isText = editor.open(name, bytes);
  project.open = name;
  find("editor").hidden = !isText;
  find("asset").hidden = isText;
  if (!isText) showAsset(name, bytes);
  for (const id of ["rename-file", "delete-file"])
    find(id, HTMLButtonElement).disabled = name === MANIFEST;
  showDiagnostics();
}

/** @param {Diagnostic} diagnostic */
function goTo(diagnostic) {
  if (!diagnostic.file || !project.files.has(diagnostic.file)) return;
  openFile(diagnostic.file);
  if (!find("editor").hidden) editor.goTo(diagnostic);
}

/** @param {Project} next */
function showProject(next) {
  project = next;
  diagnostics = [];
  find("project-name").textContent = project.name;
  document.title = `${project.name} · nescd`;
  openFile(project.open);
  showStatus("Building…", "");
  builder.schedule(0);
}

/** @param {Project} next */
function replaceProject(next) {
  const question = `Replace “${project.name}”? It has changes that you have not downloaded.`;
  if (project.isChanged && !confirm(question)) return;
  showProject(next);
  saveProject(project);
}

/** @param {Parameters<typeof receive>[0]} sources */
async function addFiles(sources) {
  const { files, project: name } = await receive(sources);
  if (name) return replaceProject(newProject(name, files));
  const replaced = [...files.keys()].flatMap((file) => sameName(project.files, file) ?? []);
  if (replaced.length && !confirm(`Replace ${replaced.join(", ")}?`)) return;
  let last = project.open;
  for (const [file, bytes] of files) {
    last = sameName(project.files, file) ?? file;
    project.files.set(last, bytes);
  }
  openFile(files.size === 1 ? last : project.open);
  noteChange();
}

/**
 * Null if the user thinks better of it.
 * @param {string} question
 * @param {string} [current]
 */
function askName(question, current) {
  const answer = prompt(question, current ?? "");
  if (!answer || answer === current) return null;
  const name = cleanName(answer.includes(".") ? answer : `${answer.trim()}.nsp`);
  const other = sameName(project.files, name);
  if (other && other !== current) throw new Error(`There is already a file called ${other}.`);
  return name;
}

/** @param {boolean} isPlaying */
function setPlaying(isPlaying) {
  player.setPlaying(isPlaying);
  find("play").textContent = isPlaying ? "Pause" : "Play";
  if (isPlaying) screen.focus();
}

async function restart() {
  await builder.buildNow();
  if (!rom) return;
  player.load(fromBase64(rom));
  setPlaying(true);
}

/** What a click on each element does. @type {Record<string, () => unknown>} */
const ACTIONS = {
  dismiss() {},
  play: () => setPlaying(!player.isPlaying),
  screen: () => rom && !player.isPlaying && setPlaying(true),
  restart,
  sound: () => (player.hasSound = find("sound", HTMLInputElement).checked),
  "add-files": () => find("picker").click(),
  "new-file"() {
    const name = askName("Name of the new file, such as enemies.nsp");
    if (!name) return;
    project.files.set(name, new Uint8Array());
    openFile(name);
    noteChange();
  },
  "rename-file"() {
    const name = askName("New name", project.open);
    if (!name) return;
    renameFile(project.files, project.open, name);
    openFile(name);
    noteChange();
  },
  "delete-file"() {
    if (!confirm(`Delete ${project.open}?`)) return;
    project.files.delete(project.open);
    openFile(newProject(project.name, project.files).open);
    noteChange();
  },
  async "download-rom"() {
    await builder.buildNow();
    if (isBuilt) download(`${project.name}.nes`, fromBase64(rom));
  },
  "download-project"() {
    download(`${project.name}.zip`, zipProject(project));
    project.isChanged = false;
    saveProject(project);
  },
};

/** @param {() => unknown} action */
async function attempt(action) {
  notify("");
  try {
    await action();
  } catch (error) {
    notify(error);
  }
}

function listenForFiles() {
  const picker = find("picker", HTMLInputElement);
  picker.onchange = () => {
    const chosen = [...(picker.files ?? [])];
    picker.value = "";
    attempt(() => addFiles(chosen));
  };
  /** @param {DragEvent} event */
  const onDrag = (event) => {
    const transfer = event.dataTransfer;
    if (!transfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", event.type === "dragover");
    if (event.type === "drop") attempt(() => addFiles(droppedSources(transfer)));
  };
  document.ondragover = document.ondragleave = document.ondrop = onDrag;
}

function listenForCommands() {
  for (const [id, action] of Object.entries(ACTIONS)) find(id).onclick = () => attempt(action);
  document.onkeydown = (event) => {
    const action = event.key === "Enter" ? restart : () => builder.buildNow();
    if (!(event.ctrlKey || event.metaKey) || !["Enter", "s"].includes(event.key)) return;
    event.preventDefault();
    attempt(action);
  };
  // The token is kept only as long as the tab, since the computer may be a shared one.
  token.oninput = () => {
    builder.schedule();
    sessionStorage.setItem("token", token.value);
  };
  attempt(() => (token.value = sessionStorage.getItem("token") ?? ""));
}

/** @param {Example} example */
function projectFrom({ name, files }) {
  return newProject(name, new Map(files.map(([file, content]) => [file, fromBase64(content)])));
}

async function start() {
  const saved = await loadProject();
  if (saved) showProject(saved);
  onSavedElsewhere((next) =>
    showProject(next.files.has(project.open) ? { ...next, open: project.open } : next),
  );
  /** @type {Example[]} */
  const examples = await (await fetch("examples.json")).json();
  if (!saved) showProject(projectFrom(examples[0]));
  const menu = find("examples", HTMLSelectElement);
  menu.append(...examples.map(({ name }) => make("option", {}, name)));
  menu.onchange = () => {
    const example = examples[menu.selectedIndex - 1];
    menu.selectedIndex = 0;
    if (example) replaceProject(projectFrom(example));
  };
}

listenForCommands();
listenForFiles();
start().catch(notify);

// Keeps the project in the browser. Tabs share it, so that none overwrites another's work.
import { get, set } from "idb-keyval";
import { messageOf, notify } from "./dom.js";

/** @typedef {import("./project.js").Project} Project */

const KEY = `project at ${location.pathname.replace(/index\.html$/, "")}`;
const tabs = new BroadcastChannel(KEY);
let pending = 0;
let hasFailed = false;

addEventListener("beforeunload", (event) => {
  if (pending || hasFailed) event.preventDefault();
});

/** @returns {Promise<Project | undefined>} */
export async function loadProject() {
  try {
    return await get(KEY);
  } catch (error) {
    notify(`This browser gives no access to saved work: ${messageOf(error)}`);
  }
}

/** @param {Project} project */
export async function saveProject(project) {
  pending++;
  try {
    await set(KEY, project);
    hasFailed = false;
    tabs.postMessage("saved");
  } catch (error) {
    hasFailed = true;
    notify(`This browser cannot keep your work, so download the project. ${messageOf(error)}`);
  }
  pending--;
}

/** @param {(project: Project) => void} show */
export function onSavedElsewhere(show) {
  tabs.onmessage = async () => {
    const project = await loadProject();
    if (project) show(project);
  };
}

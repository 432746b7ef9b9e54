// Makes and finds elements. A string is only ever a text node.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * @template {HTMLElement} [Kind=HTMLElement]
 * @param {string} id
 * @param {new () => Kind} [kind]
 */
export function find(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof (kind ?? HTMLElement))) throw new Error(`The page has no #${id}.`);
  return /** @type {Kind} */ (element);
}

/** With commas between the thousands. */
export const figure = new Intl.NumberFormat("en").format;

/** @param {Uint8Array} bytes */
const urlOf = (bytes) => URL.createObjectURL(new Blob([bytes.slice()]));

/**
 * @param {Uint8Array} bytes
 * @param {string} alt
 */
export function picture(bytes, alt) {
  const src = urlOf(bytes);
  const release = () => URL.revokeObjectURL(src);
  return make("img", { src, alt, onload: release, onerror: release });
}

/**
 * @param {string} name
 * @param {Uint8Array} bytes
 */
export function download(name, bytes) {
  const href = urlOf(bytes);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {unknown} problem An error or a message; "" hides the last one. */
export function notify(problem) {
  find("notice-text").textContent = messageOf(problem);
  find("notice").hidden = !problem;
}

/** @param {unknown} problem */
export const messageOf = (problem) => (problem instanceof Error ? problem.message : `${problem}`);

// CodeMirror, with a state for each file so that undo and the cursor survive a change of file.
import { indentWithTab } from "@codemirror/commands";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorState, Prec } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import { basicSetup } from "codemirror";
import { fromText, toText } from "./bytes.js";
import { highlightingFor } from "./language.js";

/** @typedef {import("./protocol.js").Diagnostic} Diagnostic */

// CodeMirror's own marks are data: pictures, which the page's policy forbids.
/** @param {string} severity */
const marksOf = (severity) => ({
  [`.cm-lintRange-${severity}`]: {
    backgroundImage: "none",
    textDecoration: `underline wavy var(--${severity})`,
    textDecorationSkipInk: "none",
  },
  [`.cm-lint-marker-${severity}`]: {
    content: "normal",
    background: `var(--${severity})`,
    borderRadius: "50%",
    scale: "0.65",
  },
});

const theme = EditorView.theme(
  {
    "&": { height: "100%", fontSize: "13px" },
    "&.cm-focused": { outline: "none" },
    ".cm-scroller": { fontFamily: "var(--code)", lineHeight: "1.55" },
    ".cm-gutters": { background: "var(--ground)", color: "#737c92", border: "none" },
    ".cm-activeLine, .cm-activeLineGutter": { background: "#ffffff0a" },
    "&.cm-focused > .cm-scroller > .cm-selectionLayer .cm-selectionBackground": {
      background: "#2f4470",
    },
    ...marksOf("error"),
    ...marksOf("warning"),
  },
  { dark: true },
);

/**
 * The compiler counts characters from 1, and CodeMirror UTF-16 units from 0.
 * @param {import("@codemirror/state").Text} text
 * @param {number} lineNumber
 * @param {number} column
 */
function offsetOf(text, lineNumber, column) {
  const line = text.line(Math.min(Math.max(lineNumber || 1, 1), text.lines));
  return line.from + [...line.text].slice(0, Math.max(column - 1, 0)).join("").length;
}

export class Editor {
  /** @type {Map<string, {bytes: Uint8Array, state: EditorState}>} */
  #files = new Map();
  #view;
  #onEdit;

  /**
   * @param {HTMLElement} host
   * @param {(name: string, bytes: Uint8Array) => void} onEdit
   */
  constructor(host, onEdit) {
    // In a shadow root CodeMirror needs no <style> element, so the policy can forbid them.
    const root = host.attachShadow({ mode: "open" });
    this.#view = new EditorView({ root, parent: root });
    this.#onEdit = onEdit;
  }

  /**
   * Returns false if the file is not text.
   * @param {string} name
   * @param {Uint8Array} bytes
   */
  open(name, bytes) {
    let file = this.#files.get(name);
    if (file?.bytes !== bytes) {
      const text = /\.(chr|nam|pal|bin)$/i.test(name) ? null : toText(bytes);
      if (text === null) return false;
      file = { bytes, state: this.#newState(name, text) };
      this.#files.set(name, file);
    }
    if (this.#view.state !== file.state) {
      this.#view.setState(file.state);
      this.#view.dispatch({ scrollIntoView: true });
    }
    return true;
  }

  /**
   * @param {string} name
   * @param {string} text
   */
  #newState(name, text) {
    const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? "\n";
    const listener = EditorView.updateListener.of(({ state, docChanged }) => {
      const file = this.#files.get(name);
      if (file) file.state = state;
      if (!file || !docChanged) return;
      file.bytes = fromText(state.doc.sliceString(0, state.doc.length, lineEnd), file.bytes);
      this.#onEdit(name, file.bytes);
    });
    return EditorState.create({
      doc: text,
      extensions: [
        // Ctrl+Enter is the page's, and plays.
        Prec.high(keymap.of([{ key: "Mod-Enter", run: () => true }, indentWithTab])),
        lintGutter(),
        basicSetup,
        theme,
        EditorView.lineWrapping,
        highlightingFor(name),
        EditorView.contentAttributes.of({ "aria-label": name }),
        // A dropped file joins the project, and is not pasted.
        EditorView.domEventHandlers({ drop: (event) => !!event.dataTransfer?.files.length }),
        listener,
      ],
    });
  }

  /** @param {Diagnostic[]} diagnostics Those of the open file. */
  mark(diagnostics) {
    const { state } = this.#view;
    const marks = diagnostics.map((one) => {
      const from = offsetOf(state.doc, one.line, one.column);
      return {
        from,
        to: Math.max(from, offsetOf(state.doc, one.end_line, one.end_column)),
        severity: /** @type {"error" | "warning"} */ (one.severity),
        message: `${one.code}: ${one.message}${one.hint ? `\n${one.hint}` : ""}`,
      };
    });
    this.#view.dispatch(setDiagnostics(state, marks));
  }

  /** @param {Diagnostic} diagnostic */
  goTo({ line, column }) {
    const anchor = offsetOf(this.#view.state.doc, line, column);
    const effects = EditorView.scrollIntoView(anchor, { y: "center" });
    this.#view.dispatch({ selection: { anchor }, effects });
    this.#view.focus();
  }
}

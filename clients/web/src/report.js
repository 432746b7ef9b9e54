// Shows a build's result: its problems, the bars and the blocks.
import { fromBase64 } from "./bytes.js";
import { figure, find, make, picture } from "./dom.js";

/**
 * @typedef {import("./protocol.js").Diagnostic} Diagnostic
 * @typedef {import("./protocol.js").Result} Result
 */

const BARS = [
  { key: "prg", label: "ROM", unit: "bytes" },
  { key: "chr", label: "Tiles", unit: "bytes" },
  { key: "ram", label: "RAM", unit: "bytes" },
  // The transfer queue takes the time that is left, so a full bar is no cause for a warning.
  { key: "vblank_cycles", label: "VBlank", unit: "cycles", warnsAt: 1 },
];
const NEARLY_FULL = 0.9;

/**
 * @param {string} text
 * @param {"good" | "warning" | "error" | ""} tone
 */
export function showStatus(text, tone) {
  Object.assign(find("status"), { textContent: text, className: tone });
}

/** @param {Result} result */
function showSummary({ ok, diagnostics }) {
  const counts = ["error", "warning"].flatMap((severity) => {
    const { length } = diagnostics.filter((one) => one.severity === severity);
    return length ? `${length} ${severity}${length > 1 ? "s" : ""}` : [];
  });
  if (!ok) showStatus(counts.join(", "), "error");
  else if (counts.length) showStatus(`Built, with ${counts[0]}`, "warning");
  else showStatus("Built", "good");
}

/**
 * @param {Diagnostic} diagnostic
 * @param {(diagnostic: Diagnostic) => void} goTo
 */
function problemRow(diagnostic, goTo) {
  const { severity, code, file, line, column, message, hint } = diagnostic;
  const place = [file, line, column].filter(Boolean).join(":");
  const title = make("span", { className: severity }, `${place} ${code} `);
  const onclick = () => goTo(diagnostic);
  return make("li", {}, make("button", { onclick }, title, message, make("small", {}, hint ?? "")));
}

/** @param {NonNullable<Result["usage"]>} usage */
function usageRows(usage) {
  return BARS.filter(({ key }) => usage[key]).flatMap(({ key, label, unit, warnsAt }) => {
    const { used, limit } = usage[key];
    const isTight = used > limit * (warnsAt ?? NEARLY_FULL);
    const tone = used > limit ? "error" : isTight ? "warning" : "good";
    const fill = make("div", { className: tone });
    fill.style.width = `${limit ? (100 * used) / limit : 0}%`;
    return [
      make("span", {}, label),
      make("div", { className: "bar" }, fill),
      make("output", { ariaLive: "off" }, `${figure(used)} / ${figure(limit)} ${unit}`),
    ];
  });
}

/** @param {import("./protocol.js").Block[]} blocks */
function blockRows(blocks) {
  return [...blocks]
    .sort((a, b) => b.rom_bytes - a.rom_bytes)
    .map(({ name, rom_bytes, ram_bytes, needed_by }) => {
      const cells = [name, figure(rom_bytes), figure(ram_bytes), needed_by ?? ""];
      return make("tr", {}, ...cells.map((cell) => make("td", {}, cell)));
    });
}

/**
 * The table is long and seldom open, so it is filled only then.
 * @param {import("./protocol.js").Block[]} blocks
 */
function showBlocks(blocks) {
  const section = find("block-section", HTMLDetailsElement);
  const fill = () => section.open && find("blocks").replaceChildren(...blockRows(blocks));
  section.ontoggle = fill;
  fill();
}

/**
 * Figures that the result lacks stay as they were, dimmed.
 * @param {Result} result
 * @param {(diagnostic: Diagnostic) => void} goTo
 */
export function showResult(result, goTo) {
  showSummary(result);
  const marked = (result.emitted ?? []).filter(({ suffix }) => suffix.endsWith(".png"));
  find("problems").replaceChildren(
    ...result.diagnostics.map((diagnostic) => problemRow(diagnostic, goTo)),
    ...marked.map(({ text }) => make("li", {}, picture(fromBase64(text), "The faults, marked"))),
  );
  const bars = usageRows(result.usage ?? {});
  find("figures").classList.toggle("stale", !bars.length);
  if (bars.length) find("usage").replaceChildren(...bars);
  if (result.blocks?.length) showBlocks(result.blocks);
}

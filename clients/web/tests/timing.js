// For tests/bench/interfaces.py: `timing.js ADDRESS` reads a project's folder from each line of its
// input, and prints the milliseconds from a drop, or from Ctrl+S, until the result is painted.
import { createInterface } from "node:readline";
import { dropOn, launchChromium } from "./browser.js";

const ROUNDS = 3;
const address = process.argv[2];
const browser = await launchChromium();
const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
page.on("dialog", (dialog) => dialog.accept());

// Runs in the page.
function startStopwatch() {
  let start;
  const status = document.getElementById("status");
  for (const type of ["drop", "keydown"])
    addEventListener(type, () => (start = performance.now()), { capture: true });
  window.taken = new Promise((resolve, reject) => {
    const observer = new MutationObserver(() => {
      if (!status.className) return;
      observer.disconnect();
      if (status.className === "error") reject(new Error(status.textContent));
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
    });
    observer.observe(status, { childList: true });
  });
}

async function time(action) {
  await page.evaluate(startStopwatch);
  await action();
  return page.evaluate(() => window.taken);
}

async function edit() {
  await page.locator(".cm-content").press("Control+End");
  await page.keyboard.insertText("// edited\n");
  await page.keyboard.press("Control+s");
}

await page.goto(address);
await page.locator("#status", { hasText: /^Built/ }).waitFor();
for await (const folder of createInterface({ input: process.stdin })) {
  const times = { cold: Infinity, edited: Infinity, unchanged: Infinity };
  const note = (state, taken) => (times[state] = Math.min(times[state], taken));
  for (let round = 0; round < ROUNDS; round++) {
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "cache.clear" });
    await fetch(`${address}/rpc`, { method: "POST", body });
    note("cold", await time(() => dropOn(page, folder)));
    note("edited", await time(edit));
    note("unchanged", await time(() => page.keyboard.press("Control+s")));
  }
  console.log(JSON.stringify(times));
}
await browser.close();

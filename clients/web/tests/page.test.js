// Uses the page in headless Chromium, against a daemon that needs a token.
// With $SCREENSHOTS naming a folder, it leaves pictures of the page there.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after, before, test } from "node:test";
import { unzipSync, zipSync } from "fflate";
import { dropOn, launchChromium } from "./browser.js";

const BUILD = process.env.NESCD_BUILD;
const folder = fs.mkdtempSync(join(tmpdir(), "nescd-page-"));
const MARKUP = "<img src=x onerror=alert(1)>";
const requests = [];
const complaints = [];
let daemon, browser, context, page, address, token, otherToken;
let answer = true;

// Plays 440 Hz, and is red while A is held.
const PROGRAM = `program Lamp;
procedure Update;
begin
  if nes.controller_down(1, nes.button_a) then nes.set_background_color($16)
  else nes.set_background_color($0F)
end;
begin
  nes.set_background_color($0F);
  asm
    lda #$01
    sta $4015
    lda #$BF
    sta $4000
    lda #$FD
    sta $4002
    lda #$08
    sta $4003
  end;
  nes.on_update(Update);
  nes.run
end.
`;

async function startDaemon() {
  const tokens = ["--tokens", join(folder, "tokens")];
  execFileSync(join(BUILD, "nescd"), [...tokens, "--new-token", "team", "other"]);
  [token, otherToken] = fs.readFileSync(tokens[1], "utf8").match(/(?<=^(team|other)\s+)\S+/gm);
  const options = ["--listen", "127.0.0.1:0", "--cache", join(folder, "cache"), "--workers", "1"];
  daemon = spawn(join(BUILD, "nescd"), [...tokens, ...options], { stdio: [0, "pipe", "ignore"] });
  address = /http\S+/.exec(await once(daemon.stdout, "data"))[0];
}

// Stands in for a gamepad, and notes the pitch of the sound that is played.
function instrument() {
  window.gamepads = [];
  navigator.getGamepads = () => window.gamepads;
  const { start } = AudioBufferSourceNode.prototype;
  AudioBufferSourceNode.prototype.start = function (when) {
    const samples = this.buffer.getChannelData(0);
    const mean = samples.reduce((sum, sample) => sum + sample) / samples.length;
    const rises = samples.filter((sample, i) => sample > mean && samples[i - 1] <= mean).length;
    window.pitch = (rises * this.buffer.sampleRate) / samples.length;
    start.call(this, when);
  };
}

before(async () => {
  await startDaemon();
  browser = await launchChromium();
  context = await browser.newContext({ viewport: { width: 1280, height: 800 } });
  await context.addInitScript(instrument);
  context.on("request", (request) => requests.push(request.url()));
  context.on("weberror", (error) => complaints.push(error.error().stack));
  context.on("console", (message) => {
    if (message.type() === "error" && !/status of 401/.test(message.text()))
      complaints.push(message.text());
  });
  context.on("dialog", (dialog) => {
    if (dialog.type() === "alert") complaints.push("a script ran");
    return answer ? dialog.accept(`${answer}`) : dialog.dismiss();
  });
  page = await context.newPage();
});

after(async () => {
  await browser?.close();
  if (daemon?.kill()) await once(daemon, "exit");
  fs.rmSync(folder, { recursive: true });
});

const status = (text, tab = page) => tab.locator("#status", { hasText: text }).waitFor();
const built = () => status(/^Built/);
const fileNames = () => page.locator("#files button").allTextContents();
const click = (name) => page.getByRole("button", { name, exact: true }).click();
const drop = (name) => dropOn(page, join(folder, name));
const listed = (name) => page.locator("#files").getByText(name, { exact: true }).waitFor();

async function type(text) {
  await page.locator(".cm-content").press("Control+a");
  // Typing over coloured text makes Chromium itself try an inline style, which the policy logs.
  await page.keyboard.press("Backspace");
  await page.keyboard.insertText(text);
}

async function download(button) {
  const [file] = await Promise.all([page.waitForEvent("download"), click(button)]);
  return fs.readFileSync(await file.path());
}

function write(files) {
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(folder, name)), { recursive: true });
    fs.writeFileSync(join(folder, name), content);
  }
}

function lamp(isRed) {
  return page.waitForFunction((wanted) => {
    const screen = document.getElementById("screen").getContext("2d");
    return screen.getImageData(0, 0, 1, 1).data.join() === wanted;
  }, isRed ? "181,49,32,255" : "0,0,0,255");
}

async function photograph(name, tab = page) {
  const place = process.env.SCREENSHOTS;
  if (place) await tab.screenshot({ path: join(place, `${name}.png`), fullPage: true });
}

test("the page needs no token, and a build does", async () => {
  const response = await page.goto(address);
  const policy = response.headers()["content-security-policy"];
  assert.match(policy, /default-src 'none'/);
  assert.doesNotMatch(policy, /unsafe|\*|data:/);
  await status("needs a token");
  await page.fill("#token", "wrong");
  await status("does not know this token");
  await page.fill("#token", token);
  await built();
  assert.match(await page.textContent("#usage"), /ROM[\d,]+ \/ .*RAM.*VBlank.*cycles/);
  await page.click("summary");
  await page.locator("#blocks", { hasText: "nes." }).waitFor();
  await page.click("summary");
});

test("files that the server lacks are sent again", async () => {
  const refusal = page.waitForResponse(async (reply) => (await reply.json()).error?.data.missing);
  const success = page.waitForResponse(async (reply) => (await reply.json()).result?.ok);
  await page.fill("#token", otherToken);
  await Promise.all([refusal, success]);
});

test("every example builds", async () => {
  const names = (await page.locator("#examples option").allTextContents()).slice(1);
  assert.ok(names.includes("tiles"));
  for (const name of names) {
    await page.selectOption("#examples", name);
    await status(/^Built|error|refused/);
    assert.match(await page.textContent("#status"), /^Built/, name);
    assert.equal(await page.textContent("#project-name"), name);
  }
});

test("a picture is shown", async () => {
  await page.selectOption("#examples", "ridge");
  await page.locator("#files button", { hasText: ".png" }).first().click();
  await page.waitForFunction(() => document.querySelector("#asset img").naturalWidth > 0);
  await photograph("picture");
});

test("an error is marked where it is, until it is mended", async () => {
  await page.selectOption("#examples", "new-game");
  await built();
  await type(PROGRAM.replace("nes.on_update(Update)", "{ 🎮 é } nes.on_update(Updat)"));
  await status("1 error");
  assert.equal(await page.textContent(".cm-lintRange-error"), "Updat");
  assert.ok(await page.isDisabled("#download-rom"));
  assert.match(await page.textContent("#figures.stale"), /VBlank/);
  await photograph("error");
  await page.click("#problems button");
  await page.keyboard.press("Control+ArrowRight");
  await page.keyboard.type("e");
  await built();
  assert.equal(await page.locator(".cm-lintRange-error, #problems li").count(), 0);
});

test("the game plays by keyboard, touch and gamepad, with sound", async () => {
  await click("Play");
  await lamp(false);
  await page.keyboard.down("x");
  await lamp(true);
  await page.keyboard.up("x");
  await lamp(false);
  await page.dispatchEvent("[data-button=a]", "pointerdown");
  await lamp(true);
  await page.dispatchEvent("[data-button=a]", "pointerup");
  await lamp(false);
  await page.evaluate(() => window.gamepads.push(null, { buttons: [{ pressed: true }], axes: [] }));
  await lamp(true);
  await page.waitForFunction(() => Math.abs(window.pitch - 440) < 25);
  await click("Pause");
});

test("work survives a reload, reaches other tabs, and is not replaced unasked", async () => {
  await page.reload();
  await built();
  assert.match(await page.textContent(".cm-content"), /🎮 é \} nes.on_update\(Update\)/);
  answer = false;
  await page.selectOption("#examples", "tiles");
  assert.equal(await page.textContent("#project-name"), "new-game");
  answer = true;
  const other = await context.newPage();
  await other.goto(address);
  await status("needs a token", other);
  await type(PROGRAM.replace("Lamp", "Shared"));
  await other.locator(".cm-content", { hasText: "program Shared" }).waitFor();
  await other.close();
});

test("a unit can be made, mended from the list of problems, and deleted", async () => {
  const names = await fileNames();
  answer = "extra";
  await click("New file");
  await type("unit Extra; interface const A = B; implementation end.");
  await click("main.nsp");
  await type(PROGRAM.replace("Lamp;", "Lamp; uses Extra;"));
  await page.locator("#problems button", { hasText: "extra.nsp:1:33" }).click();
  await page.keyboard.press("Delete");
  await page.keyboard.type("1");
  await built();
  await click("Delete");
  await status("error");
  assert.deepEqual(await fileNames(), names);
});

test("a dropped folder comes back as a project that the client builds alike", async () => {
  const tiles = Buffer.alloc(8192).map((_, i) => i * 7);
  const main = `\uFEFF${PROGRAM.replace("Lamp;", "Lamp; uses Extra;")}`.replaceAll("\n", "\r\n");
  write({
    "my jäm/nescd.json": '{"entry": "src/main.nsp", "Unit-Folders": "lib", "chr": "art/é 1.chr"}',
    "my jäm/src/main.nsp": main,
    "my jäm/lib/extra.nsp": "unit Extra; interface implementation end.",
    "my jäm/.git/config": "private",
    "art/é 1.chr": tiles,
  });
  await drop("my jäm");
  await listed("lib/extra.nsp");
  await status("error");
  await drop("art");
  await built();
  assert.deepEqual(await fileNames(), [
    "lib/extra.nsp",
    "src/main.nsp",
    "art/é 1.chr",
    "nescd.json",
  ]);
  const rom = await download("Download ROM");
  assert.deepEqual(rom.subarray(-8192), tiles);
  const zip = await download("Download project");
  fs.rmSync(join(folder, "my jäm"), { recursive: true });
  write({ ...unzipSync(zip), "saved.zip": zip });
  const cwd = join(folder, "my jäm");
  assert.equal(fs.readFileSync(join(cwd, "src/main.nsp"), "utf8"), main);
  execFileSync(join(BUILD, "nescd-client"), ["build", "--server", "", "-o", "a.nes"], { cwd });
  assert.deepEqual(fs.readFileSync(join(cwd, "a.nes")), rom);

  await page.selectOption("#examples", "new-game");
  await page.setInputFiles("#picker", join(folder, "saved.zip"));
  await listed("src/main.nsp");
  await built();
});

test("sources in other encodings build as in the client, and keep their bytes", async () => {
  const utf16 = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");
  const main = PROGRAM.replace("Lamp;", "Lamp; uses Old, Big, Mac; { 🎮 }")
    .replace("nes.run", "nes.print(1, 1, Word1); nes.run")
    .replaceAll("\n", "\r\n");
  const unit = (name, body = "") => `unit ${name}; interface ${body} implementation end.`;
  const files = {
    "main.nsp": utf16(main),
    "old.nsp": Buffer.from(unit("Old", "const Word1: array of byte = 'café';"), "latin1"),
    "big.nsp": utf16(unit("Big")).swap16(),
    "mac.nsp": Buffer.from(`\uFEFF${unit("Mac")}\r`),
  };
  write(Object.fromEntries(Object.entries(files).map(([name, one]) => [`saved/${name}`, one])));
  await drop("saved");
  await listed("old.nsp");
  await built();
  const cwd = join(folder, "saved");
  execFileSync(join(BUILD, "nescd-client"), ["build", "-o", "a.nes"], { cwd, stdio: "ignore" });
  assert.deepEqual(await download("Download ROM"), fs.readFileSync(join(cwd, "a.nes")));

  await click("old.nsp");
  assert.match(await page.textContent("#asset"), /save it as UTF-8/);
  for (const name of ["main.nsp", "big.nsp", "mac.nsp"]) {
    await click(name);
    await page.locator(".cm-content").press("Control+End");
    await page.keyboard.insertText("//é");
  }
  const edited = {
    ...files,
    "main.nsp": utf16(`${main}//é`),
    "big.nsp": utf16(`${unit("Big")}//é`).swap16(),
    "mac.nsp": Buffer.from(`${files["mac.nsp"]}//é`),
  };
  const saved = unzipSync(await download("Download project"));
  for (const [name, bytes] of Object.entries(edited))
    assert.deepEqual(Buffer.from(saved[`saved/${name}`]), bytes, name);
});

test("zips of Windows and macOS open as projects", async () => {
  const [main, nothing] = [Buffer.from(PROGRAM), new Uint8Array()];
  const mac = Buffer.from(zipSync({ "mac/main.nsp": main, "mac/e__.txt": nothing }));
  const undeclared = Buffer.from("e\u0301").toString("latin1");
  write({
    "windows.zip": zipSync({ "win\\": nothing, "win\\.git\\a": nothing, "win\\main.nsp": main }),
    "mac.zip": Buffer.from(mac.toString("latin1").replaceAll("e__", undeclared), "latin1"),
  });
  for (const [zip, name, others] of [["windows", "win", []], ["mac", "mac", ["e\u0301.txt"]]]) {
    await drop(`${zip}.zip`);
    await page.locator("#project-name", { hasText: name }).waitFor();
    await built();
    assert.deepEqual(await fileNames(), ["main.nsp", ...others, "nescd.json"]);
  }
});

test("a name that leaves the project, and a huge file, are refused whole", async () => {
  const names = await fileNames();
  const content = new Uint8Array(1);
  write({ "bad.zip": zipSync({ a: content, "../b": content }), big: Buffer.alloc(12 << 20) });
  for (const [name, text] of [["bad.zip", "cannot name a file"], ["big", "Nothing was added"]]) {
    await drop(name);
    await page.locator("#notice", { hasText: text }).waitFor();
  }
  assert.deepEqual(await fileNames(), names);
});

test("users' text stays text", async () => {
  await page.selectOption("#examples", "new-game");
  answer = `${MARKUP}.nsp`;
  await click("Rename");
  await built();
  await type(`program P; begin X := '${MARKUP}' end.`);
  await status("error");
  await page.hover(".cm-lintRange-error");
  await page.locator(".cm-tooltip-lint").waitFor();
  assert.ok((await fileNames()).includes(answer));
  assert.ok((await page.textContent("#problems")).includes(answer));
  await click("nescd.json");
  await type(`{"${MARKUP}": 1}`);
  await status(MARKUP);
  assert.equal(await page.locator("img").count(), 1);
});

test("it fits a desktop and a phone", async () => {
  const phone = await browser.newPage({ viewport: { width: 360, height: 740 }, hasTouch: true });
  await phone.goto(address);
  await status("needs a token", phone);
  await phone.fill("#token", token);
  for (const [name, tab] of Object.entries({ desktop: page, phone })) {
    await tab.selectOption("#examples", "ridge");
    await status(/^Built/, tab);
    assert.ok(await tab.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
    assert.equal(await tab.isVisible("#pad"), tab === phone);
    if (!process.env.SCREENSHOTS) continue;
    await tab.click("#play");
    for (const key of ["", "Enter", "ArrowRight"]) {
      if (key) await tab.keyboard.press(key, { delay: 400 });
      await tab.waitForTimeout(2000);
    }
    await tab.click("#play");
    await photograph(name, tab);
  }
});

test("nothing came from elsewhere, and the browser had no complaint", () => {
  assert.ok(requests.includes(`${address}/rpc`));
  const foreign = requests.filter((url) => !url.replace(/^blob:/, "").startsWith(`${address}/`));
  assert.deepEqual(foreign, []);
  assert.deepEqual(complaints, []);
});

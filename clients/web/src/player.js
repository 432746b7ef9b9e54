// Runs a ROM on jsnes, at the console's rate whatever the display's is.
import { NES } from "jsnes";
import { messageOf, notify } from "./dom.js";
import { SAMPLE_RATE, Speaker } from "./speaker.js";

const FRAME_MILLISECONDS = 1000 / 60;
const MAX_FRAMES_AT_ONCE = 4;
// A paused game runs this far in silence, so that the screen shows it.
const PREVIEW_FRAMES = 30;

/**
 * Shows the whole picture, in the colours that `nescd-client replay` shows. jsnes has no options
 * for either, and keeps blue in a colour's high byte.
 * @param {any} nes
 */
function adjustPicture({ ppu }) {
  // @ts-expect-error bundle.js defines it.
  const colors = /** @type {number[]} */ (globalThis.CONSOLE_COLORS);
  const swap = (/** @type {number} */ rgb) => ((rgb & 0xff) << 16) | (rgb & 0xff00) | (rgb >> 16);
  ppu.clipToTvSize = false;
  ppu.palTable.curTable = Uint32Array.from(colors, swap);
  ppu.palTable.makeTables();
}

export class Player {
  isPlaying = false;
  hasSound = true;
  /** @type {NES | undefined} */
  #nes;
  #speaker = new Speaker();
  #picture = new ImageData(256, 240);
  #context;
  #controls;
  #previewLeft = 0;
  #due = 0;
  #request = 0;

  /**
   * @param {HTMLCanvasElement} screen
   * @param {import("./controls.js").Controls} controls
   */
  constructor(screen, controls) {
    this.#context = screen.getContext("2d");
    this.#controls = controls;
  }

  /** @param {Uint8Array} rom */
  load(rom) {
    const pixels = new Uint32Array(this.#picture.data.buffer);
    this.#nes = new NES({
      sampleRate: SAMPLE_RATE,
      onAudioSample: (left, right) => this.#speaker.add((left + right) / 2),
      onFrame: (frame) => {
        for (let i = 0; i < pixels.length; i++) pixels[i] = 0xff000000 | frame[i];
      },
    });
    this.#nes.loadROM(rom);
    adjustPicture(this.#nes);
    this.#previewLeft = PREVIEW_FRAMES;
    this.#start();
  }

  /** @param {boolean} isPlaying */
  setPlaying(isPlaying) {
    this.isPlaying = isPlaying;
    if (!isPlaying) return;
    this.#speaker.wake();
    this.#start();
  }

  #start() {
    cancelAnimationFrame(this.#request);
    this.#due = performance.now();
    this.#request = requestAnimationFrame(this.#tick);
  }

  /** @param {number} now */
  #tick = (now) => {
    const nes = this.#nes;
    if (!nes || (!this.isPlaying && this.#previewLeft <= 0)) return;
    this.#due = Math.max(this.#due, now - (MAX_FRAMES_AT_ONCE - 1) * FRAME_MILLISECONDS);
    try {
      for (; this.#due <= now; this.#due += FRAME_MILLISECONDS) this.#runFrame(nes);
    } catch (error) {
      return notify(`The game stopped the emulator: ${messageOf(error)}`);
    }
    this.#speaker.flush(this.isPlaying && this.hasSound);
    this.#context?.putImageData(this.#picture, 0, 0);
    this.#request = requestAnimationFrame(this.#tick);
  };

  /** @param {NES} nes */
  #runFrame(nes) {
    this.#controls.read().forEach((buttons, index) =>
      buttons.forEach((isDown, bit) => {
        const button = /** @type {import("jsnes").ButtonKey} */ (bit);
        (isDown ? nes.buttonDown : nes.buttonUp)(index ? 2 : 1, button);
      }),
    );
    nes.frame();
    this.#previewLeft--;
  }
}

// Plays samples as buffers laid end to end: an audio worklet would need HTTPS.

export const SAMPLE_RATE = 48_000;
const LEAD_SECONDS = 0.06;
const MAX_LEAD_SECONDS = 0.2;

export class Speaker {
  /** @type {AudioContext | undefined} */
  #context;
  /** @type {number[]} */
  #samples = [];
  /** Where the next buffer starts, in samples, so that no rounding leaves a gap. */
  #position = 0;

  /** A browser allows this only after a click or a key. */
  wake() {
    this.#context ??= new AudioContext({ sampleRate: SAMPLE_RATE });
    this.#context.resume();
  }

  /** @param {number} sample */
  add(sample) {
    this.#samples.push(sample);
  }

  /** @param {boolean} isAudible */
  flush(isAudible) {
    const context = this.#context;
    const samples = this.#samples.splice(0);
    if (!isAudible || !samples.length || context?.state !== "running") return;
    const lead = this.#position / SAMPLE_RATE - context.currentTime;
    if (lead > MAX_LEAD_SECONDS) return;
    if (lead <= 0) this.#position = Math.ceil((context.currentTime + LEAD_SECONDS) * SAMPLE_RATE);
    const buffer = new AudioBuffer({ length: samples.length, sampleRate: SAMPLE_RATE });
    buffer.getChannelData(0).set(samples);
    const source = new AudioBufferSourceNode(context, { buffer });
    source.connect(context.destination);
    source.start(this.#position / SAMPLE_RATE);
    this.#position += samples.length;
  }
}

// Builds after each pause in the typing, one request at a time, and reports only the newest.
import { jobFor } from "./project.js";
import { build, ServiceError } from "./protocol.js";

const PAUSE_MILLISECONDS = 300;

/**
 * @typedef {object} Client
 * @property {() => import("./project.js").Files} files
 * @property {() => string} token
 * @property {(result: import("./protocol.js").Result) => void} onResult
 * @property {(error: unknown) => void} onFailure
 */

export class Builder {
  #client;
  #timer = 0;
  #revision = 0;
  #queue = Promise.resolve();

  /** @param {Client} client */
  constructor(client) {
    this.#client = client;
  }

  schedule(milliseconds = PAUSE_MILLISECONDS) {
    this.#revision++;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.buildNow(), milliseconds);
  }

  buildNow() {
    const revision = ++this.#revision;
    clearTimeout(this.#timer);
    return (this.#queue = this.#queue.then(() => this.#run(revision)));
  }

  /** @param {number} revision */
  async #run(revision) {
    if (revision !== this.#revision) return;
    try {
      const result = await build(jobFor(this.#client.files()), this.#client.token());
      if (revision === this.#revision) this.#client.onResult(result);
    } catch (error) {
      if (revision !== this.#revision) return;
      this.#client.onFailure(error);
      if (error instanceof ServiceError && error.details.retrySeconds)
        this.schedule(error.details.retrySeconds * 1000);
    }
  }
}

// The daemon's JSON-RPC, as docs/protocol.md describes it.
import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";
import { toBase64 } from "./bytes.js";

/**
 * @typedef {{severity: string, code: string, file?: string, line: number, column: number,
 *   end_line: number, end_column: number, message: string, hint?: string}} Diagnostic
 * @typedef {{name: string, rom_bytes: number, ram_bytes: number, needed_by?: string}} Block
 * @typedef {{ok: boolean, rom?: string, diagnostics: Diagnostic[], blocks?: Block[],
 *   usage?: Record<string, {used: number, limit: number}>,
 *   emitted?: {suffix: string, text: string}[]}} Result
 * @typedef {{entry: string, files: Map<string, Uint8Array>, options: object}} Job
 */

const FILES_MISSING = -32001;
const RETRY_SECONDS = 3;

export class ServiceError extends Error {
  /**
   * @param {string} message
   * @param {{status?: number, code?: number, retrySeconds?: number}} details
   */
  constructor(message, details) {
    super(message);
    this.details = details;
  }
}

/**
 * @param {object} params
 * @param {string} token
 * @returns {Promise<Result>}
 */
async function callBuild(params, token) {
  if (/[^ -~]/.test(token))
    throw new ServiceError("The token holds a character that no token has.", { status: 401 });
  const response = await fetch("rpc", {
    method: "POST",
    headers: {
      "Content-Type": "application/json",
      ...(token ? { Authorization: `Bearer ${token}` } : {}),
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "build", params }),
    signal: AbortSignal.timeout(60_000),
  }).catch(() => {
    throw new ServiceError("The server cannot be reached.", { retrySeconds: RETRY_SECONDS });
  });
  const { status } = response;
  if (status === 401) {
    const message = token ? "The server does not know this token." : "This server needs a token.";
    throw new ServiceError(message, { status });
  }
  // A proxy's refusal is not JSON.
  const { result, error } = await response.json().catch(() => ({}));
  if (result) return result;
  const isBusy = status === 429 || status >= 500;
  throw new ServiceError(`The server refused: ${error?.message ?? `status ${status}`}.`, {
    status,
    code: error?.code,
    retrySeconds: isBusy ? Number(response.headers.get("Retry-After")) || RETRY_SECONDS : 0,
  });
}

/** The digests of contents that the daemon was sent. @type {WeakMap<Uint8Array, string>} */
const sent = new WeakMap();

/**
 * A file travels once, so that a keystroke costs only the file that it changed.
 * @param {Job} job
 * @param {string} token
 */
export async function build({ entry, files, options }, token) {
  /** @param {boolean} whole */
  const params = (whole) => {
    const described = [...files].map(([name, bytes]) => [
      name,
      whole || !sent.has(bytes) ? { base64: toBase64(bytes) } : { sha256: sent.get(bytes) },
    ]);
    return { entry, options, files: Object.fromEntries(described) };
  };
  const result = await callBuild(params(false), token).catch((error) => {
    if (error.details?.code !== FILES_MISSING) throw error;
    return callBuild(params(true), token);
  });
  // The browser's own SHA-256 is missing on plain HTTP, which a jam's server may well use.
  for (const bytes of files.values())
    if (!sent.has(bytes)) sent.set(bytes, bytesToHex(sha256(bytes)));
  return result;
}

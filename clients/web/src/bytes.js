// Files are bytes everywhere but in the editor, so that what is not edited is not changed.
import { strFromU8, strToU8 } from "fflate";

/** @param {Uint8Array} bytes */
export const toBase64 = (bytes) => btoa(strFromU8(bytes, true));

/** @param {string} text */
export const fromBase64 = (text) => strToU8(atob(text), true);

/** @param {string} text */
export const fromText = (text) => new TextEncoder().encode(text);

/**
 * Null for what an editor would damage.
 * @param {Uint8Array} bytes
 */
export function toText(bytes) {
  try {
    return bytes.includes(0) ? null : new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return null;
  }
}

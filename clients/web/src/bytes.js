// Files are bytes everywhere but in the editor, so that what is not edited is not changed.
import { strFromU8, strToU8 } from "fflate";

/** @param {Uint8Array} bytes */
export const toBase64 = (bytes) => btoa(strFromU8(bytes, true));

/** @param {string} text */
export const fromBase64 = (text) => strToU8(atob(text), true);

/**
 * As for the compiler, only a byte order mark says that text is UTF-16.
 * @param {Uint8Array} bytes
 */
function encodingOf([first, second]) {
  if (first === 0xff && second === 0xfe) return "utf-16le";
  return first === 0xfe && second === 0xff ? "utf-16be" : "utf-8";
}

/**
 * With what cannot be decoded as U+FFFD.
 * @param {Uint8Array} bytes
 */
export const toRoughText = (bytes) => new TextDecoder(encodingOf(bytes)).decode(bytes);

/**
 * Null for what an editor would damage.
 * @param {Uint8Array} bytes
 */
export function toText(bytes) {
  try {
    const text = new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
    return text.includes("\0") ? null : text;
  } catch {
    return null;
  }
}

/**
 * @param {string} text
 * @param {Uint8Array} original Its encoding and byte order mark are kept.
 */
export function fromText(text, original = new Uint8Array()) {
  const encoding = encodingOf(original);
  const hasMark = encoding !== "utf-8" || original.subarray(0, 3).join() === "239,187,191";
  const whole = hasMark ? `\uFEFF${text}` : text;
  if (encoding === "utf-8") return new TextEncoder().encode(whole);
  const units = new DataView(new ArrayBuffer(2 * whole.length));
  for (let i = 0; i < whole.length; i++)
    units.setUint16(2 * i, whole.charCodeAt(i), encoding === "utf-16le");
  return new Uint8Array(units.buffer);
}

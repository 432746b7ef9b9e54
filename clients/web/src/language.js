// Highlighting for the Pascal dialect, and for the JSON beside it.
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { json } from "@codemirror/legacy-modes/mode/javascript";
import { simpleMode } from "@codemirror/legacy-modes/mode/simple-mode";
import { tags } from "@lezer/highlight";

/** @param {string} words */
const anyOf = (words) => new RegExp(`(?:${words.trim().split(/\s+/).join("|")})\\b`, "i");

const KEYWORDS = `absolute and array begin break case const continue dec div do downto else end exit
  for function if implementation in inc interface mod not of or procedure program record repeat shl
  shr then to type unit until uses var while xor`;
const TYPES = "boolean byte integer metasprite nes_\\w+ shortint sprite word";
const NUMBER = /\$[\da-f]+|%[01]+|\d+/i;

const pascal = simpleMode({
  start: [
    { regex: /\/\/.*/, token: "comment" },
    { regex: /\{/, token: "comment", next: "braces" },
    { regex: /\(\*/, token: "comment", next: "stars" },
    { regex: /'[^']*'?/, token: "string" },
    { regex: NUMBER, token: "number" },
    { regex: /nes\.\w+/i, token: "builtin" },
    { regex: anyOf("asm"), token: "keyword", next: "assembly" },
    { regex: anyOf("true false"), token: "number" },
    { regex: anyOf(KEYWORDS), token: "keyword" },
    { regex: anyOf(TYPES), token: "type" },
    { regex: /\w+/, token: null },
  ],
  braces: [
    { regex: /[^}]*\}/, token: "comment", next: "start" },
    { regex: /.+/, token: "comment" },
  ],
  stars: [
    { regex: /.*?\*\)/, token: "comment", next: "start" },
    { regex: /.+/, token: "comment" },
  ],
  assembly: [
    { regex: /(?:;|\/\/).*/, token: "comment" },
    { regex: anyOf("end"), token: "keyword", next: "start" },
    { regex: NUMBER, token: "number" },
    { regex: /@?\w+/, token: null },
  ],
});

const colours = HighlightStyle.define([
  { tag: tags.keyword, color: "#ff9c8a" },
  { tag: tags.comment, color: "#8a93a8" },
  { tag: tags.string, color: "#a5dc94" },
  { tag: [tags.number, tags.atom], color: "#f0c060" },
  { tag: tags.typeName, color: "#c9a7ff" },
  { tag: [tags.standard(tags.variableName), tags.propertyName], color: "#82c4ff" },
]);

const LANGUAGES = [
  {
    names: /\.nsp$/i,
    language: StreamLanguage.define({ ...pascal, languageData: { commentTokens: { line: "//" } } }),
  },
  { names: /\.(json|tmj|tsj)$/i, language: StreamLanguage.define(json) },
];

/** @param {string} name */
export function highlightingFor(name) {
  const found = LANGUAGES.find(({ names }) => names.test(name));
  return found ? [found.language, syntaxHighlighting(colours)] : [];
}

// The little that the editor knows of YAML. The server does the parsing.

import { h } from "../lib/dom.js";

const token = /((?<=^|\s)#.*)|((?<=^\s*(?:- +)?|[{,]\s*)[\w-]+(?=:(?:\s|$)))|((?<=^|[\s[{,])(?:"(?:[^"\\]|\\.)*"|'[^']*'))|(\$\{\w+\})/;
const classes = ["", "comment", "key", "string", "argument"];
const maxColoured = 500; // characters of a line

/** @type {(line: string) => Child} */
export function highlight(line) {
  if (line.length > maxColoured) return line;
  return line.split(token).map((part, i) => part && (i % classes.length ? h("span", classes[i % classes.length], part) : part));
}

/**
 * Writes text as a value that is safe anywhere, inside braces too.
 * @type {(text: string) => string}
 */
export function scalar(text) {
  text = text.replaceAll("${", () => "$${");
  return /^[\w.][\w.>+~()= -]*$/.test(text) ? text : `'${text.replaceAll("'", "''")}'`;
}

/**
 * Returns the CSS of a kind of page's `each`, if it is written in the usual way.
 * @type {(text: string, kind: string) => string}
 */
export function eachOf(text, kind) {
  const lines = text.slice(Math.max(0, text.search(/^pages:/m))).split("\n");
  const start = lines.findIndex((line) => line.trim() === `${kind}:`);
  const depth = (/** @type {string} */ line) => line.search(/\S/);
  for (const line of start < 0 ? [] : lines.slice(start + 1)) {
    if (line.trim() && depth(line) <= depth(lines[start])) break;
    const value = line.match(/^\s*each:\s*(?:\{\s*css:\s*(.*?)\s*\}|(.*?))(?:\s+#.*)?\s*$/);
    if (value) return (value[1] ?? value[2]).replace(/^(["'])(.*)\1$/, "$2");
  }
  return "";
}

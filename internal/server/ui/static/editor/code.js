// The editor's text: a plain textarea, unseen, over a coloured copy of what it holds.

import { fill, h } from "../lib/dom.js";
import { highlight } from "./yaml.js";

/**
 * @param {string} text
 * @param {() => void} changed
 */
export function codeArea(text, changed) {
  const area = h("textarea", { name: "rules", "aria-label": "Rule file", spellcheck: "false", autocapitalize: "off", autocomplete: "off", wrap: "off" });
  const copy = h("div", { class: "copy", "aria-hidden": "true" });
  /** @type {Map<string, HTMLElement[]>} the rows drawn last, by their text */
  let rows = new Map();
  let tabLeaves = false;
  area.value = text;

  function draw() {
    const old = rows;
    rows = new Map();
    fill(copy, area.value.split("\n").map((line) => {
      const row = old.get(line)?.pop() ?? h("div", "", highlight(line));
      (rows.get(line) ?? rows.set(line, []).get(line))?.push(row);
      return row;
    }));
  }

  /** @param {string} typed */
  function type(typed) {
    area.focus({ preventScroll: true });
    document.execCommand("insertText", false, typed); // nothing newer keeps the undo history
  }

  const lineStart = () => area.value.slice(0, area.selectionStart).lastIndexOf("\n") + 1;
  const beforeCursor = () => area.value.slice(lineStart(), area.selectionStart);

  /** @param {boolean} back */
  function indent(back) {
    if (!back && area.selectionStart === area.selectionEnd) return type("  ");
    const [start, wasRange] = [lineStart(), area.selectionStart !== area.selectionEnd];
    area.selectionStart = start;
    const lines = area.value.slice(start, area.selectionEnd).replace(back ? /^ {1,2}/gm : /^(?=.)/gm, back ? "" : "  ");
    if (area.selectionEnd > start) type(lines);
    if (wasRange) area.selectionStart = start;
  }

  area.addEventListener("input", () => {
    draw();
    changed();
  });
  // Whoever only tabs through the page is not caught here.
  area.addEventListener("focus", () => (tabLeaves = true));
  area.addEventListener("pointerup", () => (tabLeaves = false));
  area.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.key === "Shift") return;
    if (event.key === "Tab" && !tabLeaves) {
      event.preventDefault();
      indent(event.shiftKey);
    }
    tabLeaves = event.key === "Escape";
  });
  area.addEventListener("beforeinput", (event) => {
    if (event.inputType !== "insertLineBreak") return;
    event.preventDefault();
    type("\n" + beforeCursor().replace(/\S.*/, "") + (beforeCursor().trimEnd().endsWith(":") ? "  " : ""));
  });
  draw();

  return {
    element: h("div", "code", h("div", "sheet", copy, area)),
    text: () => area.value,
    /** Whether some text is selected, or the cursor is where a selector is missing. */
    awaitsValue: () => area.selectionStart !== area.selectionEnd ||
      (/(?<!fields)(:|\s-|[,[])\s*$/.test(beforeCursor()) && /^ *([\n#,}\]]|$)/.test(area.value.slice(area.selectionStart))),
    /**
     * Puts a value at the cursor, after the space that a key needs.
     * @param {string} value
     */
    insert: (value) => type((/[:-]$/.test(beforeCursor()) ? " " : "") + value),
    /** @param {{line: number, typed: string}} addition to the end of a line, from 1 */
    append({ line, typed }) {
      const at = area.value.split("\n", line).join("\n").length;
      area.setSelectionRange(at, at);
      type(typed);
      copy.children[line]?.scrollIntoView({ block: "nearest" });
    },
    /** @param {number[]} lines that have mistakes, from 1 */
    mark: (lines) => [...copy.children].forEach((row, i) => row.classList.toggle("mistaken", lines.includes(i + 1))),
    /** @type {(line: number, column: number) => void} */
    moveTo(line, column) {
      const at = area.value.split("\n").slice(0, line - 1).reduce((sum, above) => sum + above.length + 1, column - 1);
      area.focus();
      area.setSelectionRange(at, at);
      copy.children[line - 1]?.scrollIntoView({ block: "nearest" });
    },
  };
}

// The preview, with the selectors for what was picked in it.

import { call, messageOf } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { paced } from "../lib/live.js";
import { button, empty, notice } from "../parts/basics.js";
import { previewFrame } from "./frame.js";

const uses = { field: "This one", "item field": "In each item", all: "All like it", json: "JSONPath" };

/**
 * @param {{each: () => string, use: (choice: Choice) => void}} draft
 * @param {AbortSignal} signal
 */
export function picker(draft, signal) {
  const element = h("div", "picker", empty("Try a page", "It shows here, without its scripts. Click anything on it to get a selector."));
  const choices = h("div", { class: "choices", "aria-live": "polite" });
  const sought = h("input", { type: "search", class: "grow", placeholder: "Find a value", "aria-label": "Find a value" });
  const frame = previewFrame((number) => ask({ element: number }));
  let id = "";
  let pick = {};

  const load = paced(80, async () => {
    try {
      const found = /** @type {{choices: Choice[]}} */ (await call("POST", `/editor/previews/${id}/pick`, { ...pick, each: draft.each() }, signal)).choices;
      fill(choices, found.length ? found.map((choice, i) => row(choice, choice.use !== found[i - 1]?.use)) : h("p", "muted", "Nothing on the page has that."));
      frame.markMatches(found[0]?.elements ?? []);
    } catch (error) {
      fill(choices, notice("bad", messageOf(error)));
    }
  });

  /** @param {{element: number} | {text: string}} what */
  function ask(what) {
    pick = what;
    load();
  }

  /** @type {(choice: Choice, isFirst: boolean) => HTMLElement} */
  function row(choice, isFirst) {
    const show = () => frame.markMatches(choice.elements);
    return h("button", { type: "button", class: "choice", title: "Put it in the draft", onclick: () => draft.use(choice), onfocus: show, onpointerenter: show },
      h("span", "muted", isFirst && uses[choice.use]), h("code", "", choice.selector), h("span", "muted wide", choice.text), h("span", "count", number(choice.matches)));
  }

  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    if (sought.value.trim()) ask({ text: sought.value.trim() });
  }
  const tools = h("form", { class: "row", onsubmit }, button("Pick its parent", frame.pickParent), sought);

  return {
    element,
    id: () => id,
    /** @param {string | undefined} preview */
    show(preview) {
      id = preview ?? "";
      if (!id) return fill(element, empty("This page is too large to show", "Its items and links are in the other tabs."));
      fill(choices, h("p", "muted", "Click an element, or move to it with the arrow keys. Then choose a selector: it becomes a new field, unless the cursor is after a key that has no value yet."));
      frame.show(id);
      if (!frame.element.isConnected) fill(element, frame.element, tools, choices);
    },
  };
}

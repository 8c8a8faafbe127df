// The editor's right half: a URL, and what the draft makes of it.

import { call, messageOf } from "../lib/api.js";
import { fill, h, redraw } from "../lib/dom.js";
import { count, number, readPairs } from "../lib/format.js";
import { busy, button, empty, field, notice, table, toast } from "../parts/basics.js";
import { openDialog } from "../parts/dialog.js";
import { itemTable } from "../parts/items.js";
import { tabs } from "../parts/tabs.js";
import { picker } from "./picker.js";
import { eachOf, newField, scalar } from "./yaml.js";

/**
 * @param {{project: () => string, path: () => string, code: ReturnType<typeof import("./code.js").codeArea>, tried: (url: string, kind: string) => void}} draft
 * @param {Visit} visit
 */
export function trialPane(draft, { query, signal }) {
  const url = h("input", { name: "url", class: "grow", inputmode: "url", placeholder: "A URL, or else the first start URL", "aria-label": "URL to try", value: query.get("url") ?? "" });
  const kind = h("select", { name: "kind", "aria-label": "Kind of page" });
  const submit = h("button", { class: "primary", title: "Ctrl+Enter" }, "Try");
  const outcome = h("div", { class: "outcome", role: "status" });
  const [items, links, errors] = [0, 1, 2].map(() => h("div", "stack tight", empty("Nothing has been tried yet", "")));
  let [triedKind, chosenKind, args] = ["", query.get("kind") ?? "", ""];
  const page = picker({ each: () => eachOf(draft.code.text(), triedKind), use }, signal);
  const results = tabs({
    page: { label: "Page", element: page.element }, items: { label: "Items", element: items },
    links: { label: "Links", element: links }, errors: { label: "Errors", element: errors },
  });
  results.select("page");
  kind.addEventListener("change", () => (chosenKind = kind.value));

  const run = () => busy(submit, async () => {
    fill(outcome, h("span", "muted", "Fetching…"));
    const request = { project: draft.project(), path: draft.path(), text: draft.code.text(), url: url.value.trim(), kind: chosenKind, args: readPairs(args), preview: page.id() };
    show(await call("POST", "/editor/try", request, signal));
    draft.tried(request.url, request.kind);
  }).catch((error) => fill(outcome, notice("bad", messageOf(error).replace(/^draft:(\d+):\d+/gm, "Line $1"))));

  /** @param {Choice} choice goes to the cursor if a value is missing there, and else becomes a field */
  function use(choice) {
    const selector = scalar(choice.selector);
    const value = choice.use === "json" ? `{json: ${selector}}` : selector;
    if (draft.code.awaitsValue()) return draft.code.insert(value);
    const addition = newField(draft.code.text(), triedKind, fieldName(choice.selector), choice.use === "all" ? `{css: ${selector}, all: true}` : value);
    if (addition) draft.code.append(addition);
    else toast("Put the cursor where the selector is to go, such as after price:, and choose it again.", "bad");
  }

  /** @param {Trial} trial */
  function show(trial) {
    triedKind = trial.callback;
    fill(outcome, h("div", "line muted", h("b", "", trial.status), ` ${trial.url} as ${trial.callback}`),
      trial.errors.length ? h("div", "line bad", trial.errors[0]) : h("code", "line", trial.items.length ? JSON.stringify(trial.items[0]).slice(0, 400) : "no items"));
    const more = (/** @type {number} */ shown, /** @type {number} */ all) => shown < all && h("p", "muted", `The first ${number(shown)} of ${number(all)}.`);
    fill(items, trial.items.length ? itemTable(trial.items) : empty("No items", "A kind of page gives items if it has fields."), more(trial.items.length, trial.item_count),
      trial.unfollowed > 0 && h("p", "muted", `A run would follow ${count(trial.unfollowed, "more item")} to a further page.`));
    fill(links, trial.requests.length ? table(["URL", "To", ""], trial.requests.map(linkRow)) : empty("No links", "A kind of page follows links with follow, submit, next or then."), more(trial.requests.length, trial.link_count));
    fill(errors, trial.errors.length ? trial.errors.map((error) => notice("bad", error)) : empty("No errors", `${count(trial.item_count, "item")} and ${count(trial.link_count, "link")}.`));
    results.count("items", number(trial.item_count) + (trial.unfollowed ? "+" : ""));
    results.count("links", number(trial.link_count));
    results.count("errors", trial.errors.length ? number(trial.errors.length) : "", "bad");
    page.show(trial.preview);
  }

  /** @type {(link: Link) => HTMLElement} */
  function linkRow(link) {
    const follow = () => {
      [url.value, kind.value, chosenKind] = [link.url, link.callback, link.callback];
      results.select("page");
      submit.focus();
      return run();
    };
    return h("tr", "", h("td", "wrap", link.method !== "GET" && `${link.method} `, link.url, link.refused && h("div", "warn", link.refused)),
      h("td", "muted", link.callback), h("td", "number", link.method === "GET" && button("Try", follow, { "aria-label": `Try ${link.url}` })));
  }

  function askForArguments() {
    const typed = h("textarea", { rows: 4, spellcheck: "false" }, args);
    openDialog("Arguments", field("For trying the draft", typed, "A line of NAME=VALUE for each. They are not saved."), {
      label: "Use them",
      act() {
        readPairs(typed.value);
        args = typed.value;
      },
    });
  }

  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    run();
  }

  /** @param {string[]} kinds */
  function setKinds(kinds) {
    if (kinds.length && !kinds.includes(chosenKind)) chosenKind = "";
    redraw(kind, kinds, () => [h("option", { value: "" }, "as a start page"), kinds.map((value) => h("option", { value, selected: value === chosenKind }, `as ${value}`))]);
  }
  setKinds([]);

  return { element: h("section", "pane", h("form", { class: "row", onsubmit }, url, kind, button("Arguments", askForArguments), submit), outcome, results.element), run, setKinds };
}

/**
 * A first name for a field: the last that its selector has, and a class or id before a tag.
 * @type {(selector: string) => string}
 */
function fieldName(selector) {
  const bare = selector.replace(/:(?!:)[\w-]+(\(.*?\))?/g, (part) => (part.startsWith(":attr") ? part : ""));
  const last = (/** @type {RegExp} */ pattern) => [...bare.matchAll(pattern)].at(-1)?.[1];
  return (last(/(?:[.#(]|[=[]["']?)(\p{L}[\p{L}\d_-]*)/gu) ?? last(/(\p{L}[\p{L}\d_-]*)/gu) ?? "field").replaceAll("-", "_");
}

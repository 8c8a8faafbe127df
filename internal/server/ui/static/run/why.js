// "Why is this URL missing?"

import { address, note } from "../lib/address.js";
import { api, get, messageOf } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { busy, empty, notice, outLink } from "../parts/basics.js";
import { itemTable } from "../parts/items.js";
import { fateMeaning, fateTone } from "./fates.js";

/** @type {(id: string, visit: Visit) => Panel} */
export function whyPanel(id, { query, signal }) {
  const url = h("input", { name: "url", class: "grow", required: true, inputmode: "url", placeholder: "https://…", "aria-label": "URL", value: query.get("url") ?? "" });
  const submit = h("button", "primary", "Explain");
  const answer = h("div", { class: "stack", "aria-live": "polite" });

  const ask = () => busy(submit, async () => {
    const { requests } = /** @type {{requests: Story[]}} */ (await get(api`/runs/${id}/why?url=${url.value.trim()}`, signal));
    fill(answer, requests.length ? requests.map(story) : empty("No page has led to this URL",
      "The run was never asked for it. Look up the page that should link to it: if that was parsed, the spider does not follow the link."));
  }).catch((error) => fill(answer, notice("bad", messageOf(error))));
  if (url.value) ask();

  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    note(address(["runs", id, "why"], { url: url.value.trim() }));
    ask();
  }
  return {
    element: h("div", "stack", h("form", { class: "stack tight", onsubmit }, h("h2", "", "Why is this URL missing?"),
      h("p", "muted", "Every request has a record: how the run came to it, and what became of it."), h("div", "row", url, submit)), answer),
    update() {},
  };
}

/** @type {(s: Story) => HTMLElement} */
function story(s) {
  const fate = s.fate ?? "";
  return h("section", "card stack",
    h("div", "row", h("span", `status ${fateTone(fate) || "finished"}`, words(fate || "waiting")), h("b", "", fateMeaning(fate)), s.reason && h("span", "muted", s.reason)),
    h("ol", "trail",
      s.path_cut && h("li", "muted", "earlier pages"),
      s.path?.map((page) => h("li", "", outLink(page))),
      h("li", "last", s.method !== "GET" && `${s.method} `, outLink(s.url), s.callback && h("span", "muted", ` for ${s.callback}`)),
      s.attempts?.map((a) => h("li", "muted", `${a.kind}: ${a.reason || a.status}`)),
      s.final_url && s.final_url !== s.url && h("li", "last", "ended at ", outLink(s.final_url))),
    s.drops?.map((drop) => notice(drop.invalid ? "bad" : "warn", `An item was ${drop.invalid ? "invalid" : "dropped"}: ${drop.reason}`)),
    s.items?.length ? itemTable(s.items) : fate === "done" && h("p", "muted", "It gave no items."));
}

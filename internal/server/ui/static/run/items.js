import { address, note } from "../lib/address.js";
import { api, get, messageOf } from "../lib/api.js";
import { fill, h, redraw } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { paced } from "../lib/live.js";
import { button, empty, notice } from "../parts/basics.js";
import { itemTable } from "../parts/items.js";
import { hasEnded } from "../parts/status.js";

const pageSize = 50;

/** @type {(id: string, visit: Visit) => Panel} */
export function itemsPanel(id, { query, signal }) {
  const [problem, list, range, buttons] = [h("div"), h("div"), h("span", "muted"), h("div", "row")];
  let offset = Math.max(0, Math.trunc(Number(query.get("offset"))) || 0);
  let [total, shown, ended] = [0, 0, false];

  const load = paced(200, async () => {
    const from = offset;
    try {
      const page = /** @type {{items: Item[], total: number}} */ (await get(api`/runs/${id}/items?offset=${from}&limit=${pageSize}`, signal));
      [total, shown] = [page.total, page.items.length];
      fill(problem);
      redraw(list, [from, shown, !shown && ended], () => (shown ? itemTable(page.items, from) : nothing()));
      fill(range, shown > 0 && `${number(from + 1)}–${number(from + shown)} of ${number(total)}`);
      const [atStart, atEnd] = [from === 0, from + shown >= total];
      redraw(buttons, [atStart, atEnd], () => !(atStart && atEnd) && [
        turn("First", atStart, () => 0), turn("Previous", atStart, () => offset - pageSize),
        turn("Next", atEnd, () => offset + shown), turn("Last", atEnd, () => total - pageSize),
      ]);
    } catch (error) {
      fill(problem, notice("bad", messageOf(error)));
    }
  });

  /** @type {(label: string, stuck: boolean, to: () => number) => HTMLElement} */
  const turn = (label, stuck, to) => button(label, () => {
    if (stuck) return;
    offset = Math.max(0, to());
    note(address(["runs", id, "items"], { offset }));
    load();
  }, { "aria-disabled": stuck && "true" });

  function nothing() {
    if (total) return empty("No items this far on", `The run has ${number(total)}.`);
    return ended ? empty("This run gave no items", "Its errors and its log may say why.") : empty("No items yet", "They show here as they come.");
  }

  return {
    element: h("div", "stack tight", problem, h("div", "pager", range, buttons), list),
    update(run) {
      ended = hasEnded(run);
      load();
    },
  };
}

import { api, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { field, options } from "../parts/basics.js";
import { openDialog } from "../parts/dialog.js";

/** @param {string} id of a run */
export async function askForDownload(id) {
  const { formats } = /** @type {ServerStatus} */ (await get(api`/status`));
  const format = h("select", { name: "format", onchange: offerMark }, options(formats, localStorage.getItem("format") ?? "csv"));
  const fields = h("input", { name: "fields", placeholder: "All of them" });
  const marked = h("input", { type: "checkbox" });
  const mark = h("label", "row", marked, "Mark it as UTF-8, for Excel");
  function offerMark() {
    mark.hidden = format.value !== "csv";
  }
  offerMark();

  openDialog("Download the items", [field("Format", format), field("Fields", fields, "Names, with commas between."), mark], {
    label: "Download",
    act() {
      localStorage.setItem("format", format.value);
      const names = fields.value.split(",").map((name) => name.trim()).filter(Boolean).join();
      const encoding = marked.checked && !mark.hidden ? "&encoding=utf-8-sig" : "";
      h("a", { href: api`/runs/${id}/export?format=${format.value}&fields=${names}` + encoding, download: true }).click();
    },
  });
}

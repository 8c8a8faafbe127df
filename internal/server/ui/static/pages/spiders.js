// The projects and their spiders.

import { address, setTitle } from "../lib/address.js";
import { getProjects } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { button, empty, heading, notice, table } from "../parts/basics.js";
import { askForRun } from "../parts/start.js";
import { askForSchedule } from "./schedules.js";

/** @param {Visit} visit */
export async function spidersPage({ signal }) {
  setTitle("Spiders");
  const projects = await getProjects(signal);
  return [
    heading("Spiders", h("a", { class: "button primary", href: "#/editor" }, "Write a spider")),
    projects.length ? projects.map(section) : empty("No spiders yet", ["Write one here, or send a project with ", h("code", "", "skitter deploy"), "."]),
  ];
}

/** @type {(project: Project) => HTMLElement} */
const section = (project) =>
  h("section", "stack tight",
    h("div", "row", h("h2", "", project.name), project.version && h("span", "muted", h("code", "", project.version), ` · ${count(project.versions.length, "version")}`)),
    project.error && notice("bad", project.error),
    project.spiders.length
      ? table(["Spider", ["Source", "wide"], ["Arguments", "wide"], ""], project.spiders.map((spider) => row(project, spider)), "spiders")
      : !project.error && empty("No spiders in this project", "", h("a", { class: "button", href: address(["editor", project.name]) }, "Write one")));

/** @type {(project: Project, spider: Spider) => HTMLElement} */
function row(project, spider) {
  const spec = { project: project.name, spider: spider.name };
  return h("tr", "",
    h("td", "wrap", h("a", { class: "name", href: address(["runs"], spec), title: "Its runs" }, spider.name), spider.error && h("pre", "bad", spider.error)),
    h("td", "wide muted", spider.file ? h("code", "", spider.file) : "Go"),
    h("td", "wide muted wrap", spider.arguments?.map((a) => a.name).join(", ")),
    h("td", "", h("div", "row end",
      !spider.error && [button("Run", () => askForRun(spec)), button("Schedule", () => askForSchedule(spec))],
      spider.file && h("a", { class: "button", href: address(["editor", project.name, ...spider.file.split("/")]) }, "Edit"))));
}

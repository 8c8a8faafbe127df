// The editor of rule spiders.

import { address, current, go, note, setTitle } from "../lib/address.js";
import { ApiError, call, getProjects, isAbort, messageOf } from "../lib/api.js";
import { fill, h, redraw } from "../lib/dom.js";
import { paced } from "../lib/live.js";
import { button, notice, options, toast } from "../parts/basics.js";
import { confirmThen } from "../parts/dialog.js";
import { askForRun } from "../parts/start.js";
import { codeArea } from "./code.js";
import { openFile } from "./file.js";
import { trialPane } from "./trial.js";

/** @param {Visit} visit */
export async function editorPage(visit) {
  const { signal } = visit;
  const projects = await getProjects(signal);
  const [, projectName = projects[0]?.name ?? "default", ...path] = visit.parts;
  let version = visit.query.get("version") ?? "";
  const file = await openFile(projectName, path.join("/"), version, signal);
  const versions = projects.find((p) => p.name === projectName)?.versions.toReversed() ?? [];
  const project = h("input", { name: "project", list: "projects", required: true, size: 12, "aria-label": "Project", value: projectName });
  const [title, state, caveat, mistakes] = [h("div", "row"), h("div", "row"), h("div"), h("div", { class: "mistakes", role: "status" })];
  const here = () => (file.path() ? ["editor", project.value, ...file.path().split("/")] : ["editor", project.value]);

  const code = codeArea(file.draft.text, () => {
    file.keep(code.text());
    draw();
    checkSoon();
  });
  const trial = trialPane({ project: () => project.value, path: file.path, code, tried: (url, kind) => note(address(here(), { version, url, kind })) }, visit);

  async function check() {
    const outline = /** @type {Outline} */ (await call("POST", "/editor/check", { project: project.value.trim(), path: file.path(), text: code.text() }, signal));
    const found = (outline.mistakes?.split("\n") ?? []).map((text) => text.match(/^draft:(\d+):(\d+): (.*)/) ?? [text, "", "", text]);
    code.mark(found.map(([, line]) => Number(line)));
    redraw(mistakes, outline.mistakes, () => found.length
      ? found.map(([, line, column, text]) => h("div", "bad", line && button(`Line ${line}`, () => code.moveTo(Number(line), Number(column)), { class: "link" }), line && ": ", text))
      : h("span", "muted", "No mistakes."));
    if (outline.kinds) trial.setKinds(outline.kinds);
    return outline;
  }
  const checkSoon = paced(500, async () => {
    await check().catch((error) => isAbort(error) || redraw(mistakes, messageOf(error), () => h("div", "bad", messageOf(error))));
  });

  /**
   * Returns the spider's name once the draft is the latest version.
   * @returns {Promise<string | undefined>}
   */
  async function save(replace = false) {
    const { name } = await check();
    if (!name) throw new Error("Mend the mistakes first.");
    if (file.path() && !file.isChanged()) return name;
    try {
      const made = await file.save(project.value.trim(), name, replace);
      versions.unshift(made.version);
      fill(caveat, made.served && notice("warn", `Saved on the server only. The served folder takes over again when it next changes, so copy this text to its ${file.path()}.`));
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 409) || replace) throw error;
      const why = file.path() ? "It was saved elsewhere after you opened it." : error.message;
      return void confirmThen("Replace the saved file?", `${why} That text stays in its own version.`, "Replace", () => save(true));
    }
    version = "";
    note(address(here(), { ...Object.fromEntries(current().query), version }));
    toast("Saved as a new version.");
    draw();
    return name;
  }

  function draw() {
    setTitle(`${file.isChanged() ? "• " : ""}${file.path() || "New spider"}`);
    redraw(title, [file.path(), versions.length], () => {
      if (!file.path()) return [h("h1", "", "New spider"), h("span", "muted", "in"), project, h("datalist", { id: "projects" }, options(projects.map((p) => p.name)))];
      /** @type {HTMLSelectElement} */
      const choice = h("select", { "aria-label": "Version", onchange: () => go(address(here(), { version: choice.selectedIndex ? choice.value : "" })) }, options(versions, version));
      return [h("h1", "", h("span", "muted", `${project.value} / `), file.path()), versions.length > 1 && choice];
    });
    redraw(state, file.isChanged(), () => file.isChanged() && [h("span", "warn", "Not saved"), button("Discard", discard, { class: "quiet" })]);
  }

  const discard = () => confirmThen("Discard the draft?", "What you have typed since the last save is lost.", "Discard", () => {
    file.discard();
    go(address(here()));
  });
  const saveButton = button("Save", () => save(), { title: "Ctrl+S" });
  const runButton = button("Save and run", async () => {
    const spider = await save();
    if (spider) await askForRun({ project: project.value.trim(), spider });
  }, { class: "primary" });

  addEventListener("keydown", (event) => {
    if (!(event.ctrlKey || event.metaKey) || !["s", "Enter"].includes(event.key) || document.querySelector("dialog")) return;
    event.preventDefault();
    if (event.key === "s") saveButton.click();
    else trial.run();
  }, { signal });
  addEventListener("beforeunload", (event) => file.isChanged() && event.preventDefault(), { signal });

  fill(mistakes, h("span", "muted", "Checking…"));
  draw();
  checkSoon();
  return h("div", "editor", h("div", "heading", title, h("div", "row", state, saveButton, runButton)), h("section", "pane source", code.element, caveat, mistakes), trial.element);
}

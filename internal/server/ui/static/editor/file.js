// The file being edited: reading it, keeping its draft, and saving it as a version.

import { ApiError, api, call, get } from "../lib/api.js";

const template = `name: myspider
start_urls:
  - https://example.com/
pages:
  page:
    # next: a.next      # the link to the list's next page
    # each: li.product  # an item for each match
    fields:
      title: h1
`;

/** @type {(project: string, path: string) => string} */
const fileURL = (project, path) => api`/projects/${project}/files/` + path.split("/").map(encodeURIComponent).join("/");

/**
 * @param {string} project
 * @param {string} path which is empty for a new file
 * @param {string} version if not the latest
 * @param {AbortSignal} signal
 */
export async function openFile(project, path, version, signal) {
  /** @type {RuleFile} */
  const latest = path ? await get(fileURL(project, path), signal) : { path, version: "", text: template };
  /** @type {RuleFile} */
  const opened = version ? await get(`${fileURL(project, path)}?version=${encodeURIComponent(version)}`, signal) : latest;
  // A draft outlives a reload or a visit to another page, but not the tab: it may hold secrets.
  const key = () => `draft ${path && project}/${path} ${version}`;
  /** @type {{text: string, base: string}} */
  const draft = JSON.parse(sessionStorage.getItem(key()) ?? "null") ?? { text: opened.text, base: latest.version };
  const asTyped = (/** @type {string} */ text) => text.replace(/\r\n?/g, "\n");
  let saved = asTyped(latest.text);
  draft.text = asTyped(draft.text);

  return {
    draft,
    path: () => path,
    isChanged: () => draft.text !== saved,
    /** @param {string} text */
    keep(text) {
      draft.text = text;
      if (text === saved) sessionStorage.removeItem(key());
      else sessionStorage.setItem(key(), JSON.stringify(draft));
    },
    discard: () => sessionStorage.removeItem(key()),
    /**
     * @param {string} toProject
     * @param {string} spider names a new file
     * @param {boolean} replace what someone else has saved meanwhile
     */
    async save(toProject, spider, replace) {
      const [toPath, text] = [path || `spiders/${spider}.yaml`, draft.text];
      const url = fileURL(toProject, toPath);
      if (!path && !replace && (await get(url).then(() => true, () => false))) throw new ApiError(409, `${toProject} already has ${toPath}.`);
      const made = /** @type {Version} */ (await call("PUT", url, { text, base: replace ? "" : draft.base }));
      this.discard();
      [project, path, version, saved, draft.base] = [toProject, toPath, "", text, made.version];
      this.keep(draft.text);
      return made;
    },
  };
}

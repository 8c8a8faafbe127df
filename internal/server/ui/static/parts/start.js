import { address, go } from "../lib/address.js";
import { api, call, getProjects } from "../lib/api.js";
import { openDialog } from "./dialog.js";
import { specFields } from "./spec.js";

/**
 * Asks what to run, starts it and shows its page.
 * @param {Partial<Spec>} [given]
 * @param {boolean} [accept] makes it the baseline, whatever has collapsed
 */
export async function askForRun(given = {}, accept = false) {
  const spec = specFields(await getProjects(), given);
  openDialog(accept ? "Start a run as the new baseline" : "Start a run", spec.element, { label: "Start", act: () => startRun(api`/runs`, { ...spec.read(), accept }) });
}

/** @type {(url: string, spec?: Spec & {accept: boolean}) => Promise<void>} */
export async function startRun(url, spec) {
  const run = /** @type {Run} */ (await call("POST", url, spec));
  go(address(["runs", run.id]));
}

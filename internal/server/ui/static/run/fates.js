// What can become of a request.

/** @type {Record<string, [tone: string, meaning: string]>} */
const fates = {
  done: ["", "It was downloaded and parsed."],
  duplicate: ["idle", "It was redirected to a page that had been seen."],
  failed: ["bad", "No usable response came, after any retries."],
  http_error: ["bad", "The site answered with an error."],
  blocked: ["bad", "A challenge or block page came in its place."],
  callback_error: ["bad", "The spider failed on this page."],
  too_large: ["bad", "It was larger than DOWNLOAD_MAXSIZE."],
  redirect_loop: ["bad", "It was redirected more than REDIRECT_MAX_TIMES."],
  robots: ["warn", "The site's robots.txt forbids it."],
  offsite: ["idle", "It is outside the allowed domains."],
  depth: ["idle", "It is deeper than DEPTH_LIMIT."],
  bad_url: ["warn", "It is not a URL, or is longer than URLLENGTH_LIMIT."],
  scheme: ["idle", "It is not a web address."],
  skipped: ["idle", "It gave items in an earlier run."],
  ignored: ["idle", "The spider or a component refused it."],
  invalid_item: ["bad", "An item was not valid."],
};

/** @type {(fate: string) => string} */
export const fateTone = (fate) => fates[fate]?.[0] ?? "idle";

/** @type {(fate: string) => string} */
export const fateMeaning = (fate) => fates[fate]?.[1] ?? "It has not been downloaded yet.";

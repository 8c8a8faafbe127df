// The UI's addresses, which are all in the fragment: #/runs/ID/items?offset=50.

/** @type {(parts: string[], query?: Record<string, string | number | undefined>) => string} */
export function address(parts, query = {}) {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return "#/" + parts.map(encodeURIComponent).join("/") + (given.length ? "?" + new URLSearchParams(given) : "");
}

export function current() {
  const [path, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  return { parts: path.split("/").filter(Boolean).map(decodeURIComponent), query: new URLSearchParams(query.join("?")) };
}

/**
 * Makes the address say what the page already shows.
 * @param {string} to
 */
export function note(to) {
  history.replaceState(null, "", to);
}

/**
 * Shows the page at an address, afresh if it is the present one.
 * @param {string} [to]
 */
export function go(to = location.hash) {
  if (to === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = to;
}

/** @param {string} title */
export function setTitle(title) {
  document.title = `${title} · skitter`;
}

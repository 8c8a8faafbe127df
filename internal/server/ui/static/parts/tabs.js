import { fill, h } from "../lib/dom.js";

/**
 * Tabs that the arrow keys move between.
 * @param {Record<string, {label: string, element: HTMLElement}>} panels by name
 * @param {(name: string) => void} [chosen]
 */
export function tabs(panels, chosen) {
  const names = Object.keys(panels);
  const counts = names.map(() => h("span", "count"));
  const buttons = names.map((name, i) => h("button", { type: "button", role: "tab", "data-tab": name, onclick: () => select(name) }, panels[name].label, counts[i]));
  const bodies = names.map((name) => h("div", { role: "tabpanel", "aria-label": panels[name].label }, panels[name].element));
  const list = h("div", { role: "tablist" }, buttons);
  let at = 0;

  /** @param {string} name */
  function select(name) {
    at = Math.max(0, names.indexOf(name));
    buttons.forEach((tab, i) => {
      tab.ariaSelected = String(i === at);
      tab.tabIndex = i === at ? 0 : -1;
      bodies[i].hidden = i !== at;
    });
    chosen?.(names[at]);
  }

  list.addEventListener("keydown", (event) => {
    const to = { ArrowLeft: at - 1, ArrowRight: (at + 1) % names.length, Home: 0, End: -1 }[event.key];
    if (to === undefined || event.altKey) return;
    event.preventDefault();
    select(names.at(to) ?? "");
    buttons[at].focus();
  });

  return {
    element: h("div", "tabs", list, bodies),
    select,
    selected: () => names[at],
    /** @type {(name: string, text: string, tone?: string) => void} */
    count(name, text, tone = "") {
      const badge = counts[names.indexOf(name)];
      badge.className = `count ${tone}`;
      if (badge.textContent !== text) fill(badge, text);
    },
  };
}

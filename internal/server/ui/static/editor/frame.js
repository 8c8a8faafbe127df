// The frame that shows a preview. Nothing in it runs: this listens from outside.

import { h } from "../lib/dom.js";

/** @param {(element: number) => void} picked */
export function previewFrame(picked) {
  const element = h("div", { class: "frame", tabindex: 0, role: "application", "aria-label": "The page. Arrow keys move between its elements." });
  /** @type {Document | null} */
  let page = null;

  const current = () => page?.querySelector("[data-skitter-picked]");
  const numbered = (/** @type {EventTarget | null} */ target) => /** @type {Element} */ (target).closest?.("[data-skitter]");

  /** @type {(mark: string, elements: (Element | null | undefined)[]) => void} */
  function mark(mark, elements) {
    page?.querySelectorAll(`[data-skitter-${mark}]`).forEach((old) => old.removeAttribute(`data-skitter-${mark}`));
    elements.forEach((one) => one?.setAttribute(`data-skitter-${mark}`, ""));
  }

  /** @param {Element | null | undefined} target */
  function pick(target) {
    if (!target) return;
    mark("picked", [target]);
    picked(Number(target.getAttribute("data-skitter")));
  }

  /** @param {string} key */
  function neighbour(key) {
    const seen = [...(page?.querySelectorAll("body [data-skitter]") ?? [])].filter((one) => one.getClientRects().length);
    const from = current();
    if (!from) return seen[0];
    const at = seen.indexOf(from);
    if (key === "ArrowLeft") return numbered(from.parentElement);
    if (key === "ArrowRight") return seen.find((one) => one !== from && from.contains(one));
    return seen[key === "ArrowDown" ? at + 1 : at - 1];
  }

  element.addEventListener("keydown", (event) => {
    if (!event.key.startsWith("Arrow") || event.altKey) return;
    event.preventDefault();
    const next = neighbour(event.key);
    next?.scrollIntoView({ block: "nearest" });
    pick(next);
  });

  /** @param {Document} loaded */
  function listen(loaded) {
    page = loaded;
    page.addEventListener("mouseover", (event) => mark("hover", [numbered(event.target)]));
    page.addEventListener("mouseout", () => mark("hover", []));
    page.addEventListener("mousedown", (event) => event.preventDefault()); // the page takes no focus
    page.addEventListener("auxclick", (event) => event.preventDefault());
    page.addEventListener("click", (event) => {
      event.preventDefault();
      element.focus({ preventScroll: true });
      pick(numbered(event.target));
    });
  }

  return {
    element,
    /** @param {string} id */
    show(id) {
      // A new frame, as a new address in the old one would be a step for the Back button.
      const frame = h("iframe", { sandbox: "allow-same-origin", src: `/editor/previews/${id}`, title: "Preview", tabindex: -1 });
      const scrolled = page?.defaultView?.scrollY ?? 0;
      frame.addEventListener("load", () => {
        if (frame.contentDocument) listen(frame.contentDocument);
        frame.contentWindow?.scrollTo(0, scrolled);
        frame.classList.add("ready");
      });
      element.replaceChildren(frame);
    },
    pickParent: () => pick(numbered(current()?.parentElement ?? element)),
    /** @param {number[]} numbers */
    markMatches: (numbers) => mark("match", numbers.map((n) => page?.querySelector(`[data-skitter="${n}"]`))),
  };
}

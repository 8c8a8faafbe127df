// @ts-check
// This runs in a world of its own: it shares the page's DOM but not its
// JavaScript, so the page can neither see nor disturb it.

/**
 * Runs one operation. Null means "not yet", and is asked again.
 * @param {string} operation
 * @param {string} selector
 * @param {string} text
 * @returns {Promise<unknown>}
 */
async function inspect(operation, selector, text) {
  /** @returns {Node[]} */
  function matches() {
    if (!/^[/(]/.test(selector)) return [...document.querySelectorAll(selector)];
    const found = document.evaluate(selector, document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    return Array.from({ length: found.snapshotLength }, (_, i) => /** @type {Node} */ (found.snapshotItem(i)));
  }

  /** @returns {Element[]} */
  const elements = () => matches().filter((node) => node instanceof Element);

  /** @returns {HTMLElement | undefined} the first match that a person could use */
  const usable = () =>
    /** @type {HTMLElement[]} */ (elements()).find(
      (e) => e.checkVisibility({ visibilityProperty: true }) && !e.matches(":disabled"),
    );

  /** @returns {Promise<unknown>} once the page has had the chance to react */
  const frame = () =>
    new Promise((done) => {
      requestAnimationFrame(() => setTimeout(done));
      setTimeout(done, 200);
    });

  // After a late document.write, readyState says "loading" for ever.
  const [timing] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));

  /** @type {Record<string, () => unknown>} */
  const operations = {
    loaded: () => document.readyState === "complete" || timing?.loadEventEnd > 0 || null,
    has: () => matches().length > 0 || null,
    usable: () => usable() !== undefined,
    extent: () => `${document.getElementsByTagName("*").length} ${document.documentElement?.scrollHeight}`,

    // Returns where to click, or clicks by itself what something else covers.
    aim() {
      const element = usable();
      if (!element) return null;
      element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
      const box = element.getClientRects()[0] ?? element.getBoundingClientRect();
      const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
      if (element.contains(document.elementFromPoint(x, y))) return { x, y, reachable: true };
      setTimeout(() => element.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, composed: true })));
      return { reachable: false };
    },

    // Returns whether the text is still to be typed.
    fill() {
      const element = usable();
      if (!element) return null;
      element.focus();
      if (element.isContentEditable) {
        getSelection()?.selectAllChildren(element);
        return true;
      }
      if (!(element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) || /^(checkbox|radio|file|submit|button)$/.test(element.type)) {
        throw new Error(`that <${element.localName}> takes no text`);
      }
      if (text !== "" && /^(text|textarea|search|url|tel|email|password|number)$/.test(element.type)) {
        element.select();
        return true;
      }
      element.value = text;
      if (element.value === "" && text !== "") throw new Error(`an input of type ${element.type} does not take that value`);
      for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, { bubbles: true }));
      return false;
    },

    select() {
      const [element] = elements(); // often hidden behind a prettier one
      if (!element) return null;
      if (!(element instanceof HTMLSelectElement)) throw new Error(`that is a <${element.localName}>, not a <select>`);
      const options = [...element.options];
      const option = options.find((o) => o.value === text) ?? options.find((o) => o.label === text);
      if (!option) return null;
      option.selected = true;
      for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, { bubbles: true }));
      return true;
    },

    // Goes a screen at a time, so that all on the way comes into view.
    async scroll() {
      const [element] = elements();
      if (!element) return null;
      const whole = element === document.documentElement || (element === document.body && !/auto|scroll/.test(getComputedStyle(element).overflowY));
      const root = document.scrollingElement ?? document.documentElement;
      /** @type {Element & {lastHeight?: number}} */
      const box = whole || element.scrollHeight <= element.clientHeight ? root : element;
      const screen = Math.max(1, Math.min(box.clientHeight, innerHeight));
      // New content may push what loads it out of view, above a footer.
      box.scrollTo({ top: Math.min(box.scrollTop, (box.lastHeight ?? 0) - 4 * screen), behavior: "instant" });
      box.lastHeight = box.scrollHeight;
      for (let left = Math.ceil((box.scrollHeight - box.scrollTop) / screen); left > 0; left--) {
        box.scrollBy({ top: screen, behavior: "instant" });
        await frame();
      }
      // What is too short to move causes no event by itself.
      (box === root ? document : box).dispatchEvent(new Event("scroll", { bubbles: box === root }));
      return true;
    },

    snapshot() {
      const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "";
      const html = doctype + (document.documentElement?.outerHTML ?? "");
      return html.length > Number(text) ? { tooLarge: true } : { url: location.href, html };
    },
  };

  if (document.readyState === "loading" && !timing?.domContentLoadedEventEnd) return null;
  return operations[operation]();
}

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
  /**
   * @param {Document | Element | ShadowRoot} node
   * @param {ShadowRoot[]} roots
   * @returns {ShadowRoot[]} the open shadow roots at or below node
   */
  function shadowRoots(node, roots = []) {
    for (const element of [node, ...node.querySelectorAll("*")]) {
      if (element instanceof Element && element.shadowRoot) {
        roots.push(element.shadowRoot);
        shadowRoots(element.shadowRoot, roots);
      }
    }
    return roots;
  }

  /** @type {Map<string, Element[]>} */
  const known = new Map();

  /**
   * Finds css in the document and in its shadow roots. A space in it may also lead from an
   * element into a shadow root, as it does for the callback.
   * @param {string} css
   * @returns {Element[]}
   */
  function deep(css) {
    const roots = shadowRoots(document);
    const found = new Set([document, ...roots].flatMap((root) => [...root.querySelectorAll(css)]));
    // Blanking what is quoted or bracketed leaves the spaces and commas that separate.
    let outline = css.replace(/\\.|"[^"]*"|'[^']*'/g, (part) => "_".repeat(part.length));
    for (let before = ""; before !== outline; ) {
      before = outline;
      outline = outline.replace(/\([^()]*\)|\[[^[\]]*\]/g, (part) => "_".repeat(part.length));
    }
    for (const gap of roots.length > 0 && !outline.includes(",") ? outline.matchAll(/(?<=[^\s>+~])\s+(?=[^\s>+~])/g) : []) {
      const [outer, inner] = [css.slice(0, gap.index), css.slice(gap.index)];
      if (!known.has(outer)) known.set(outer, deep(outer));
      for (const root of known.get(outer)?.flatMap((element) => shadowRoots(element)) ?? []) {
        root.querySelectorAll(inner).forEach((element) => found.add(element));
      }
    }
    return [...found];
  }

  /** @returns {Node[]} */
  function matches() {
    if (!/^[/(]/.test(selector)) return deep(selector);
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
    extent: () => `${deep("*").length} ${document.documentElement?.scrollHeight}`,

    // Returns where to click, or clicks by itself what something else covers.
    aim() {
      const element = usable();
      if (!element) return null;
      element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
      const box = element.getClientRects()[0] ?? element.getBoundingClientRect();
      const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
      const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
      // An inner frame does not know where it is on the screen.
      if (window === top && element.contains(root.elementFromPoint(x, y))) return { x, y, reachable: true };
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
      const [root, roots] = [document.documentElement, shadowRoots(document)];
      const frameset = document.body?.localName === "frameset";
      let html = "";
      if (window !== top) {
        // Its links will stand in the main document, which has another base.
        for (const [css, name] of [["a[href], area[href]", "href"], ["img[src]", "src"], ["form[action]", "action"]]) {
          for (const element of deep(css)) {
            const [link, base] = [element.getAttribute(name) ?? "", document.baseURI];
            if (!URL.canParse(link) && URL.canParse(link, base)) element.setAttribute(name, new URL(link, base).href);
          }
        }
        html = (!frameset && document.body?.getHTML({ shadowRoots: roots })) || "";
      } else if (roots.length > 0) {
        const empty = /** @type {Element} */ (root.cloneNode()).outerHTML;
        html = doctype + empty.slice(0, empty.lastIndexOf("</")) + root.getHTML({ shadowRoots: roots }) + `</${root.localName}>`;
      } else {
        html = doctype + (root?.outerHTML ?? "");
      }
      return html.length > Number(text) ? { tooLarge: true } : { url: location.href, name: window.name, frameset, html };
    },
  };

  if (document.readyState === "loading" && !timing?.domContentLoadedEventEnd) return null;
  return operations[operation]();
}

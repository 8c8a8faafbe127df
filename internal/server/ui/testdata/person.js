// The eyes of the tests' person. It is run in the UI's page before the UI is.

window.faults = [];
addEventListener("error", (event) => faults.push(event.message));
addEventListener("unhandledrejection", (event) => event.reason?.name === "AbortError" || faults.push(String(event.reason?.stack)));
addEventListener("securitypolicyviolation", (event) => faults.push(event.violatedDirective));

// Returns the first element in sight that has the text. A selector that begins with "preview " is for the editor's frame.
window.seek = (css, text) => {
  const root = css.startsWith("preview ") ? document.querySelector("iframe.ready")?.contentDocument : (document.querySelector("dialog[open]") ?? document);
  const found = [...(root?.querySelectorAll(css.replace(/^preview /, "")) ?? [])].find((one) => one.checkVisibility() && one.textContent.includes(text));
  found?.scrollIntoView({ block: "nearest" });
  return found;
};

// Returns where to click on an element. A live page may move it meanwhile, so a click that
// lands elsewhere is stopped, and `hit` says whether to try again.
window.aim = (css, text) => {
  const target = seek(css, text);
  if (!target || target.ariaBusy) return [];
  const view = target.ownerDocument.defaultView;
  window.aiming?.abort();
  [window.aiming, window.hit] = [new AbortController(), false];
  view.addEventListener("click", (event) => {
    if ((window.hit = target.contains(event.target))) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }, { capture: true, once: true, signal: aiming.signal });
  const [box, frame] = [target.getBoundingClientRect(), view.frameElement?.getBoundingClientRect() ?? { x: 0, y: 0, width: innerWidth }];
  const scale = frame.width / view.innerWidth;
  return [frame.x + (box.x + box.width / 2) * scale, frame.y + (box.y + box.height / 2) * scale];
};

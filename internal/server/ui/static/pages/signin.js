import { go, setTitle } from "../lib/address.js";
import { api, call, messageOf } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { busy, field, notice } from "../parts/basics.js";

export function signInPage() {
  setTitle("Sign in");
  const token = h("input", { name: "token", type: "password", required: true, autofocus: true, autocomplete: "current-password" });
  const submit = h("button", "primary", "Sign in");
  const problem = h("div");

  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    busy(submit, () => call("POST", api`/session`, { token: token.value }).then(() => go())).catch((error) => {
      fill(problem, notice("bad", messageOf(error)));
      token.select();
    });
  }
  return h("form", { class: "card stack signin", onsubmit }, h("h1", "", "Sign in"),
    field("Token", token, "The one that the server was started with."), problem, submit);
}

package browser_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skitter/skitter"
)

func TestShadowRootsAreReadAndActedOn(t *testing.T) {
	s := newSite(t, map[string]string{"/page": `<x-shop><i>light</i></x-shop><script>
		const outer = document.querySelector("x-shop").attachShadow({mode: "open"});
		outer.innerHTML = "<slot></slot><x-form></x-form>";
		const inner = outer.lastChild.attachShadow({mode: "open"});
		inner.innerHTML = "<input><button>Go</button>";
		inner.lastChild.onclick = (e) => inner.appendChild(document.createElement("b")).append(inner.firstChild.value + " " + e.isTrusted)</script>`})
	page := visit(t, s.URL+"/page", skitter.Render{Actions: []skitter.Action{{Fill: "input", With: "lamp"}, {Click: "body x-shop button"}, {WaitFor: "b"}}})
	equal(t, "shadow", texts(page, "x-shop x-form b"), "lamp true")
	equal(t, "light", texts(page, "x-shop > i"), "light")
}

func TestFramesAreReadAndActedOn(t *testing.T) {
	inner := newSite(t, map[string]string{"/in/form": add + `<h1>Inner</h1><a href=next>n</a><input>
		<button onclick="add(document.querySelector('input').value)">Go</button>`})
	s := newSite(t, map[string]string{
		"/page": fmt.Sprintf(`<p><iframe name=near srcdoc="<div>Near</div>"></iframe><iframe src="%s/in/form"></iframe></p><h1>Outer</h1>`, inner.elsewhere()),
		"/old":  `<frameset><frame src=/part></frameset>`, "/part": `<h2>Part</h2>`,
	})
	page := visit(t, s.URL+"/page", skitter.Render{Actions: []skitter.Action{{Fill: "input", With: "lamp"}, {Click: "button"}, {WaitFor: "li"}}})
	equal(t, "headings", texts(page, "h1"), "Outer,Inner")
	equal(t, "typed", texts(page, "[data-frame$='/form'] li"), "lamp")
	equal(t, "by name", texts(page, "[data-name=near] div"), "Near")
	equal(t, "links", strings.Join(page.Links(page.CSS("a")), ","), inner.elsewhere()+"/in/next")
	equal(t, "frameset", texts(visit(t, s.URL+"/old", skitter.Render{WaitFor: "h2"}), "h2"), "Part")
}

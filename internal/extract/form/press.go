package form

import (
	"net/url"
	"regexp"

	"github.com/skitter/skitter/selector"
)

// postBack matches the two calls by which an ASP.NET control submits its page's form.
var postBack = regexp.MustCompile(`(?:__doPostBack|WebForm_PostBackOptions)\(\s*\\?['"]([^'"\\]*)\\?['"]\s*,\s*\\?['"]([^'"\\]*)`)

// Press returns what a click on element submits. It reports false if the element is
// disabled, or is neither a form, a submit button nor an ASP.NET postback link.
func Press(root, element selector.Selection) (Input, bool) {
	if _, disabled := element.Attr("disabled"); disabled {
		return Input{}, false
	}
	if name := element.Name(); name == "form" || (name == "input" || name == "button") && newControl(element).submits() {
		in := Input{Form: element, Button: element}
		return in, len(pointedTo(formsOf(root), element)) > 0
	}
	href, _ := element.Attr("href")
	if unescaped, err := url.PathUnescape(href); err == nil {
		href = unescaped
	}
	onclick, _ := element.Attr("onclick")
	call := postBack.FindStringSubmatch(onclick + " " + href)
	if call == nil {
		return Input{}, false
	}
	in := Input{Form: element.XPath("ancestor::form"), DontClick: true, Extra: url.Values{"__EVENTTARGET": {call[1]}, "__EVENTARGUMENT": {call[2]}}}
	if in.Form.Len() == 0 {
		in.Form = root.CSS("input[name=__EVENTTARGET], input[name=__VIEWSTATE]")
	}
	return in, true
}

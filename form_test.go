package skitter_test

import (
	"bytes"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/skitter/skitter"
)

func respond(contentType, body string) *skitter.Response {
	return &skitter.Response{
		URL: "https://shop.test/a/page?old=1", Status: http.StatusOK,
		Header: http.Header{"Content-Type": {contentType}}, Body: []byte(body),
	}
}

func TestFormRequest(t *testing.T) {
	const (
		here = "GET https://shop.test/a/page?"
		two  = `<form action=/s><input name=q></form><div id=box><form action=/in><p><input name=user><input name=pw type=password></form></div>`
	)
	type form = skitter.Form
	for _, c := range []struct {
		name, html string
		form       form
		want       string
	}{
		{"defaults", `<form><input name=a value="x y*~"><input name=b><input value=z><input type=reset name=r><button type=button name=n></button></form>`, form{}, here + "a=x+y*%7E&b="},
		{"post", `<form method=PoSt action="go?k=1#f"><input type=hidden name=t value="1&#10;2"></form>`, form{}, "POST https://shop.test/a/go?k=1 t=1%0D%0A2"},
		{"no action ignores base", `<base href=/other/><form method=post></form>`, form{}, "POST https://shop.test/a/page?old=1"},
		{"action follows base", `<base href=/other/><form action=x></form>`, form{}, "GET https://shop.test/other/x?"},
		{"boxes", `<form><input type=checkbox name=a checked><input type=checkbox name=b><input type=radio name=r value=1 checked><input type=radio name=r value=2 checked></form>`, form{}, here + "a=on&r=2"},
		{"disabled", `<form><input name=a disabled><fieldset disabled><legend><input name=b></legend><input name=c></fieldset></form>`, form{}, here + "b="},
		{"selects", `<form><select name=a><option disabled>0<option> x  y </select><select name=b multiple><option selected>1<option>2<option selected>3</select><select name=c size=3><option>1</select><select name=d><option selected disabled>pick<option>1</select><select name=e><option selected>1<option selected>2</select></form>`, form{}, here + "a=x+y&b=1&b=3&e=2"},
		{"textarea", "<form><textarea name=t>\n a\n<b></textarea></form>", form{}, here + "t=+a%0D%0A%3Cb%3E"},
		{"form attribute", `<input name=a form=f><form id=f><input name=b form=g><input name=c></form><input name=d>`, form{}, here + "a=&c="},
		{"form between rows", `<table><form action=/t><tr><td><input name=a></td></tr></form></table><input name=b>`, form{}, "GET https://shop.test/t?a="},
		{"misnested", `<div><form action=/m><input name=a></div><div><input name=b></form><input name=c></div>`, form{}, "GET https://shop.test/m?a=&b="},
		{"misnested and moved", `<table><tr><td><form></td></tr><input name=a></table><select name=b><option>1</select></form><form><input name=c></form>`, form{}, here + "a=&b=1"},
		{"closed within its table", `<table><form action=/t><tr><td><input name=a></form><input name=b></table>`, form{}, "GET https://shop.test/t?a="},
		{"the selected form that has the fields", two, form{CSS: "form", Values: url.Values{"user": {"u"}}}, "GET https://shop.test/in?user=u&pw="},
		{"inert", `<template><form action=/no></form></template><form><template><input name=a></template><datalist><input name=b></datalist><input name=c></form>`, form{}, here + "c="},
		{"first enabled button", `<form><button name=a disabled></button><input name=x><button name=b value=1></button><button name=c></button></form>`, form{}, here + "x=&b=1"},
		{"no button", `<form><button name=b value=1></button></form>`, form{DontClick: true}, here},
		{"button overrides", `<form action=/a><button name=a></button><button id=b formaction=/b formmethod=post formenctype=text/plain name=b value="1 2"></button></form>`, form{Click: "#b"}, "POST https://shop.test/b b=1 2"},
		{"button by value", `<form><button name=do value=a></button><button name=do value=b formaction=/b></button></form>`, form{Values: url.Values{"do": {"b"}}}, "GET https://shop.test/b?do=b"},
		{"image", `<form><input type=image name=map></form>`, form{}, here + "map.x=0&map.y=0"},
		{"values keep their place", `<form><input name=a value=1><input name=b disabled><input name=c><input name=a></form>`, form{Values: url.Values{"a": {"x", "y"}, "b": {"z"}, "c": nil}, Extra: url.Values{"js": {"1"}}}, here + "a=x&a=y&b=z&js=1"},
		{"page charset", `<meta charset=gbk><form><input name=q><input type=hidden name=_charset_></form>`, form{Values: url.Values{"q": {"中😀"}}}, here + "q=%D6%D0%26%23128512%3B&_charset_=GBK"},
		{"accept-charset", `<form accept-charset="nope latin1"><input name=q value=é></form>`, form{}, here + "q=%E9"},
		{"chosen by names", two, form{Values: url.Values{"user": {"u"}}}, "GET https://shop.test/in?user=u&pw="},
		{"chosen by a control", two, form{CSS: "[type=password]"}, "GET https://shop.test/in?user=&pw="},
		{"chosen from inside", two, form{XPath: "//p"}, "GET https://shop.test/in?user=&pw="},
		{"chosen from outside", two, form{CSS: "#box"}, "GET https://shop.test/in?user=&pw="},
		{"first by default", two, form{}, "GET https://shop.test/s?q="},

		{"no form", `<p>`, form{}, "error: the page has no <form>"},
		{"no match", two, form{CSS: "#login"}, `error: nothing matches "#login"`},
		{"misspelt field", two, form{Values: url.Values{"usr": {"u"}, "pw": {"p"}}}, `error: no field "usr"; did you mean "user"?`},
		{"no such button", two, form{Click: "#go"}, `error: submit buttons matches "#go"`},
		{"script action", `<form action="javascript:go()"></form>`, form{}, "error: a javascript: URL"},
		{"files need multipart", `<form><input type=file name=f></form>`, form{Files: []skitter.FormFile{{Field: "f"}}}, "error: cannot carry files"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r, err := respond("text/html", c.html).FormRequest(c.form, nil)
			if message, fails := strings.CutPrefix(c.want, "error: "); fails || err != nil {
				if !fails || err == nil || !strings.Contains(err.Error(), message) {
					t.Fatalf("error is %v, want %s", err, c.want)
				}
				return
			}
			if got := strings.TrimSpace(r.Method + " " + r.URL + " " + string(r.Body)); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestFormUploadsFiles(t *testing.T) {
	page := respond("text/html", `<form method=post enctype=multipart/form-data><input name=a value=1><input type=file name=f><input type=file name=g></form>`)
	form := skitter.Form{Files: []skitter.FormFile{{Field: "f", Name: `a"b.png`, Content: []byte("\x00\n")}}}
	r, err := page.FormRequest(form, nil)
	if err != nil {
		t.Fatal(err)
	}
	_, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	var got []string
	parts := multipart.NewReader(bytes.NewReader(r.Body), params["boundary"])
	for part, err := parts.NextPart(); err == nil; part, err = parts.NextPart() {
		content, _ := io.ReadAll(part)
		got = append(got, part.FormName(), part.FileName(), part.Header.Get("Content-Type"), string(content))
	}
	if got, want := strings.Join(got, "|"), "a|||1|f|a%22b.png|image/png|\x00\n|g||application/octet-stream|"; got != want {
		t.Errorf("parts are %q, want %q", got, want)
	}
	if again, _ := page.FormRequest(form, nil); again.Fingerprint() != r.Fingerprint() {
		t.Error("the same submission has two fingerprints")
	}
	if r.Header.Get("Origin") != "https://shop.test" || r.Referer != page.URL {
		t.Errorf("origin %q, referer %q", r.Header.Get("Origin"), r.Referer)
	}
}

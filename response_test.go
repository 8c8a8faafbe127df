package skitter_test

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/skitter/skitter"
)

func TestFormat(t *testing.T) {
	for contentType, want := range map[string]string{
		"": "html", "application/xhtml+xml": "html", "Application/RSS+XML; x=1": "xml", "application/ld+json": "json", "text/csv": "csv",
	} {
		if got := respond(contentType, "").Format(); got != want {
			t.Errorf("%q: got %s", contentType, got)
		}
	}
}

func TestAPageIsReadInItsCharset(t *testing.T) {
	r := respond("text/html", "<meta charset=gbk><p>\xb2\xe8")
	link, _ := r.Resolve("https://a.test/茶?q=茶")
	if r.CSS("p").Text() != "茶" || r.Charset() != "gbk" || link != "https://a.test/%E8%8C%B6?q=%B2%E8" {
		t.Errorf("read as %s: %q, %s", r.Charset(), r.Text(), link)
	}
	r = respond("text/html; charset=utf-8", "caf\xe9")
	r.Request = &skitter.Request{Options: skitter.Options{Encoding: "latin1"}}
	if r.Text() != "café" {
		t.Errorf("the request's encoding gives %q", r.Text())
	}
}

func TestAReplacedBodyIsReadAfresh(t *testing.T) {
	r := respond("text/html", "<p>old")
	kept := r.CSS("p")
	r.Body = []byte("<p>new")
	if kept.Text() != "old" || r.CSS("p").Text() != "new" {
		t.Errorf("kept %q, then read %q", kept.Text(), r.CSS("p").Text())
	}
}

func TestRecordKeepsOrderAndDigits(t *testing.T) {
	var r skitter.Record
	if got := asJSON(t, r); got != "{}" {
		t.Errorf("an empty record is %s", got)
	}
	if err := json.Unmarshal([]byte(`{"z": 1.10, "gone": true, "b": {"y": 1, "x": [2]}, "a": null}`), &r); err != nil {
		t.Fatal(err)
	}
	r.Delete("gone")
	r.Set("a", "<")
	r.Set(`"`, nil)
	if got := asJSON(t, r); got != `{"z":1.10,"b":{"y":1,"x":[2]},"a":"<","\"":null}` {
		t.Errorf("got %s", got)
	}
	if _, has := r.Get("gone"); has {
		t.Error("a deleted field is still there")
	}
	r.Set("price", math.Inf(1))
	_, err := r.MarshalJSON()
	wantError(t, err, "field price")
	wantError(t, r.UnmarshalJSON([]byte("[]")), "a JSON object")
}

package charset

import (
	"strings"
	"testing"
)

func TestDeclared(t *testing.T) {
	padding := "<script>" + strings.Repeat(" ", 5000) + "</script>"
	for _, c := range [][3]string{
		{"text/html", "caf\xe9", ""},
		{"text/html; charset=gbk", "\uFEFF<meta charset=big5>", "utf-8"},
		{"text/html; charset=gbk", "\xFF\xFEa\x00", "utf-16le"},
		{`text/html;; x; CHARSET = "GB2312"`, "<meta charset=big5>", "gbk"},
		{"text/html; charset=nonsense", "<META CHARSET=Latin1>", "windows-1252"},
		{"text/html", `<meta content="text/html; charset=sjis" http-equiv=Content-Type>`, "shift_jis"},
		{"text/html", `<meta name=about content="charset=big5">`, ""},
		{"text/html", "<!-- <meta charset=big5> --><script>'<meta charset=big5>'</script>", ""},
		{"text/html", padding + "<meta charset=euc-kr>", "euc-kr"},
		{"text/html", "<body><meta charset=euc-kr>", "euc-kr"},
		{"text/html", "<body>" + padding + "<meta charset=euc-kr>", ""},
		{"text/html", "<meta charset=utf-16>", "utf-8"},
		{"", "\n<meta charset=koi8-r>", "koi8-r"},
		{"text/xml", "<?xml version='1.0' encoding='ISO-8859-2'?>", "iso-8859-2"},
		{"text/xml", "<a><meta charset='big5'/></a>", ""},
		{"application/json", `{"a": "<meta charset=big5>"}`, ""},
	} {
		if enc, name := Declared([]byte(c[1]), c[0]); name != c[2] || (enc == nil) != (name == "utf-8" || name == "") {
			t.Errorf("%q, %.60q: got %s, want %s", c[0], c[1], name, c[2])
		}
	}
}

func TestDecode(t *testing.T) {
	for _, c := range []struct {
		label, body, want string
		valid             bool
	}{
		{"UTF8", "\uFEFF茶\uFFFD", "茶\uFFFD", true},
		{"utf-8", "caf\xe9!", "caf\uFFFD!", false},
		{"ascii", "\x80", "€", true},
		{"gb2312", "\xb2\xe8\x94\x39\xfc\x36", "茶😀", true},
		{"gbk", "a\xb2", "a\uFFFD", false},
		{"utf-16le", "\xFF\xFEa\x00", "a", true},
	} {
		enc, _, err := Lookup(c.label)
		if got, valid := Decode([]byte(c.body), enc); err != nil || got != c.want || valid != c.valid {
			t.Errorf("%q in %s: got %q, %v, %v", c.body, c.label, got, valid, err)
		}
	}
	if _, _, err := Lookup("ansi"); err == nil || !strings.Contains(err.Error(), "windows-1252") {
		t.Errorf("an unknown name gives %v", err)
	}
}

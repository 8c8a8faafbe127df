package weburl

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
)

const testBase = "https://shop.test/a/b?q=1#f"

var links = map[string]string{
	"":                       "https://shop.test/a/b?q=1",
	" ../c d\n/./é?x=é y#z ": "https://shop.test/c%20d/%C3%A9?x=%C3%A9%20y#z",
	"?p=2":                   "https://shop.test/a/b?p=2",
	"/%2e%2E/x":              "https://shop.test/x",
	`\\Other.TEST:443\x`:     "https://other.test/x",
	"http://bücher.test":     "http://xn--bcher-kva.test/",
	"http://0x7f.1/":         "http://127.0.0.1/",
	"/caf\xe9":               "https://shop.test/caf%E9",
	"MAILTO:a@b.test":        "mailto:a@b.test",
	"http://a b/":            "",
	"http://a.test:99999/":   "",
}

func TestResolve(t *testing.T) {
	for href, want := range links {
		if got, err := NewBase(testBase, nil).Resolve(href); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v; want %q", href, got, err, want)
		}
	}
	if got, _ := NewBase(testBase, charmap.Windows1252).Resolve("/é?é茶#é"); got != "https://shop.test/%C3%A9?%E9%26%2333590%3B#%C3%A9" {
		t.Errorf("on a Latin page: %s", got)
	}
	for _, long := range []string{"http://a.test/" + strings.Repeat("é", MaxLength/4), "http://" + strings.Repeat("é", maxAuthority)} {
		if _, err := Parse(long); !errors.Is(err, ErrTooLong) || len(err.Error()) > 500 {
			t.Errorf("a long URL gives %.600v", err)
		}
	}
}

func TestParts(t *testing.T) {
	const url = "https://me:p%40ss@[::1]:8443/a@b?c#d"
	user, password, _ := Credentials(url)
	got := fmt.Sprintln(Scheme(url), Host(url), Origin(url), Target(url), Fragment(url), user, password, WithoutCredentials(url))
	if want := "https [::1] https://[::1]:8443 /a@b?c d me p@ss https://[::1]:8443/a@b?c#d\n"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestSecretsAreHidden(t *testing.T) {
	for url, want := range map[string]string{
		"https://me:pw@a.test/?API_KEY=1&page_token=2#access_token=3": "https://xxxxx@a.test/?API_KEY=xxxxx&page_token=2#access_token=xxxxx",
		"https://a.test/@me?password=":                                "https://a.test/@me?password=",
	} {
		if got := Redacted(url); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if _, err := Parse("http://me:hunter2@a b/?token=hunter2"); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("the error is %v", err)
	}
}

func TestDomains(t *testing.T) {
	for entry, want := range map[string]string{
		"*.Shop.TEST.": "shop.test", "https://shop.test:81/x": "shop.test", "bücher.test": "xn--bcher-kva.test", "::1": "[::1]",
		"a.test,b.test": "", "shop.*": "", "": "",
	} {
		if got, err := NormalizeDomain(entry); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v", entry, got, err)
		}
	}
	for host, want := range map[string]bool{"shop.test": true, "m.shop.test.": true, "myshop.test": false, "shop.test.other.test": false} {
		if InDomain(host, "shop.test") != want {
			t.Errorf("%s: want %v", host, want)
		}
	}
}

func TestCanonical(t *testing.T) {
	for raw, want := range map[string]string{
		"HTTP://A.test:80/%7eb/%2f?b=2&a=%20&a#f": "http://a.test/~b/%2F?a=+&a=&b=2",
		"http://a.test/?":                         "http://a.test/",
		"http://a.test/?a=1%262":                  "http://a.test/?a=1%262",
	} {
		if got := canonical(t, raw); got != want {
			t.Errorf("%s: got %s", raw, got)
		}
	}
}

// The fast path agrees with the full parser, and a web URL is stable once resolved.
func FuzzResolve(f *testing.F) {
	for href := range links {
		f.Add(href)
	}
	base := NewBase(testBase, nil)
	f.Fuzz(func(t *testing.T, href string) {
		url, err := base.Resolve(href)
		if err != nil {
			return
		}
		if full, err := base.resolveFully(trim(href)); full != url {
			t.Fatalf("%q gives %q, but in full %q, %v", href, url, full, err)
		}
		_, _, _, _ = Redacted(url), Origin(url), Target(url), AppendCanonical(nil, url)
		if scheme := Scheme(url); scheme != "http" && scheme != "https" {
			return
		}
		if again, err := Parse(url); again != url || Host(url) == "" || strings.ContainsAny(url, " \r\n\t\x00") {
			t.Errorf("%q gives %q, and that %q, %v", href, url, again, err)
		}
	})
}

package proxylist

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestRestsDoubleAndEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := New(time.Minute, 3*time.Minute)
		for _, entry := range []string{"bad.test:1", "good.test:1"} {
			if err := l.Add(entry); err != nil {
				t.Fatal(err)
			}
		}
		bad, good := l.proxies[0], l.proxies[1]
		for _, want := range []time.Duration{time.Minute, 2 * time.Minute, 3 * time.Minute} {
			if l.Pick("site", "", false) != bad {
				t.Fatal("a rested proxy did not get its turn")
			}
			if rest, again := l.Failed(bad), l.Failed(bad); rest != want || again != 0 {
				t.Fatalf("rests of %v and %v, want %v and none", rest, again, want)
			}
			time.Sleep(want - time.Second)
			if first, second := l.Pick("site", "", false), l.Pick("site", "", false); first != good || second != good {
				t.Fatal("a resting proxy was used")
			}
			time.Sleep(time.Second)
		}
		l.Failed(bad)
		l.Failed(good)
		if l.AnyReady("site") || l.Pick("site", "", true) != good {
			t.Error("with all resting, the one that has failed least should serve")
		}
		l.Worked(bad, "site")
		if l.Failed(bad) != time.Minute {
			t.Error("a success did not clear the failures")
		}
	})
}

func TestOnlyAnotherProxysSuccessShowsAProxyAtFault(t *testing.T) {
	l := New(time.Minute, time.Hour)
	a, b := &Proxy{Name: "a"}, &Proxy{Name: "b"}
	l.proxies = []*Proxy{a, b}
	for _, session := range []string{"", "ann"} {
		first := l.Pick("down", session, false)
		l.Unreached(first, "down")
		second := l.Pick("down", session, true)
		l.Unreached(second, "down")
		if first == second || l.AnyReady("down") || !l.AnyReady("up") {
			t.Errorf("session %q: a dead site was tried by %s and %s", session, first.Name, second.Name)
		}
		if atFault := slices.Concat(l.Worked(a, "up"), l.Worked(a, "down")); len(atFault) > 0 {
			t.Errorf("session %q: %s is blamed for a site's outage", session, atFault[0].Name)
		}
	}
	l.Unreached(a, "up")
	if atFault := l.Worked(b, "up"); !slices.Equal(atFault, []*Proxy{a}) {
		t.Errorf("at fault: %v", atFault)
	}
}

func TestLinesAsPeopleWriteThem(t *testing.T) {
	for line, want := range map[string]string{
		"p.test:80 # office":                 "p.test:80",
		"p.test:80:ann:se#same\t# office":    "ann:se%23same@p.test:80",
		"p.test:80:ann:sesame // office":     "ann:sesame@p.test:80",
		"p.test:80:ann@corp.test:sesame":     "ann%40corp.test:sesame@p.test:80",
		"socks5://ann:se:same:p.test:80":     "socks5://ann:se%3Asame@p.test:80",
		"ann:1234:p.test:80":                 "ann:1234@p.test:80",
		"p.test:80:ann:1234":                 "ann:1234@p.test:80",
		"ann.lee:1234:192.0.2.1:80":          "ann.lee:1234@192.0.2.1:80",
		"p.test:80@ann:1234":                 "ann:1234@p.test:80",
		"ann:1234@p.test:80":                 "ann:1234@p.test:80",
		"http://ann.lee:1234@p.test:80":      "http://ann.lee:1234@p.test:80",
		"ann:1234@squid:80":                  "ann:1234@squid:80",
		"[2001:db8::1]:80:ann:sesame":        "ann:sesame@[2001:db8::1]:80",
		"\xff\xfep\x00:\x008\x000\x00\n\x00": "p:80",
		"ann.lee:1234:p.test:80":             "error: either end",
		"p.test:80:ann:sesame office":        "error: holds a space",
		"p.test:80:ann:s\xe9same":            "error: not UTF-8",
	} {
		path, l := filepath.Join(t.TempDir(), "proxies.txt"), New(0, 0)
		if err := os.WriteFile(path, []byte(line), 0o600); err != nil {
			t.Fatal(err)
		}
		err := l.AddFile(path)
		if cause, refused := strings.CutPrefix(want, "error: "); refused {
			if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "sesame") {
				t.Errorf("%q: got %v, want %s", line, err, want)
			}
		} else if err != nil || l.proxies[0].URL != want {
			t.Errorf("%q: got %v, %v; want %s", line, l.proxies, err, want)
		}
	}
}

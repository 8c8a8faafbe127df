package robots

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skitter/skitter/internal/test/testenv"
	"github.com/skitter/skitter/internal/web/weburl"
)

func allows(t *testing.T, file, agent, raw string) bool {
	t.Helper()
	url, err := weburl.Parse(raw)
	if err != nil {
		t.Fatal(err)
	}
	return Parse([]byte(file)).For(agent).Allows(url)
}

func TestConformanceRobots(t *testing.T) {
	type question struct {
		Robots, Agent, URL string
		Allowed            bool
	}
	for _, c := range testenv.ReadCases[question](t, "robots.jsonl") {
		if got := allows(t, c.Robots, c.Agent, c.URL); got != c.Allowed {
			t.Errorf("%q allows %s to fetch %s = %v", c.Robots, c.Agent, c.URL, got)
		}
	}
}

func TestSpellingsOfOnePathMatch(t *testing.T) {
	for _, c := range []struct {
		rule, target string
		matches      bool
	}{
		{"/two words", "/two words", true},
		{"/%e3%83%84", "/ツ", true},
		{"/caf\xE9", "/caf%e9", true},
		{"/~ann", "/%7Eann", true},
		{"/q?n=o'brien", "/q?n=o'brien", true},
		{"/100%", "/100%", true},
		{"/a$b", "/a$b", true},
		{"/cost%24", "/cost$", true},
		{"/a%2Ab", "/axb", false},
		{"/go?to=https%3A%2F%2Fx", "/go?to=https://x", true},
		{"/go?to=https://x", "/go?to=https%3a%2f%2fx", true},
		{"/*/print", "/go?to=%2Fprint", false},
		{"/go?a=1&b", "/go?a=1%26b", false},
		{"/*?", "/list?", true},
		{"private", "/private", false},
	} {
		if allows(t, "User-agent: *\nDisallow: "+c.rule, "skitter", "http://a.test"+c.target) == c.matches {
			t.Errorf("%q matches %q = %v", c.rule, c.target, !c.matches)
		}
	}
}

func TestAgentPicksItsGroup(t *testing.T) {
	file := Parse([]byte(`
User-agent: *
Crawl-delay: 1
User-agent: Mozilla
Crawl-delay: 2
User-agent: skitter
User-agent: MJ12bot
Crawl-delay: 3
User-agent: acme
Disallow: /a
Crawl-delay: 4
User-agent: quick
Disallow: /b
`))
	for agent, want := range map[string]time.Duration{
		"": 1, "other": 1, "MJ13bot": 1, "skitter-images/1": 1, "other/1 (+https://skitter/)": 1,
		"Mozilla/5.0 (X11; Linux) Gecko/2010 Firefox/140.0": 2,
		"Skitter": 3, "MJ12bot/v1.4": 3, "skitter/0.1 (+https://a.test)": 3,
		"Mozilla/5.0 (compatible; skitter; +https://a.test)": 3,
		"Mozilla/5.0 (X11) Chrome/140.0 skitter/0.1":         3,
		"acme/2 skitter/0.1":                                 4, "quick": 0,
	} {
		if got := file.For(agent).CrawlDelay(); got != want*time.Second {
			t.Errorf("%q waits %v, want %d s", agent, got, want)
		}
	}
	if file.For("skitter").Allows("http://a.test/a") {
		t.Error("Crawl-delay ended a group")
	}
}

func TestCrawlDelaySpellings(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"0.5": time.Second / 2, "0,5": time.Second / 2, "10 Seconds": 10 * time.Second, "2s # please": 2 * time.Second,
		"1e300": maxDelay, "-1": 0, "NaN": 0, "soon": 0, "": 0,
	} {
		if got := Parse([]byte("User-agent: *\nCrawl-delay: " + value)).For("a").CrawlDelay(); got != want {
			t.Errorf("Crawl-delay: %s = %v, want %v", value, got, want)
		}
	}
}

func TestSitemapsStandOutsideGroups(t *testing.T) {
	file := Parse([]byte("Sitemap: http://a.test/A.xml\nUser-agent: a\nSITEMAP:/b.xml # new\nSitemap:\nUser-agent: b\nDisallow: /"))
	if got, want := file.Sitemaps(), []string{"http://a.test/A.xml", "/b.xml"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if file.For("a").Allows("http://a.test/") {
		t.Error("Sitemap ended a group")
	}
}

func TestSizeLimitKeepsWholeLines(t *testing.T) {
	head, lastRead := "User-agent: *\n", "\nDisallow: /kept\nDisallow: /c"
	file := head + strings.Repeat("#", MaxSize-len(head)-len(lastRead)) + lastRead + "ut\nDisallow: /late\n"
	for path, want := range map[string]bool{"/kept": false, "/cut": true, "/late": true} {
		if got := allows(t, file, "a", "http://a.test"+path); got != want {
			t.Errorf("%s allowed = %v", path, got)
		}
	}
}

// A matcher that backtracks would never finish this.
func TestManyWildcards(t *testing.T) {
	file := "User-agent: *\nDisallow: /" + strings.Repeat("*a", 5000) + "*b$"
	if !allows(t, file, "a", "http://a.test/"+strings.Repeat("a", 20000)) {
		t.Error("the rule matched")
	}
}

func TestWildcardsAgreeWithRegexp(t *testing.T) {
	targets := words("ab", 5)
	for _, pattern := range words("ab*", 5) {
		for _, end := range []string{"", "$"} {
			rule := newRule("/"+pattern+end, false)
			oracle := regexp.MustCompile("^/" + strings.ReplaceAll(pattern, "*", ".*") + end)
			for _, target := range targets {
				if got := rule.matches("/" + target); got != oracle.MatchString("/"+target) {
					t.Fatalf("/%s%s matches /%s = %v", pattern, end, target, got)
				}
			}
		}
	}
}

// words returns every string over alphabet up to the given length.
func words(alphabet string, longest int) []string {
	all := []string{""}
	for i := 0; len(all[i]) < longest; i++ {
		for _, letter := range alphabet {
			all = append(all, all[i]+string(letter))
		}
	}
	return all
}

func FuzzParse(f *testing.F) {
	f.Add("User-agent: *\nDisallow: /a*b$\nAllow: /%7e\nCrawl-delay: 1.5\nSitemap: /s.xml", "skitter/1", "/a/b")
	f.Add("\ufeffuser-agent : bot # x\rdisallow:/é\r\n", "Bot", "/é?q")
	f.Fuzz(func(t *testing.T, file, agent, path string) {
		rules := Parse([]byte(file)).For(agent)
		if delay := rules.CrawlDelay(); delay < 0 || delay > 24*time.Hour {
			t.Errorf("a delay of %v", delay)
		}
		url, err := weburl.Parse("http://a.test/" + path)
		if err == nil && !rules.Allows(url) && !strings.Contains(strings.ToLower(file), "dis") {
			t.Errorf("%s is forbidden by no rule", url)
		}
	})
}

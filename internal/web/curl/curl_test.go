package curl

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

func describe(c Command) string {
	parts := []string{c.Method, c.URL}
	for _, name := range slices.Sorted(maps.Keys(c.Header)) {
		parts = append(parts, fmt.Sprint(name, c.Header[name]))
	}
	for _, cookie := range c.Cookies {
		parts = append(parts, "cookie "+cookie.Name+"="+cookie.Value)
	}
	return strings.TrimSpace(strings.Join(append(parts, c.Proxy+string(c.Body)), " "))
}

func TestParse(t *testing.T) {
	const (
		post = "POST http://a.test/ Content-Type[application/x-www-form-urlencoded] "
		api  = `POST https://a.test/q?x=1&y=%20 Content-Type[application/json] cookie s=1 cookie j={"a":2} {"q":"it's 茶"}`
	)
	for command, want := range map[string]string{
		"curl a.test":                            "GET http://a.test/",
		"\uFEFF$ /usr/bin/curl -sSL a.test | jq": "GET http://a.test/",
		"curl -I --max-time 5 -o x --url a.test": "HEAD http://a.test/",
		"curl -Xput a.test # note":               "PUT http://a.test/",
		`curl 'a.test/?f\[0\]=1'`:                "GET http://a.test/?f[0]=1",

		"curl a.test -d a=1 --data b=2":                       post + "a=1&b=2",
		"curl a.test --data-raw @me":                          post + "@me",
		"curl a.test --data-urlencode 'q=a b&c'":              post + "q=a+b%26c",
		`curl a.test --data-binary $'\x41\101\n\ud83d\ude00'`: post + "AA\n😀",
		`curl a.test -d "a=\"\$1\""`:                          post + `a="$1"`,
		"curl -G a.test/?a=1 -d b=2":                          "GET http://a.test/?a=1&b=2",
		"curl a.test --json {}":                               "POST http://a.test/ Accept[application/json] Content-Type[application/json] {}",

		"curl a.test -u me:pw -A bot -H 'User-Agent:' -H 'X-Empty;'":         "GET http://a.test/ Authorization[Basic bWU6cHc=] X-Empty[]",
		"curl a.test -H 'Host: a.test' -H 'Content-Length: 3' -H ':path: /'": "GET http://a.test/",
		"curl a.test -x p.test -U me:pw":                                     "GET http://a.test/ http://me:pw@p.test:1080",

		// One request, as browsers copy it for bash and for cmd.
		"curl 'https://a.test/q?x=1&y=%20' \\\r\n  -H 'content-type: application/json' \\\r\n  -b 's=1; j={\"a\":2}' \\\r\n  --data-raw $'{\"q\":\"it\\'s 茶\"}' --compressed":     api,
		`curl ^"https://a.test/q?x=1^&y=^%^20^" ^` + "\r\n" + ` -H ^"content-type: application/json^" -b ^"s=1; j=^{^\^"a^\^":2^}^" --data-raw ^"^{^\^"q^\^":^\^"it's ^茶^\^"^}^"`: api,
	} {
		if c, err := Parse(command); err != nil || describe(c) != want {
			t.Errorf("%s\ngot  %s, %v\nwant %s", command, describe(c), err, want)
		}
	}
}

func TestMultipart(t *testing.T) {
	c, err := Parse(`curl a.test -F a=1 -F 'f="x;y";type=text/csv;filename=f.csv'`)
	boundary := strings.TrimPrefix(c.Header.Get("Content-Type"), "multipart/form-data; boundary=")
	want := "--B\r\nContent-Disposition: form-data; name=\"a\"\r\n\r\n1\r\n" +
		"--B\r\nContent-Disposition: form-data; name=\"f\"; filename=\"f.csv\"\r\nContent-Type: text/csv\r\n\r\nx;y\r\n--B--\r\n"
	if got := strings.ReplaceAll(string(c.Body), boundary, "B"); err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestErrorsSayWhatToDoAndKeepSecrets(t *testing.T) {
	for command, want := range map[string]string{
		"wget a.test":                          `must start with "curl"`,
		"curl -s":                              "no URL",
		"curl a.test -H X: hunter2":            "quote each value",
		"curl a.test --ntlm":                   "--ntlm is not supported",
		"curl a.test -H":                       "needs a value",
		"curl a.test -H hunter2":               "Name: value",
		"curl a.test -d @hunter2":              "never read",
		"curl a.test -F f=@hunter2":            "never read",
		"curl a.test -u hunter2":               "user:password",
		"curl a.test \\\n -d \"$hunter2\"":     "line 2: shell variables",
		"curl a.test -d 'hunter2":              "never closed",
		"curl a.test/?a=1&b=hunter2":           "unquoted &",
		`curl a.test -H $'X: a\r\nY: hunter2'`: "line break",
		"curl a.test -F a=1 -d hunter2":        "one kind of body",
		"curl ftp://me:hunter2@a.test":         "only http",
	} {
		if _, err := Parse(command); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v, want %s", command, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`a.test -F 'f="x";type=a' -H $'X: \u00e9'`)
	f.Add(`^"a.test^" ^` + "\n" + `-d "^%"`)
	f.Fuzz(func(t *testing.T, arguments string) {
		if c, err := Parse("curl " + arguments); err == nil && !strings.HasPrefix(c.URL, "http") {
			t.Errorf("the URL is %q", c.URL)
		}
	})
}

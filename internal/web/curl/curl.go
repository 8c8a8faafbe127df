// Package curl reads the request in a curl command, as a browser's "Copy as
// cURL" or an API's manual gives it. It runs nothing and reads no file.
package curl

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/skitter/skitter/internal/web/weburl"
)

// maxLength is the longest command, in bytes.
const maxLength = 16 << 20

// A Command is the request that a curl command would send.
type Command struct {
	Method  string
	URL     string      // serialised
	Header  http.Header // never nil; without Cookie, and what the connection itself decides
	Body    []byte
	Cookies []*http.Cookie // names and values, byte for byte
	Proxy   string         // a URL, or empty
}

// Parse reads one command of up to 16 MiB, quoted for bash or for Windows cmd.
//
// Options that only tune curl's output or connection (-s, -L, -k, --compressed
// and the like) are ignored. An unknown option, a file to read and a shell
// variable are errors. Errors quote no header, cookie, password or body.
func Parse(command string) (Command, error) {
	c, err := parse(command)
	if err != nil {
		return Command{}, fmt.Errorf("curl command: %w", err)
	}
	return c, nil
}

func parse(command string) (Command, error) {
	if len(command) > maxLength {
		return Command{}, fmt.Errorf("it is over %d MiB; give so large a body to the request itself", maxLength>>20)
	}
	words, err := split(command)
	if err != nil {
		return Command{}, err
	}
	r := request{header: http.Header{}, implied: http.Header{}}
	if err := r.readOptions(words); err != nil {
		return Command{}, err
	}
	return r.command()
}

// A request gathers what the options say, since their order is free.
type request struct {
	method           string
	urls             []string
	header           http.Header // from -H; a nil value removes the header
	implied          http.Header // from other options, which -H overrides
	cookies          []*http.Cookie
	data             []byte
	hasData          bool
	form             []formField
	query            []string
	proxy, proxyUser string
	get, head        bool
	globOff          bool
}

func (r *request) command() (c Command, err error) {
	c.Method, c.Cookies = http.MethodGet, r.cookies
	switch {
	case r.form != nil && (r.hasData || r.get):
		return c, errors.New("-F cannot go with -d, --json or -G; keep one kind of body")
	case r.form != nil:
		c.Method = http.MethodPost
		if c.Body, err = r.multipart(); err != nil {
			return c, err
		}
	case r.hasData && r.get:
		r.query = append(r.query, string(r.data))
	case r.hasData:
		c.Method, c.Body = http.MethodPost, r.data
		r.implied.Set("Content-Type", cmp.Or(r.implied.Get("Content-Type"), "application/x-www-form-urlencoded"))
	}
	if r.head {
		c.Method = http.MethodHead
	}
	c.Method = cmp.Or(strings.ToUpper(r.method), c.Method)
	if !httpguts.ValidHeaderFieldName(c.Method) {
		return c, errors.New("-X needs a method such as POST")
	}
	if c.URL, err = r.url(); err != nil {
		return c, err
	}
	if c.Proxy, err = r.proxyURL(); err != nil {
		return c, err
	}
	c.Header, err = r.headers(c.URL)
	return c, err
}

// Browsers escape the brackets that curl would take for a range of URLs.
var globEscapes = strings.NewReplacer(`\[`, "[", `\]`, "]", `\{`, "{", `\}`, "}")

func (r *request) url() (string, error) {
	if len(r.urls) == 0 {
		return "", errors.New("it has no URL")
	}
	if len(r.urls) > 1 {
		return "", fmt.Errorf("it has %d words that are not options, where one URL belongs; quote each value that has spaces", len(r.urls))
	}
	raw := r.urls[0]
	if !r.globOff {
		raw = globEscapes.Replace(raw)
	}
	if query := strings.Join(r.query, "&"); query != "" {
		raw = weburl.WithoutFragment(raw)
		if !strings.Contains(raw, "?") {
			raw += "?"
		} else if !strings.HasSuffix(raw, "?") {
			raw += "&"
		}
		raw += strings.ReplaceAll(query, "#", "%23")
	}
	parsed, err := weburl.Parse(withScheme("http", raw))
	if scheme := weburl.Scheme(parsed); err == nil && scheme != "http" && scheme != "https" {
		return "", fmt.Errorf("its URL is %s:, and only http: and https: are supported", scheme)
	}
	return parsed, err
}

func (r *request) proxyURL() (string, error) {
	if r.proxy == "" {
		return "", nil
	}
	proxy, err := url.Parse(withScheme("http", r.proxy))
	if err != nil || proxy.Host == "" {
		return "", errors.New("the proxy is not a URL; write it as http://host:port")
	}
	if proxy.Port() == "" && proxy.Scheme != "https" {
		proxy.Host += ":1080" // curl's default
	}
	if user, password, ok := strings.Cut(r.proxyUser, ":"); ok {
		proxy.User = url.UserPassword(user, password)
	}
	return proxy.String(), nil
}

func withScheme(scheme, address string) string {
	if strings.HasPrefix(address[len(weburl.Scheme(address)):], "://") {
		return address
	}
	return scheme + "://" + address
}

func (r *request) headers(target string) (http.Header, error) {
	header := r.implied
	for name, values := range r.header {
		header[name] = values
		if values == nil {
			delete(header, name)
		}
	}
	// These would be wrong as soon as the body or the URL is changed.
	header.Del("Content-Length")
	header.Del("Connection")
	if strings.HasSuffix(weburl.Origin(target), "://"+header.Get("Host")) {
		header.Del("Host")
	}
	for name, values := range header {
		if !httpguts.ValidHeaderFieldValue(strings.Join(values, "")) {
			return nil, fmt.Errorf("the %s header has a line break or control character; put it on one line", name)
		}
	}
	return header, nil
}

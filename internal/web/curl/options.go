package curl

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
)

var errFile = errors.New("it names a file, and files are never read; paste the content in its place")

var longNames = map[rune]string{
	'A': "user-agent", 'b': "cookie", 'c': "cookie-jar", 'd': "data", 'D': "dump-header", 'e': "referer",
	'f': "fail", 'F': "form", 'g': "globoff", 'G': "get", 'H': "header", 'i': "include", 'I': "head",
	'J': "remote-header-name", 'k': "insecure", 'K': "config", 'L': "location", 'm': "max-time",
	'N': "no-buffer", 'o': "output", 'O': "remote-name", 'q': "disable", 'r': "range", 's': "silent",
	'S': "show-error", 'T': "upload-file", 'u': "user", 'U': "proxy-user", 'v': "verbose", 'w': "write-out",
	'x': "proxy", 'X': "request", '#': "progress-bar", '0': "http1.0", '4': "ipv4", '6': "ipv6",
}

// These options leave the request as it is; in a crawl, settings do their job.
var (
	ignoredSwitches = strings.Fields(`basic compressed disable fail fail-with-body http1.0 http1.1 http2 http3
		include insecure ipv4 ipv6 location no-buffer no-keepalive no-progress-meter path-as-is progress-bar
		remote-header-name remote-name show-error show-headers silent tlsv1.2 tlsv1.3 verbose`)
	ignoredSettings = strings.Fields(`connect-timeout cookie-jar dump-header max-redirs max-time output
		retry retry-delay retry-max-time write-out`)
)

// valueOptions are the options that take a value and shape the request.
var valueOptions = map[string]func(r *request, value string) error{
	"url":             func(r *request, v string) error { r.urls = append(r.urls, v); return nil },
	"request":         func(r *request, v string) error { r.method = v; return nil },
	"proxy":           func(r *request, v string) error { r.proxy = v; return nil },
	"socks5":          func(r *request, v string) error { r.proxy = withScheme("socks5", v); return nil },
	"socks5-hostname": func(r *request, v string) error { r.proxy = withScheme("socks5h", v); return nil },
	"proxy-user":      func(r *request, v string) error { r.proxyUser = v; return needPassword(v) },
	"user":            (*request).setUser,
	"header":          (*request).addHeader,
	"cookie":          (*request).addCookieOption,
	"user-agent":      implies("User-Agent", ""),
	"oauth2-bearer":   implies("Authorization", "Bearer "),
	"range":           implies("Range", "bytes="),
	"referer":         func(r *request, v string) error { return implies("Referer", "")(r, strings.TrimSuffix(v, ";auto")) },
	"data":            unlessFile((*request).addData),
	"data-ascii":      unlessFile((*request).addData),
	"data-binary":     unlessFile((*request).addData),
	"data-raw":        (*request).addData,
	"data-urlencode":  (*request).addEncodedData,
	"json":            unlessFile((*request).addJSON),
	"url-query":       (*request).addQuery,
	"form":            (*request).addFormField,
	"form-string":     (*request).addFormString,
	"upload-file":     func(*request, string) error { return errFile },
	"config":          func(*request, string) error { return errFile },
}

func (r *request) readOptions(words []string) (err error) {
	for len(words) > 0 && err == nil {
		word := words[0]
		words = words[1:]
		switch {
		case word == "--":
			r.urls, words = append(r.urls, words...), nil
		case strings.HasPrefix(word, "--"):
			name, value, attached := strings.Cut(word[2:], "=")
			if attached && takesValue(name) {
				_, err = r.apply("--"+name, name, []string{value})
			} else {
				words, err = r.apply("--"+name, name, words)
			}
		case len(word) > 1 && word[0] == '-':
			words, err = r.applyLetters(word[1:], words)
		default:
			r.urls = append(r.urls, word)
		}
	}
	return err
}

// applyLetters reads short options run together, as in -sSL or -XPOST.
func (r *request) applyLetters(letters string, words []string) (_ []string, err error) {
	for i, letter := range letters {
		typed, name := "-"+string(letter), longNames[letter]
		if takesValue(name) && i+1 < len(letters) {
			_, err = r.apply(typed, name, []string{letters[i+1:]})
			return words, err
		}
		if words, err = r.apply(typed, name, words); err != nil {
			return nil, err
		}
	}
	return words, nil
}

func takesValue(name string) bool {
	return valueOptions[name] != nil || slices.Contains(ignoredSettings, name)
}

// apply carries out one option, and returns the words after its value.
func (r *request) apply(typed, name string, words []string) ([]string, error) {
	switch {
	case name == "get":
		r.get = true
	case name == "head":
		r.head = true
	case name == "globoff":
		r.globOff = true
	case slices.Contains(ignoredSwitches, name):
	case !takesValue(name):
		typed, _, _ = strings.Cut(typed, " ")
		return nil, fmt.Errorf("the option %.40s is not supported; correct or remove it", typed)
	case len(words) == 0:
		return nil, fmt.Errorf("%s needs a value", typed)
	default:
		if set := valueOptions[name]; set != nil {
			if err := set(r, words[0]); err != nil {
				return nil, fmt.Errorf("%s: %w", typed, err)
			}
		}
		return words[1:], nil
	}
	return words, nil
}

func implies(header, prefix string) func(*request, string) error {
	return func(r *request, value string) error {
		r.implied.Del(header)
		if value != "" {
			r.implied.Set(header, prefix+value)
		}
		return nil
	}
}

func unlessFile(set func(*request, string) error) func(*request, string) error {
	return func(r *request, value string) error {
		if strings.HasPrefix(value, "@") {
			return errFile
		}
		return set(r, value)
	}
}

func needPassword(credentials string) error {
	if !strings.Contains(credentials, ":") {
		return errors.New("curl would prompt for the password; write user:password")
	}
	return nil
}

func (r *request) setUser(credentials string) error {
	r.implied.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(credentials)))
	return needPassword(credentials)
}

// addHeader follows curl: "Name:" removes a header and "Name;" sends it empty.
func (r *request) addHeader(line string) error {
	name, value, hasColon := strings.Cut(line, ":")
	name, sendEmpty := strings.CutSuffix(strings.TrimSpace(name), ";")
	name, value = http.CanonicalHeaderKey(name), strings.TrimSpace(value)
	switch {
	case strings.HasPrefix(line, "@"):
		return errFile
	case name == "": // an HTTP/2 pseudo-header such as :authority, which the URL repeats
	case hasColon == sendEmpty || !httpguts.ValidHeaderFieldName(name):
		return errors.New(`a header must read "Name: value"`)
	case name == "Cookie":
		r.addCookies(value)
	case value == "" && hasColon:
		r.header[name] = nil
	default:
		r.header.Add(name, value)
	}
	return nil
}

func (r *request) addCookieOption(value string) error {
	if value != "" && !strings.Contains(value, "=") {
		return errFile
	}
	r.addCookies(value)
	return nil
}

// addCookies does without http.ParseCookie, which refuses values that browsers send.
func (r *request) addCookies(header string) {
	for pair := range strings.SplitSeq(header, ";") {
		name, value, named := strings.Cut(pair, "=")
		if !named {
			name, value = "", name
		}
		if c := (&http.Cookie{Name: strings.TrimSpace(name), Value: strings.TrimSpace(value)}); c.Name != "" || c.Value != "" {
			r.cookies = append(r.cookies, c)
		}
	}
}

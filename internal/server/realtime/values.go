package realtime

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/skitter/skitter/internal/extract/convert"
	"github.com/skitter/skitter/internal/server/records"
	"github.com/skitter/skitter/internal/web/weburl"
)

// ScrapyRT hands its JSON to Python, which takes each value in several forms. The
// types here accept the forms that ScrapyRT's and Scrapy's manuals show.

// A scalar is a string, or a number or boolean as it is written. Null is empty.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if bytes.ContainsAny(data[:1], `"n[{`) {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

// A boolean may also be written as "True" or 1.
type boolean bool

func (b *boolean) UnmarshalJSON(data []byte) error {
	var text scalar
	if json.Unmarshal(data, &text) != nil || b.parse(string(text)) != nil {
		return fmt.Errorf("%.40s is neither true nor false", data)
	}
	return nil
}

func (b *boolean) parse(text string) error {
	value, err := convert.Bool(cmp.Or(text, "false"))
	*b = boolean(value)
	return err
}

// arguments are an object, or a string that holds one and may be URL-encoded.
type arguments map[string]string

func (a *arguments) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) != nil {
		text = string(data)
	}
	if a.parse(text) != nil {
		return errors.New("crawl_args must be a JSON object, or a string that holds one")
	}
	return nil
}

func (a *arguments) parse(text string) error {
	if text == "" {
		return nil
	}
	if decoded, err := url.PathUnescape(text); err == nil && !json.Valid([]byte(text)) {
		text = decoded
	}
	return json.Unmarshal([]byte(text), (*records.Texts)(a))
}

// headers are an object or a list of pairs. A value is a scalar or a list of them.
type headers http.Header

func (h *headers) UnmarshalJSON(data []byte) error {
	malformed := errors.New(`headers must be an object such as {"Accept": "text/html"}, or a list of pairs`)
	var pairs [][]json.RawMessage
	var object map[string]json.RawMessage
	if json.Unmarshal(data, &object) == nil {
		for name, value := range object {
			quoted, _ := json.Marshal(name) // text always encodes
			pairs = append(pairs, []json.RawMessage{quoted, value})
		}
	} else if json.Unmarshal(data, &pairs) != nil {
		return malformed
	}
	*h = headers{}
	for _, pair := range pairs {
		var name string
		if len(pair) != 2 || json.Unmarshal(pair[0], &name) != nil {
			return malformed
		}
		values := make([]scalar, 1)
		if json.Unmarshal(pair[1], &values) != nil && json.Unmarshal(pair[1], &values[0]) != nil {
			return malformed
		}
		for _, value := range values {
			http.Header(*h).Add(name, string(value))
		}
	}
	return nil
}

// A cookieList is an object of names and values, or a list of objects that each describe one cookie.
type cookieList []cookie

type cookie struct {
	Name, Value  scalar
	Domain, Path string
	Secure       boolean
}

func (l *cookieList) UnmarshalJSON(data []byte) error {
	malformed := errors.New(`cookies must be an object of names and values, or a list such as [{"name": "a", "value": "b"}]`)
	var byName records.Texts
	if json.Unmarshal(data, &byName) == nil {
		for name, value := range byName {
			*l = append(*l, cookie{Name: scalar(name), Value: scalar(value)})
		}
		return nil
	}
	if json.Unmarshal(data, (*[]cookie)(l)) != nil {
		return malformed
	}
	for _, c := range *l {
		if c.Name == "" {
			return malformed
		}
	}
	return nil
}

// split returns the cookies that a browser would send to address, and the names of the others.
func (l cookieList) split(address string) (sent map[string]string, unsent []string) {
	path, _, _ := strings.Cut(weburl.Target(address), "?")
	sent = map[string]string{}
	for _, c := range l {
		domain := strings.ToLower(strings.TrimPrefix(c.Domain, "."))
		if (domain == "" || weburl.InDomain(weburl.Host(address), domain)) && strings.HasPrefix(path+"/", strings.TrimSuffix(c.Path, "/")+"/") &&
			(!bool(c.Secure) || weburl.Scheme(address) == "https") {
			sent[string(c.Name)] = string(c.Value)
		} else {
			unsent = append(unsent, string(c.Name))
		}
	}
	return sent, unsent
}

package rules

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skitter/skitter/internal/extract/script"
	"github.com/skitter/skitter/internal/web/weburl"
)

// A script never sees a secret argument, but a placeholder for it. That is random, so no
// page can spell it. In a request it becomes the token that the file itself would have
// written there (see secrets.go), and in anything else that is stored, a token that stays text.
type placeholder struct {
	text string
	// The tokens for each part of a request.
	inURL, inJSON, verbatim string
}

type placeholders []placeholder

func (c *compiler) placeholderFor(a *argument) string {
	p := placeholder{script.SecretPrefix + rand.Text(), c.seal(a, percented), c.seal(a, inJSON), c.seal(a, verbatim)}
	c.placeholders = append(c.placeholders, p)
	return p.text
}

// fromTokens is for the URL of a request that had secrets, from which a script may make another.
func (all placeholders) fromTokens(url string) string {
	for _, p := range all {
		url = strings.ReplaceAll(url, p.inURL, p.text)
	}
	return url
}

// conceal returns a value with tokens for its placeholders.
func (all placeholders) conceal(value any) any {
	for _, p := range all {
		switch v := value.(type) {
		case string:
			value = strings.ReplaceAll(v, p.text, p.inURL)
		case json.RawMessage:
			value = json.RawMessage(strings.ReplaceAll(string(v), p.text, p.inURL))
		case []any:
			for i := range v {
				v[i] = placeholders{p}.conceal(v[i])
			}
		}
	}
	return value
}

// seal puts tokens for the placeholders in r, whose URL is absolute.
func (all placeholders) seal(r *request, cookies []script.Pair, program *program) error {
	var written strings.Builder
	for _, p := range all {
		swap := func(text, token string) string {
			written.WriteString(strings.Repeat(token+" ", strings.Count(text, p.text)))
			return strings.ReplaceAll(text, p.text, token)
		}
		if slices.ContainsFunc(cookies, func(c script.Pair) bool { return strings.Contains(c.Value, p.text) }) {
			return errors.New("a secret cannot go in cookies, which the job stores; put it in a Cookie header")
		}
		r.URL = swap(r.URL, p.inURL)
		for _, values := range r.Header {
			for i := range values {
				values[i] = swap(values[i], p.verbatim)
			}
		}
		token := p.verbatim
		if contentType := r.Header.Get("Content-Type"); strings.Contains(contentType, "json") {
			token = p.inJSON
		} else if strings.HasPrefix(contentType, formType) {
			token = p.inURL
		}
		if r.Body != nil {
			r.Body = []byte(swap(string(r.Body), token))
		}
	}
	switch {
	case written.Len() == 0:
		return nil
	case !program.startOrigins.have(r.URL):
		return fmt.Errorf("a script may send a secret only to the origin of a start URL, and not to %s; for another host, use DEFAULT_REQUEST_HEADERS", weburl.Origin(r.URL))
	case program.secrets.forged(written.String(), r.text()):
		return errForged
	}
	r.SecretsFor = weburl.Origin(r.URL)
	return nil
}

// Package form submits HTML forms by the HTML Standard, as a browser with scripts turned
// off does. It only builds the request: it sends nothing, and does not change the page.
package form

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/skitter/skitter/internal/web/charset"
	"github.com/skitter/skitter/internal/web/weburl"
	"github.com/skitter/skitter/selector"
)

// A Page is the document that holds the form.
type Page struct {
	Root    selector.Selection
	URL     string
	Charset string
	Resolve func(href string) (string, error)
}

// Input is what the user does with the page.
type Input struct {
	Form      selector.Selection // the form or a part of it; empty to choose by the names
	Click     string
	DontClick bool
	Values    url.Values
	Extra     url.Values
	Files     []File

	// Button is pressed if it is one of the form's submit buttons, and Click is empty.
	Button selector.Selection
	// AddUnknown sends a value that the form has no field for, as a script might add it.
	AddUnknown bool
	// SignIn prefers a form for signing in to one for signing up.
	SignIn bool
}

// A File is the content of one file control.
type File struct {
	Field       string
	Name        string
	ContentType string
	Content     []byte
}

// A Submission is the request that a form makes.
type Submission struct {
	Method  string
	URL     string
	Header  http.Header
	Referer string
	Body    []byte
	// Added has the names that AddUnknown sent, and Names the form's own.
	Added, Names []string
}

// Submit fills in one of the page's forms and presses its button.
func Submit(page Page, in Input) (Submission, error) {
	f, err := choose(formsOf(page.Root), in)
	if err != nil {
		return Submission{}, err
	}
	var added []string
	if in.AddUnknown {
		added = f.addUnknown(&in)
	}
	if err := f.checkNames(in); err != nil {
		return Submission{}, err
	}
	button, err := f.button(page.Root, in)
	if err != nil {
		return Submission{}, err
	}
	// A button's formaction, formmethod and formenctype override the form's own.
	attribute := func(name string) string {
		value, ok := button.Attr("form" + name)
		if !ok {
			value, _ = f.Attr(name)
		}
		return value
	}
	action := page.URL // whatever <base> says
	if href := attribute("action"); href != "" {
		if action, err = page.Resolve(href); err != nil {
			return Submission{}, fmt.Errorf("the form's action: %w", err)
		}
	}
	if scheme := weburl.Scheme(action); scheme != "http" && scheme != "https" {
		return Submission{}, fmt.Errorf("the form's action is a %s: URL; build the request that a browser sends with skitter.WithForm", scheme)
	}
	enc, name := f.encoding(page.Charset)
	entries := f.entries(button, in, name)
	method, enctype := strings.ToLower(attribute("method")), strings.ToLower(attribute("enctype"))
	if len(in.Files) > 0 && (method != "post" || enctype != multipartType) {
		return Submission{}, errors.New("the form cannot carry files: it is not a POST with enctype " + multipartType)
	}
	s, err := submission(action, method, enctype, encode(entries, enc))
	s.Added, s.Names = added, f.names(false)
	s.comesFrom(page.URL)
	return s, err
}

// comesFrom adds what sites check against request forgery.
func (s *Submission) comesFrom(page string) {
	if scheme := weburl.Scheme(page); scheme != "http" && scheme != "https" {
		return
	}
	if s.Header != nil {
		s.Header.Set("Origin", weburl.Origin(page))
	}
	if weburl.Origin(s.URL) == weburl.Origin(page) {
		s.Referer = weburl.WithoutFragment(weburl.WithoutCredentials(page))
	}
}

func submission(action, method, enctype string, entries []entry) (Submission, error) {
	s := Submission{Method: http.MethodPost, URL: weburl.WithoutFragment(action)}
	contentType := enctype
	switch {
	case method == "dialog":
		return s, errors.New("the form only closes a dialog, and sends nothing")
	case method != "post":
		address, _, _ := strings.Cut(s.URL, "?")
		s.Method, s.URL = http.MethodGet, address+"?"+string(urlEncoded(entries))
		return s, nil
	case enctype == multipartType:
		s.Body, contentType = multipartEncoded(entries)
	case enctype == "text/plain":
		s.Body = plainText(entries)
	default:
		s.Body, contentType = urlEncoded(entries), URLEncodedType
	}
	s.Header = http.Header{"Content-Type": {contentType}}
	return s, nil
}

// encoding returns the first known charset in accept-charset, else the page's.
func (f *form) encoding(pageCharset string) (encoding.Encoding, string) {
	accepted, _ := f.Attr("accept-charset")
	for _, label := range append(strings.Fields(strings.ReplaceAll(accepted, ",", " ")), pageCharset) {
		enc, name, err := charset.Lookup(label)
		if strings.HasPrefix(name, "utf-16") || name == "replacement" {
			break // these would garble ASCII
		}
		if err == nil {
			return enc, name
		}
	}
	return nil, "utf-8"
}

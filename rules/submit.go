package rules

import (
	"fmt"
	"net/url"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/extract/form"
	"github.com/skitter/skitter/internal/web/weburl"
	"github.com/skitter/skitter/selector"
)

// A submit fills in a form of the page, and sends it.
type submit struct {
	at    *node
	query *query // nil takes the form that has the fields
	click string
	// draft has the headers, and typed what a person would type.
	draft *draft
	typed []param
	gaps  []gap
	// blank is what the file wrote, with its gaps empty.
	blank request
	data  []fieldRule
	to    *page
	name  string // for the checks
}

func (s *submit) run(p *skitter.Page, doc *document, arrived requestData) error {
	in := form.Input{Form: p.HTML().CSS("form"), Click: s.click, Values: url.Values{}, AddUnknown: true}
	if s.query != nil {
		found, err := doc.whole().first(s.query)
		if err != nil {
			return err
		}
		in = formInput(p, found.Selection(), s.click)
	}
	if in.Form.Len() == 0 && in.Extra == nil {
		return &unexpectedPage{s.name + " finds no form"}
	}
	passed, err := arrived.with(doc, s.data)
	if err != nil {
		return err
	}
	values := gapValues{data: passed.Data}
	if err := doc.env.Meter.Admit(values.size(s.gaps)); err != nil {
		return err
	}
	for _, typed := range s.typed {
		for _, value := range spread(typed.value.value(values)) {
			in.Values.Add(typed.name, asText(value))
		}
	}
	r, err := s.request(p, in, values)
	if err != nil {
		return fmt.Errorf("%s: submit: %w", s.at.Place, err)
	}
	return p.Send(r.build(s.to, requestData{inheritance: passed}))
}

// formInput begins the submission of what a query found: a form, a part of one, or a
// button or a postback link to press.
func formInput(p *skitter.Page, found selector.Selection, click string) form.Input {
	in := form.Input{Form: found, Button: found, Click: click, Values: url.Values{}, AddUnknown: true}
	if pressed, ok := form.Press(p.HTML(), found); ok && click == "" {
		in.Form, in.DontClick, in.Extra = pressed.Form, pressed.DontClick, pressed.Extra
	}
	return in
}

func (s *submit) request(p *skitter.Page, in form.Input, values gapValues) (request, error) {
	sent, err := submitForm(p.Response, in)
	if err != nil {
		return request{}, err
	}
	if len(sent.Added) > 0 && p.Crawler().Stats().Inc("submit/added_fields", 1) == 1 {
		p.Logger().Warn("the form lacks some fields, which are sent anyway", "rule", s.name, "fields", sent.Added, "its_own", sent.Names)
	}
	r, err := s.draft.fill(sent.URL, values)
	r = r.submitting(sent)
	prog := s.to.program
	switch {
	case err != nil || !s.blank.hasTokens():
		return r, err
	case !originsOf(p.URL).have(r.URL) || !prog.startOrigins.have(r.URL):
		return r, fmt.Errorf("the form would take a secret to %s, which is not the origin of a start URL", weburl.Origin(r.URL))
	case sent.Body != nil && sent.Header.Get("Content-Type") != formType:
		return r, fmt.Errorf("a secret cannot be sent in a form of the type %s", sent.Header.Get("Content-Type"))
	case prog.secrets.forged(s.blank.text(), r.text()):
		return r, errForged
	}
	r.SecretsFor = weburl.Origin(r.URL)
	return r, nil
}

// submitting returns the request for a form, with r's headers.
func (r request) submitting(s form.Submission) request {
	r.URL, r.Method, r.Body, r.Header = s.URL, s.Method, s.Body, r.Header.Clone()
	for name, values := range s.Header {
		r.Header.Del(name)
		r.addHeader(name, values[0])
	}
	return r
}

func submitForm(page *skitter.Response, in form.Input) (form.Submission, error) {
	s, err := form.Submit(form.Page{Root: page.HTML(), URL: page.URL, Charset: page.Charset(), Resolve: page.Resolve}, in)
	if err != nil {
		return s, fmt.Errorf("cannot submit a form on %s: %w", withoutQuery(page.URL), err)
	}
	return s, nil
}

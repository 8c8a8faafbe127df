package skitter

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"

	"github.com/skitter/skitter/internal/extract/form"
	"github.com/skitter/skitter/internal/web/weburl"
)

// A Form says which of a page's forms to submit, and what to change in it first.
type Form struct {
	// CSS or XPath selects the form. It may also select a part of the form, such as
	// "input[type=password]", or an element around it. Of the forms selected, or of all
	// if both are empty, the first that has the fields in Values is used.
	CSS, XPath string
	// Values replace those of the form's fields, disabled ones too; nil leaves a
	// field out. A name that the form lacks is an error.
	Values url.Values
	// Extra values are sent whether or not the form has such fields, as when the
	// page's script would add them.
	Extra url.Values
	// Files are uploaded through the form's file fields.
	Files []FormFile
	// Click is the CSS selector of the submit button to press. By default that is
	// the one whose name and value are in Values, else the first that is enabled.
	Click string
	// DontClick presses no button, as when a script submits the form.
	DontClick bool
}

// A FormFile is a file to upload.
type FormFile struct {
	Field       string // the name of the form's field
	Name        string // the file's own
	ContentType string // default: by Name's extension
	Content     []byte
}

// FormRequest returns the request that a browser makes on submitting one of the
// page's forms: with its hidden fields and defaults, in the page's charset, and
// to the action of the form or its button. It runs no script and validates nothing.
func (r *Response) FormRequest(f Form, callback Callback, opts ...Option) (*Request, error) {
	s, err := r.submit(f)
	if err != nil {
		return nil, fmt.Errorf("cannot submit a form on %s: %w", weburl.Redacted(r.URL), err)
	}
	request := &Request{URL: s.URL, Method: s.Method, Header: s.Header, Referer: s.Referer, Body: s.Body, Callback: callback}
	if r.Request != nil {
		request.Session = r.Request.Session // the form's hidden token is valid only with these cookies
	}
	return request.with(opts), nil
}

func (r *Response) submit(f Form) (form.Submission, error) {
	in := form.Input{Click: f.Click, DontClick: f.DontClick, Values: f.Values, Extra: f.Extra}
	switch {
	case f.CSS != "" && f.XPath != "":
		return form.Submission{}, errors.New("give CSS or XPath, not both")
	case f.CSS != "":
		in.Form = r.HTML().CSS(f.CSS)
	case f.XPath != "":
		in.Form = r.HTML().XPath(f.XPath)
	}
	if query := cmp.Or(f.CSS, f.XPath); query != "" && in.Form.Len() == 0 {
		return form.Submission{}, cmp.Or(in.Form.Err(), fmt.Errorf("nothing matches %q", query))
	}
	for _, file := range f.Files {
		in.Files = append(in.Files, form.File(file))
	}
	return form.Submit(form.Page{Root: r.HTML(), URL: r.URL, Charset: r.Charset(), Resolve: r.Resolve}, in)
}

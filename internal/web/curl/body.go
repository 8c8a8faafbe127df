package curl

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/textproto"
	"net/url"
	"regexp"
	"strings"
)

func (r *request) addData(data string) error {
	if len(r.data) > 0 {
		r.data = append(r.data, '&')
	}
	r.data, r.hasData = append(r.data, data...), true
	return nil
}

func (r *request) addJSON(data string) error {
	r.data, r.hasData = append(r.data, data...), true
	r.implied.Set("Content-Type", "application/json")
	r.implied.Set("Accept", "application/json")
	return nil
}

func (r *request) addEncodedData(field string) error {
	encoded, err := encodeField(field)
	if err != nil {
		return err
	}
	return r.addData(encoded)
}

func (r *request) addQuery(field string) (err error) {
	encoded, verbatim := strings.CutPrefix(field, "+")
	if !verbatim {
		encoded, err = encodeField(field)
	}
	r.query = append(r.query, encoded)
	return err
}

// encodeField reads "content", "=content" or "name=content", and escapes the content.
func encodeField(field string) (string, error) {
	name, content, named := strings.Cut(field, "=")
	switch {
	case !named && strings.Contains(field, "@"):
		return "", errFile
	case !named:
		return url.QueryEscape(field), nil
	case name == "":
		return url.QueryEscape(content), nil
	}
	return name + "=" + url.QueryEscape(content), nil
}

type formField struct{ name, value, contentType, filename string }

func (r *request) addFormString(field string) error {
	name, value, ok := strings.Cut(field, "=")
	if !ok {
		return errors.New("a form field must read name=value")
	}
	r.form = append(r.form, formField{name: name, value: value})
	return nil
}

var (
	formParameter = regexp.MustCompile(`;\s*(type|filename)=`)
	formQuoted    = regexp.MustCompile(`(?s)^"((?:[^"\\]|\\.)*)"`)
	formUnescaper = strings.NewReplacer(`\"`, `"`, `\\`, `\`)
	formEscaper   = strings.NewReplacer(`"`, "%22", "\r", "%0D", "\n", "%0A")
)

// addFormField reads -F's name=value;type=…;filename=…, where any value may be quoted.
func (r *request) addFormField(field string) error {
	if err := r.addFormString(field); err != nil {
		return err
	}
	f := &r.form[len(r.form)-1]
	if strings.HasPrefix(f.value, "@") || strings.HasPrefix(f.value, "<") {
		return errFile
	}
	for rest, target := f.value, &f.value; ; {
		quoted := formQuoted.FindStringSubmatch(rest)
		if quoted != nil {
			rest = rest[len(quoted[0]):]
		}
		next := formParameter.FindStringSubmatchIndex(rest)
		switch {
		case quoted != nil:
			*target = formUnescaper.Replace(quoted[1])
		case next != nil:
			*target = rest[:next[0]]
		default:
			*target = rest
		}
		if next == nil {
			return nil
		}
		target = &f.filename
		if rest[next[2]:next[3]] == "type" {
			target = &f.contentType
		}
		rest = rest[next[1]:]
	}
}

// multipart returns the form's body and sets its Content-Type. The boundary is
// a hash of the fields, so one command always has one fingerprint.
func (r *request) multipart() ([]byte, error) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	if err := form.SetBoundary(fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q", r.form)))); err != nil {
		return nil, err
	}
	for _, f := range r.form {
		part, err := form.CreatePart(f.header())
		if err != nil {
			return nil, err
		}
		if _, err := io.WriteString(part, f.value); err != nil {
			return nil, err
		}
	}
	mediaType, _, _ := strings.Cut(r.header.Get("Content-Type"), ";")
	r.header.Set("Content-Type", cmp.Or(mediaType, "multipart/form-data")+"; boundary="+form.Boundary())
	err := form.Close()
	return body.Bytes(), err
}

func (f formField) header() textproto.MIMEHeader {
	disposition := `form-data; name="` + formEscaper.Replace(f.name) + `"`
	if f.filename != "" {
		disposition += `; filename="` + formEscaper.Replace(f.filename) + `"`
	}
	header := textproto.MIMEHeader{"Content-Disposition": {disposition}}
	if f.contentType != "" {
		header.Set("Content-Type", strings.Join(strings.Fields(f.contentType), " "))
	}
	return header
}

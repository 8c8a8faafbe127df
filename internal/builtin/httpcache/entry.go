package httpcache

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/web/secret"
	"github.com/skitter/skitter/internal/web/weburl"
)

// An entry is one stored response. Nothing of the request is kept but its method
// and redacted URL, which are there for people.
//
// Its file is a line of JSON, the header as "Name: value" lines, an empty line, and
// the body as it was received. Header values need not be UTF-8, as JSON would have them.
type entry struct {
	Method    string            `json:"method"`
	URL       string            `json:"url"`
	Status    int               `json:"status"`
	Protocol  string            `json:"protocol,omitempty"`
	Stored    time.Time         `json:"stored"`            // when it was asked for, since it may be that old
	Varies    []string          `json:"varies,omitempty"`  // request headers that must be the same
	Variant   string            `json:"variant,omitempty"` // a digest of their values
	Checksum  uint32            `json:"crc32"`             // of all after this line
	Rendered  bool              `json:"rendered,omitempty"`
	FinalURL  string            `json:"final_url,omitempty"` // where a rendered page's scripts led
	Rendering skitter.Rendering `json:"rendering,omitzero"`

	header http.Header
	body   []byte
}

func newEntry(ctx context.Context, r *skitter.Request, resp *skitter.Response, asked time.Time) *entry {
	e := &entry{
		Method: r.Method, URL: secret.Redacted(ctx, r.URL), Status: resp.Status, Protocol: resp.Protocol, Stored: asked.UTC(),
		Rendered: resp.Rendered, Rendering: resp.Rendering, header: resp.Header.Clone(), body: resp.Body,
	}
	if resp.URL != r.URL {
		e.FinalURL = weburl.WithoutCredentials(resp.URL)
	}
	return e
}

func (e *entry) response() *skitter.Response {
	return &skitter.Response{
		URL: e.FinalURL, Status: e.Status, Header: e.header, Body: e.body, Protocol: e.Protocol,
		Cached: true, Rendered: e.Rendered, Rendering: e.Rendering,
	}
}

var lineBreaks = strings.NewReplacer("\r", " ", "\n", " ")

func (e *entry) encode(w io.Writer) error {
	var header []byte
	for _, name := range slices.Sorted(maps.Keys(e.header)) {
		for _, value := range e.header[name] {
			header = fmt.Appendf(header, "%s: %s\n", name, lineBreaks.Replace(value))
		}
	}
	header = append(header, '\n')
	e.Checksum = crc32.Update(crc32.ChecksumIEEE(header), crc32.IEEETable, e.body)
	head, err := json.Marshal(e)
	if err != nil {
		return err
	}
	if _, err := w.Write(append(append(head, '\n'), header...)); err != nil {
		return err
	}
	_, err = w.Write(e.body)
	return err
}

func decodeEntry(data []byte) (*entry, error) {
	head, rest, _ := bytes.Cut(data, []byte("\n"))
	e := &entry{header: http.Header{}}
	if err := json.Unmarshal(head, e); err != nil {
		return nil, err
	}
	if e.Status == 0 || e.Checksum != crc32.ChecksumIEEE(rest) {
		return nil, errors.New("it is cut short or has been changed")
	}
	for {
		var line []byte
		if line, rest, _ = bytes.Cut(rest, []byte("\n")); len(line) == 0 {
			e.body = rest
			return e, nil
		}
		name, value, _ := strings.Cut(string(line), ": ")
		e.header[name] = append(e.header[name], value)
	}
}

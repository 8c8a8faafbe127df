package httpcache

import (
	"bytes"
	"cmp"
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
	"github.com/skitter/skitter/internal/builtin/exchange"
)

// An entry is one stored response, with what the cache needs to decide on its reuse.
//
// Its file is a line of JSON, the header as "Name: value" lines, an empty line, and the
// body as it was received. The header is not in the JSON because it need not be UTF-8.
type entry struct {
	exchange.Exchange `json:"-"`

	// The method and the redacted URL are there for people to read.
	Method  string    `json:"method"`
	URL     string    `json:"url"`
	Stored  time.Time `json:"stored"`            // when the request was sent, since the page may be that old
	Varies  []string  `json:"varies,omitempty"`  // request headers that must be the same
	Variant string    `json:"variant,omitempty"` // a digest of their values
}

// firstLine is the JSON of an entry's file.
type firstLine struct {
	entry
	Status    int                `json:"status"`
	Protocol  string             `json:"protocol,omitempty"`
	Checksum  uint32             `json:"crc32"` // of all after this line
	Rendered  bool               `json:"rendered,omitempty"`
	FinalURL  string             `json:"final_url,omitempty"`
	Rendering *skitter.Rendering `json:"rendering,omitempty"`
}

func (e *entry) response() *skitter.Response {
	resp := e.Response()
	resp.Cached = true
	return resp
}

var lineBreaks = strings.NewReplacer("\r", " ", "\n", " ")

func (e *entry) encode(w io.Writer) error {
	var header []byte
	for _, name := range slices.Sorted(maps.Keys(e.Header)) {
		for _, value := range e.Header[name] {
			header = fmt.Appendf(header, "%s: %s\n", name, lineBreaks.Replace(value))
		}
	}
	header = append(header, '\n')
	head, err := json.Marshal(firstLine{
		entry: *e, Status: e.Status, Protocol: e.Protocol, Rendered: e.Rendering != nil, FinalURL: e.FinalURL, Rendering: e.Rendering,
		Checksum: crc32.Update(crc32.ChecksumIEEE(header), crc32.IEEETable, e.Body),
	})
	if err != nil {
		return err
	}
	if _, err := w.Write(append(append(head, '\n'), header...)); err != nil {
		return err
	}
	_, err = w.Write(e.Body)
	return err
}

func decodeEntry(data []byte) (*entry, error) {
	head, rest, _ := bytes.Cut(data, []byte("\n"))
	var first firstLine
	if err := json.Unmarshal(head, &first); err != nil {
		return nil, err
	}
	if first.Status == 0 || first.Checksum != crc32.ChecksumIEEE(rest) {
		return nil, errors.New("it is cut short or has been changed")
	}
	e := &first.entry
	e.Exchange = exchange.Exchange{Status: first.Status, Protocol: first.Protocol, Header: http.Header{}, FinalURL: first.FinalURL}
	if first.Rendered {
		e.Rendering = cmp.Or(first.Rendering, &skitter.Rendering{})
	}
	for {
		var line []byte
		line, rest, _ = bytes.Cut(rest, []byte("\n"))
		if len(line) == 0 {
			e.Body = rest
			return e, nil
		}
		name, value, _ := strings.Cut(string(line), ": ")
		e.Header[name] = append(e.Header[name], value)
	}
}

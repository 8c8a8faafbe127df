package conditional

import (
	"encoding/binary"
	"encoding/json"
	"net/http"

	"github.com/klauspost/compress/s2"
)

const maxBody = 64 << 20

// A page is a kept response: the length of its header, the header as JSON, and the
// body in S2, which is quick and passes over what is compressed already.
type page struct {
	header  http.Header
	packed  []byte
	encoded []byte // all three
}

func newPage(header http.Header, body []byte) *page {
	p := &page{header: header.Clone()}
	delete(p.header, "Set-Cookie")
	text, _ := json.Marshal(p.header) // strings always encode
	p.packed = s2.Encode(nil, body)
	p.encoded = append(append(binary.AppendUvarint(nil, uint64(len(text))), text...), p.packed...)
	return p
}

// decodePage returns nil for what newPage did not make.
func decodePage(encoded []byte) *page {
	size, n := binary.Uvarint(encoded)
	p := &page{encoded: encoded}
	if n <= 0 || size > uint64(len(encoded)-n) || json.Unmarshal(encoded[n:][:size], &p.header) != nil {
		return nil
	}
	p.packed = encoded[n:][size:]
	return p
}

func (p *page) body() ([]byte, error) { return s2.Decode(nil, p.packed) }

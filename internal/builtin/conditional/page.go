package conditional

import (
	"encoding/binary"
	"encoding/json"
	"net/http"

	"github.com/klauspost/compress/s2"

	"github.com/skitter/skitter/internal/builtin/exchange"
)

const maxBody = 64 << 20

// A page is a kept response. It is stored as the length of its header, the header as
// JSON, and the body in S2, which is quick and leaves compressed data as it is.
type page struct {
	exchange.Exchange        // without its Body until unpack, as a changed page never needs it
	packed            []byte // the body in S2
	encoded           []byte // the page as it is stored
}

func newPage(e exchange.Exchange) *page {
	delete(e.Header, "Set-Cookie")
	text, _ := json.Marshal(e.Header) // strings always encode
	p := &page{Exchange: e, packed: s2.Encode(nil, e.Body)}
	p.encoded = append(append(binary.AppendUvarint(nil, uint64(len(text))), text...), p.packed...)
	return p
}

// decodePage returns nil for what newPage did not make.
func decodePage(encoded []byte) *page {
	size, n := binary.Uvarint(encoded)
	p := &page{Exchange: exchange.Exchange{Status: http.StatusOK}, encoded: encoded}
	if n <= 0 || size > uint64(len(encoded)-n) || json.Unmarshal(encoded[n:][:size], &p.Header) != nil {
		return nil
	}
	p.packed = encoded[n:][size:]
	return p
}

func (p *page) unpack() (err error) {
	p.Body, err = s2.Decode(nil, p.packed)
	return err
}

package download

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"sync"
)

// wire holds the buffers of one exchange, so that an idle connection has none.
type wire struct {
	in      *bufio.Reader
	scratch []byte
}

const wireBufferSize = 16 << 10

var wires = sync.Pool{New: func() any {
	return &wire{in: bufio.NewReaderSize(nil, wireBufferSize), scratch: make([]byte, 0, 4<<10)}
}}

func borrowWire(from io.Reader) *wire {
	w := wires.Get().(*wire)
	w.in.Reset(from)
	return w
}

func (w *wire) giveBack() {
	w.in.Reset(nil)
	wires.Put(w)
}

// overHTTP1 performs the exchange, and reports whether cn can carry another.
func (x *exchange) overHTTP1(cn *conn) (resp *Response, reusable bool, err error) {
	w := borrowWire(cn.stream)
	defer w.giveBack()
	stop := context.AfterFunc(x.ctx, cn.close)
	defer func() { reusable = stop() && reusable }()

	// A server may answer and hang up before it has read all of a request, so
	// an answer is looked for even if writing fails.
	writeErr := x.send(cn.stream, w.scratch)
	h, err := w.readHead()
	if x.wasStale(&h, err) {
		x.resend = true
		return nil, false, nil
	}
	if err != nil {
		return nil, false, x.unanswered(err)
	}
	if h.status == http.StatusProxyAuthRequired && x.route.forwarded() {
		return nil, false, x.route.proxy.refusal(h.status, x.host)
	}
	if x.route.upgrades && h.status == http.StatusSwitchingProtocols {
		resp = x.answer(cn, h.protocol(), h.status, h.header)
		return resp, false, x.goLive(resp, w.in, cn.stream)
	}
	body, length, delimited, err := x.framing(&h, w.in)
	if err != nil {
		return nil, false, x.fail(KindProtocol, err)
	}
	resp = x.answer(cn, h.protocol(), h.status, h.header)
	err = x.receive(resp, body, length)
	whole := writeErr == nil && x.Live == nil && !resp.Truncated && delimited && w.in.Buffered() == 0
	return resp, whole && h.keepsAlive() && !hasToken(x.Header["Connection"], "close"), err
}

func (x *exchange) send(to io.Writer, scratch []byte) error {
	b, rest := x.appendHead(scratch), x.Body
	if len(rest) <= cap(b)-len(b) {
		b, rest = append(b, rest...), nil
	}
	n, err := to.Write(b)
	x.sent = x.sent || n > 0
	if err == nil && len(rest) > 0 {
		_, err = to.Write(rest)
	}
	return err
}

// wasStale reports whether the server had already closed a kept connection, so that the
// request may be sent again. The signs are no answer, a 408, or leftover bytes of the
// previous response.
func (x *exchange) wasStale(h *head, err error) bool {
	if !x.reused || x.sent && !x.repeatable() || x.ctx.Err() != nil {
		return false
	}
	return err != nil && h.status == 0 || h.status == http.StatusRequestTimeout
}

// framing finds where the body ends. The length is -1 if it is unknown, and
// delimited is false if only the end of the connection marks it.
func (x *exchange) framing(h *head, in *bufio.Reader) (body io.Reader, length int64, delimited bool, err error) {
	if !x.hasBody(h.status) {
		return http.NoBody, 0, h.status != http.StatusSwitchingProtocols, nil
	}
	if hasToken(h.header["Transfer-Encoding"], "gzip") && h.header["Content-Encoding"] == nil {
		h.header["Content-Encoding"] = []string{"gzip"} // it is undone the same way
	}
	if !h.http10 && hasToken(h.header["Transfer-Encoding"], "chunked") {
		delete(h.header, "Transfer-Encoding")
		delete(h.header, "Content-Length")
		return &chunkedReader{in: in}, -1, true, nil
	}
	if length, err = contentLength(h.header); length < 0 {
		h.header["Connection"] = []string{"close"} // so that a reader of the response can tell it from a chunked one
		return in, -1, false, err
	}
	return io.LimitReader(in, length), length, true, nil
}

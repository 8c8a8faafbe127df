package download

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/net/http2"
)

// startHTTP2 hands a connection that has negotiated HTTP/2 to net/http.
func (c *conn) startHTTP2(ctx context.Context) (err error) {
	var protocols http.Protocols
	protocols.SetHTTP2(true)
	transport := &http.Transport{
		DialTLSContext:         func(context.Context, string, string) (net.Conn, error) { return c.stream, nil },
		Protocols:              &protocols,
		DisableCompression:     true,
		MaxResponseHeaderBytes: maxHeadSize,
		// Without pings, a connection that died silently would time out every later request.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second, WriteByteTimeout: time.Minute},
	}
	c.h2, err = transport.NewClientConn(ctx, "https", hostPort(c.route.host, c.route.port))
	return err
}

// overHTTP2 performs the exchange on a stream that the pool has reserved.
func (x *exchange) overHTTP2(cn *conn) (*Response, error) {
	var wrote atomic.Bool
	trace := &httptrace.ClientTrace{WroteHeaderField: func(string, []string) { wrote.Store(true) }}
	answer, err := cn.h2.RoundTrip(x.http2Request().WithContext(httptrace.WithClientTrace(x.ctx, trace)))
	if err != nil {
		reset, isReset := errors.AsType[http2.StreamError](err)
		refused := isReset && reset.Code == http2.ErrCodeRefusedStream || mentions(err, "graceful shutdown GOAWAY")
		// After an interruption, the headers may yet be written by another goroutine.
		x.sent = x.sent || wrote.Load() && !refused || x.ctx.Err() != nil
		if mentions(err, "header list") {
			return nil, x.fail(KindTooLarge, headTooLarge())
		}
		x.stale = x.reused && x.ctx.Err() == nil && (!x.sent || x.repeatable() && !isReset)
		if mentions(err, "connection error: COMPRESSION_ERROR") || mentions(err, "connection error: PROTOCOL_ERROR") {
			// This ends every stream of the connection, so the request may be blameless.
			err = fmt.Errorf("%w (headers over %d KiB are one cause)", err, maxHeadSize>>10)
		}
		return nil, x.unanswered(err)
	}
	defer answer.Body.Close()
	x.sent = true
	resp := x.answer(cn, answer.Proto, answer.StatusCode, answer.Header)
	if !x.hasBody(resp.Status) {
		return resp, x.receive(resp, http.NoBody, 0)
	}
	return resp, x.receive(resp, answer.Body, answer.ContentLength)
}

// mentions goes by the message, since net/http does not export HTTP/2's errors.
func mentions(err error, text string) bool { return strings.Contains(err.Error(), text) }

func (x *exchange) http2Request() *http.Request {
	header := make(http.Header, len(x.Header)+1)
	header["User-Agent"] = nil // or net/http would add its own
	for name, values := range x.Header {
		if !ours(name) && !named(name, "Connection") && !named(name, "Upgrade") {
			header[http.CanonicalHeaderKey(name)] = values
		}
	}
	if x.authorization != "" {
		header.Set("Authorization", x.authorization)
	}
	r := &http.Request{
		Method: x.method,
		// An opaque URL is sent as it is, where a path would be escaped again.
		URL:    &url.URL{Scheme: "https", Host: x.host, Opaque: "//" + x.host + x.target},
		Header: header,
	}
	if len(x.Body) > 0 {
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(x.Body)), int64(len(x.Body))
	}
	return r
}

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
func (c *conn) startHTTP2(ctx context.Context, profile Profile) (err error) {
	stream := c.stream
	var protocols http.Protocols
	protocols.SetHTTP2(true)
	transport := &http.Transport{
		DialTLSContext:         func(context.Context, string, string) (net.Conn, error) { return stream, nil },
		Protocols:              &protocols,
		DisableCompression:     true,
		MaxResponseHeaderBytes: maxHeadSize,
		// Without pings, a connection that died silently would time out every later request.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second, WriteByteTimeout: time.Minute},
	}
	if profile != nil {
		stream = profile.HTTP2(stream, transport.HTTP2)
		protocols.SetUnencryptedHTTP2(true) // net/http takes any connection but crypto/tls's for a plain one
	}
	c.h2, err = transport.NewClientConn(ctx, "https", hostPort(c.route.host, c.route.port))
	return err
}

// overHTTP2 performs the exchange on a new stream of cn.
func (x *exchange) overHTTP2(cn *conn) (*Response, error) {
	var wrote atomic.Bool
	trace := &httptrace.ClientTrace{WroteHeaderField: func(string, []string) { wrote.Store(true) }}
	answer, err := cn.h2.RoundTrip(x.http2Request().WithContext(httptrace.WithClientTrace(x.ctx, trace)))
	if err != nil {
		return nil, x.streamFailed(err, wrote.Load())
	}
	defer answer.Body.Close()
	x.sent = true
	resp := x.answer(cn, answer.Proto, answer.StatusCode, answer.Header)
	if !x.hasBody(resp.Status) {
		return resp, x.receive(resp, http.NoBody, 0)
	}
	return resp, x.receive(resp, answer.Body, answer.ContentLength)
}

// streamFailed explains a stream that ended before the response's headers, and
// decides whether the request is sent again.
func (x *exchange) streamFailed(err error, wroteHeaders bool) *Error {
	reset, isReset := errors.AsType[http2.StreamError](err)
	// RFC 9113, section 8.7: the server has not acted on a refused stream, nor on one
	// above the last that its GOAWAY names.
	unprocessed := !wroteHeaders || mentions(err, "graceful shutdown GOAWAY") || mentions(err, "received GOAWAY from server") ||
		isReset && (reset.Code == http2.ErrCodeRefusedStream || reset.Code == http2.ErrCodeHTTP11Required)
	// After an interruption, the headers may yet be written by another goroutine.
	x.sent = x.sent || !unprocessed || x.ctx.Err() != nil
	if mentions(err, "header list") {
		return x.fail(KindTooLarge, headTooLarge())
	}
	x.needsHTTP1 = mentions(err, http2.ErrCodeHTTP11Required.String())
	cutOff := !isReset && (x.reused || mentions(err, "GOAWAY"))
	x.resend = x.ctx.Err() == nil && !isAlert(err) && (unprocessed || cutOff && x.repeatable())
	if mentions(err, "connection error: COMPRESSION_ERROR") || mentions(err, "connection error: PROTOCOL_ERROR") {
		// This ends every stream of the connection, so another request may be the cause.
		err = fmt.Errorf("%w (headers over %d KiB are one cause)", err, maxHeadSize>>10)
	}
	return x.unanswered(err)
}

// mentions looks in an error's message, since net/http does not export HTTP/2's errors.
func mentions(err error, text string) bool { return strings.Contains(err.Error(), text) }

func (x *exchange) http2Request() *http.Request {
	header := make(http.Header, len(x.Header)+1)
	header["User-Agent"] = nil // or net/http would add its own
	for name, values := range x.Header {
		if !isManaged(name) && !named(name, "Connection") && !named(name, "Upgrade") {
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

package download

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"
)

var errTimedOut = errors.New("download timed out")

// exchange is the state of one call of Do.
type exchange struct {
	*Request
	method  string
	profile Profile

	route         route
	host          string // for the Host header
	target        string // path and query
	authorization string // from the URL's credentials

	ctx    context.Context // ends with the caller's, or at the timeout
	cancel context.CancelCauseFunc
	timer  *time.Timer
	start  time.Time
	paused time.Duration

	sent   bool // the server may have got the request
	reused bool // the connection was opened for an earlier request
	resend bool // the connection or stream was unusable, and sending the request again is safe

	needsHTTP1 bool // the server refused to answer over HTTP/2
}

func (x *exchange) begin(ctx context.Context) {
	x.ctx, x.start = ctx, time.Now()
	if x.Timeout > 0 {
		ctx, cancel := context.WithCancelCause(ctx)
		x.ctx, x.cancel = ctx, cancel
		x.timer = time.AfterFunc(x.Timeout, func() { cancel(errTimedOut) })
	}
}

func (x *exchange) end() {
	if x.timer != nil {
		x.timer.Stop()
		x.cancel(nil)
	}
}

// grow calls the Grow hook with the clock stopped: waiting for memory is not
// the server's fault.
func (x *exchange) grow(n int) error {
	if x.Grow == nil || n == 0 {
		return nil
	}
	if x.timer == nil || !x.timer.Stop() {
		return x.Grow(n)
	}
	used := time.Since(x.start) - x.paused
	err := x.Grow(n)
	x.paused = time.Since(x.start) - used
	x.timer.Reset(x.Timeout - used)
	return err
}

// repeatable reports whether the request does no harm if it arrives twice.
func (x *exchange) repeatable() bool {
	switch x.method {
	case http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace:
		return true
	}
	return false
}

// hasBody reports whether a response with this status carries a body.
func (x *exchange) hasBody(status int) bool {
	return x.method != http.MethodHead && status >= http.StatusOK &&
		status != http.StatusNoContent && status != http.StatusNotModified
}

// interruption returns the error for a download that timed out or was
// cancelled, and nil for any other.
func (x *exchange) interruption() *Error {
	err := x.ctx.Err()
	switch {
	case err == nil:
		return nil
	case errors.Is(context.Cause(x.ctx), errTimedOut):
		err = fmt.Errorf("the download took longer than %v; DOWNLOAD_TIMEOUT sets the limit", x.Timeout)
	case errors.Is(err, context.Canceled):
		return &Error{Kind: KindCanceled, Err: err, sent: x.sent}
	}
	return &Error{Kind: KindTimeout, Err: err, sent: x.sent}
}

// fail gives err a kind, unless it has one. An interruption comes first, since
// it closes the connection and so causes whatever else went wrong.
func (x *exchange) fail(kind Kind, err error) *Error {
	if stop := x.interruption(); stop != nil {
		return stop
	}
	e := Error{Kind: kind, Err: err}
	if known, ok := errors.AsType[*Error](err); ok {
		e = *known
	}
	e.sent = x.sent
	return &e
}

// unanswered returns the error for a connection that ended before the response's headers.
func (x *exchange) unanswered(err error) *Error {
	if isAlert(err) {
		// Under TLS 1.3, a server rejects our certificate only after the handshake.
		return x.fail(KindTLS, tlsError(x.route.host, err))
	}
	return x.fail(KindLost, fmt.Errorf("the connection ended before the server had answered: %w", err))
}

// answer starts the response whose headers have just arrived on cn.
func (x *exchange) answer(cn *conn, protocol string, status int, h http.Header) *Response {
	return &Response{
		Status: status, Header: h, Protocol: protocol,
		RemoteAddr: cn.remote, TLS: cn.tls, Latency: time.Since(x.start),
	}
}

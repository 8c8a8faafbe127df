package download

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"syscall"
)

// Kind names a cause of failure in a word that suits a stats key.
type Kind string

// The kinds of Error.
const (
	KindDNS       Kind = "dns"       // the host's name was not resolved
	KindRefused   Kind = "refused"   // nothing listens on the port
	KindConnect   Kind = "connect"   // any other failure to connect, such as no route, or a proxy's 503 to CONNECT
	KindTimeout   Kind = "timeout"   // connecting or downloading took too long
	KindTLS       Kind = "tls"       // the handshake failed, or a certificate was not accepted
	KindLost      Kind = "lost"      // the connection ended before the headers did
	KindTruncated Kind = "truncated" // the body, or its compressed stream, was cut short
	KindProxy     Kind = "proxy"     // the proxy was unreachable, or refused our login or our rate
	KindTooLarge  Kind = "too_large" // the body or the headers passed their limit
	KindProtocol  Kind = "protocol"  // the answer was not HTTP that a browser would read
	KindPrivate   Kind = "private"   // Config.DenyPrivate forbids the address
	KindScheme    Kind = "scheme"    // the URL's scheme cannot be downloaded
	KindDecoding  Kind = "decoding"  // the body is not in the coding that it declares
	KindInvalid   Kind = "invalid"   // the request cannot be sent as it is written
	KindFile      Kind = "file"      // a file: URL could not be read
	KindBrowser   Kind = "browser"   // a page could not be rendered
	KindCanceled  Kind = "canceled"  // the caller's context was cancelled
)

// Error is a failed download. Its message never holds a password or a header's
// value, and leaves it to the caller to name the URL.
type Error struct {
	Kind Kind
	Err  error

	sent      bool
	permanent bool // although its kind is usually worth a retry
}

func errorf(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Err: fmt.Errorf(format, args...)}
}

// BrowserError is the failure to render a page that has been downloaded.
func BrowserError(err error, temporary bool) *Error {
	return &Error{Kind: KindBrowser, Err: err, sent: true, permanent: !temporary}
}

// Error returns the cause and, where there is one, the setting that changes it.
func (e *Error) Error() string {
	if e.Err == nil {
		return string(e.Kind)
	}
	return e.Err.Error()
}

// Unwrap returns Err.
func (e *Error) Unwrap() error { return e.Err }

// Temporary reports whether trying again may help.
func (e *Error) Temporary() bool {
	switch e.Kind {
	case KindDNS, KindRefused, KindConnect, KindTimeout, KindTLS, KindLost, KindTruncated, KindProxy, KindBrowser:
		return !e.permanent
	}
	return false
}

// Sent reports whether the server may have got the request. If not, even a POST
// is safe to send again.
func (e *Error) Sent() bool { return e.sent }

// IsTooLarge reports whether err is a download's, of KindTooLarge.
func IsTooLarge(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Kind == KindTooLarge
}

// IsOutOfFiles reports whether err says that this machine had no descriptor for the
// download, which therefore sent nothing.
func IsOutOfFiles(err error) bool {
	if failure, ok := errors.AsType[*Error](err); !ok || failure.sent {
		return false
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok { // which keeps only the text of its cause
		return strings.HasSuffix(lookup.Err, syscall.EMFILE.Error()) || strings.HasSuffix(lookup.Err, syscall.ENFILE.Error())
	}
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}

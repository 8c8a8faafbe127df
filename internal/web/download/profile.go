package download

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
)

// A Profile makes a Client's requests look like one browser's. It changes how they are
// written, and never where they go. It is safe for concurrent use.
type Profile interface {
	// Handshake does what [tls.Client] would with config, and fails with the same types of error.
	Handshake(ctx context.Context, over net.Conn, config *tls.Config) (net.Conn, *tls.ConnectionState, error)
	// HTTP1 rewrites a request line and its header fields, which end in an empty line.
	HTTP1(head []byte) []byte
	// HTTP2 adjusts config, and returns the connection that HTTP/2 is then to be spoken on.
	HTTP2(secured net.Conn, config *http.HTTP2Config) net.Conn
	// Header returns the fields that the browser sends when it follows a link from referer,
	// which may be empty, to url.
	Header(url, referer string) http.Header
}

// OwnProfile is the name under which skitter looks like itself.
const OwnProfile = "skitter"

var profiles = map[string]Profile{}

// RegisterProfile is for a plug-in's init.
func RegisterProfile(name string, p Profile) { profiles[name] = p }

// ProfileNamed returns nil for [OwnProfile].
func ProfileNamed(name string) (Profile, error) {
	if p := profiles[name]; p != nil || name == OwnProfile {
		return p, nil
	}
	return nil, fmt.Errorf(`DOWNLOAD_PROFILE: %s is not part of this program; add import _ "github.com/skitter/skitter/plugin/%[1]s"`, name)
}

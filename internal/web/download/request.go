package download

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// route says where a connection leads and by what way. Requests share
// connections only if their routes are equal.
type route struct {
	secure bool
	host   string // a name or an address, without brackets
	port   uint16
	proxy  proxy
	bind   netip.Addr
	// upgrades is for a request that switches protocols, which needs HTTP/1.1, and a tunnel through a proxy.
	upgrades bool
}

// endpoint is the far end of a route.
type endpoint struct {
	host string
	port uint16
}

func (r route) endpoint() endpoint { return endpoint{r.host, r.port} }

// forwarded reports whether a proxy reads the requests, rather than tunnels them.
func (r route) forwarded() bool { return !r.secure && !r.upgrades && r.proxy.speaksHTTP() }

// prepare works out the route, and refuses whatever could split the request in two.
func (x *exchange) prepare() error {
	if err := x.splitURL(); err != nil {
		return err
	}
	if !httpguts.ValidHeaderFieldName(x.method) {
		return errorf(KindInvalid, "%q is not an HTTP method", x.method)
	}
	proxyAuthorization, err := x.checkHeader()
	if err != nil {
		return err
	}
	if x.Proxy != "" {
		if x.route.proxy, err = parseProxy(x.Proxy, proxyAuthorization); err != nil {
			return err
		}
	}
	if x.BindAddress != "" {
		if x.route.bind, err = netip.ParseAddr(x.BindAddress); err != nil {
			return errorf(KindInvalid, "the bind address %q is not an IP address", x.BindAddress)
		}
	}
	return nil
}

func (x *exchange) splitURL() error {
	scheme, rest, _ := strings.Cut(x.URL, "://")
	rest, _, _ = strings.Cut(rest, "#")
	if strings.ContainsFunc(rest, func(r rune) bool { return r <= ' ' || r == 0x7f }) {
		return errorf(KindInvalid, "the URL holds a space or a control character; percent-encode it")
	}
	x.host, x.target = rest, "/"
	if i := strings.IndexAny(rest, "/?"); i >= 0 {
		x.host, x.target = rest[:i], rest[i:]
		if rest[i] == '?' {
			x.target = "/" + x.target
		}
	}
	if i := strings.LastIndexByte(x.host, '@'); i >= 0 {
		x.authorization = basic(string(percentDecode(x.host[:i])))
		x.host = x.host[i+1:]
	}
	authority, defaultPort := url.URL{Host: x.host}, "80"
	if scheme == "https" {
		x.route.secure, defaultPort = true, "443"
	}
	port, err := strconv.ParseUint(cmp.Or(authority.Port(), defaultPort), 10, 16)
	x.route.host, x.route.port = authority.Hostname(), uint16(port)
	if err != nil || x.route.host == "" {
		return errorf(KindInvalid, "the URL has no valid host and port")
	}
	return nil
}

// checkHeader validates the header and notes the fields that replace the URL's.
func (x *exchange) checkHeader() (proxyAuthorization string, err error) {
	for name, values := range x.Header {
		if !httpguts.ValidHeaderFieldName(name) {
			// What follows a colon or a space was meant as the value, perhaps a secret.
			if i := strings.IndexAny(name, ": "); i >= 0 {
				name = name[:i+1]
			}
			return "", errorf(KindInvalid, "%q is not a header name: use letters, digits and hyphens", name)
		}
		for _, value := range values {
			switch {
			case !httpguts.ValidHeaderFieldValue(value):
				return "", errorf(KindInvalid, "the value of the header %s holds a line break or a control character", name)
			case named(name, "Host"):
				if !httpguts.ValidHostHeader(value) {
					return "", errorf(KindInvalid, "the value of the header %s is not a host", name)
				}
				x.host = cmp.Or(value, x.host)
			case named(name, "Authorization"):
				x.authorization = ""
			case named(name, "Proxy-Authorization"):
				proxyAuthorization = value
			}
		}
	}
	return proxyAuthorization, nil
}

func named(name, want string) bool { return len(name) == len(want) && strings.EqualFold(name, want) }

// isManaged reports whether the exchange, not the caller, writes the header field.
func isManaged(name string) bool {
	return named(name, "Host") || named(name, "Content-Length") ||
		named(name, "Transfer-Encoding") || named(name, "Proxy-Authorization")
}

func basic(credentials string) string {
	if !strings.Contains(credentials, ":") {
		credentials += ":"
	}
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(credentials))
}

// appendHead appends the HTTP/1.1 request line and header fields, in a fixed order.
func (x *exchange) appendHead(b []byte) []byte {
	b = append(append(b, x.method...), ' ')
	if x.route.forwarded() {
		b = append(append(b, "http://"...), strings.TrimSuffix(hostPort(x.route.host, x.route.port), ":80")...)
	}
	b = append(append(b, x.target...), " HTTP/1.1\r\n"...)
	b = appendField(b, "Host", x.host)

	names := make([]string, 0, 16)
	for name := range x.Header {
		if !isManaged(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range names {
		for _, value := range x.Header[name] {
			b = appendField(b, name, value)
		}
	}
	if x.authorization != "" {
		b = appendField(b, "Authorization", x.authorization)
	}
	if x.route.forwarded() && x.route.proxy.authorization != "" {
		b = appendField(b, "Proxy-Authorization", x.route.proxy.authorization)
	}
	if len(x.Body) > 0 || x.method == http.MethodPost || x.method == http.MethodPut || x.method == http.MethodPatch {
		b = appendField(b, "Content-Length", strconv.Itoa(len(x.Body)))
	}
	b = append(b, "\r\n"...)
	if x.profile != nil {
		return x.profile.HTTP1(b)
	}
	return b
}

func appendField(b []byte, name, value string) []byte {
	b = append(append(b, name...), ": "...)
	return append(append(b, value...), "\r\n"...)
}

package browser

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/web/devtools"
	"github.com/skitter/skitter/internal/web/weburl"
)

// stopped is a request that the browser waits for us to answer.
type stopped struct {
	RequestID, FrameID, ResourceType string
	Request                          struct {
		URL, Method     string
		Headers         map[string]string
		HasPostData     bool
		PostDataEntries []bodyPart
	}

	session devtools.Session
	number  int
	main    bool // it would replace the page
}

type bodyPart struct{ Bytes []byte }

// withholdsBody reports whether the browser has kept some of the body to itself.
func (s *stopped) withholdsBody() bool {
	parts := s.Request.PostDataEntries
	return s.Request.HasPostData && len(parts) == 0 || slices.ContainsFunc(parts, func(part bodyPart) bool { return part.Bytes == nil })
}

func (s *stopped) header() http.Header {
	header := make(http.Header, len(s.Request.Headers))
	for name, value := range s.Request.Headers {
		header.Set(name, value)
	}
	return header
}

func (s *stopped) isAsset() bool {
	return slices.Contains([]string{"Script", "Stylesheet", "Image", "Font"}, s.ResourceType)
}

var (
	// identityHeaders go with all of a page's requests, in place of the browser's.
	identityHeaders = []string{"User-Agent", "Accept-Language", "Proxy-Authorization"}
	// documentHeaders belong to the first request alone. Its others may be
	// secrets, and go to its own origin.
	documentHeaders = []string{
		"Accept", "Accept-Encoding", "Cookie", "Host", "Origin", "Range", "Referer", "Idempotency-Key",
		"Content-Type", "Content-Length", "Content-Encoding",
	}
	// wireHeaders describe a transfer that is over by the time the browser is answered.
	wireHeaders = []string{"Content-Length", "Content-Encoding", "Transfer-Encoding", "Connection", "Alt-Svc"}
)

// translate makes a request of the crawl's that goes the way the page's own did.
// The browser follows its redirects, so that each hop is stopped in its turn, and
// chooses its cookies.
func (p *page) translate(s *stopped) *skitter.Request {
	own, url := p.request, s.Request.URL
	r := &skitter.Request{
		URL: url, Method: s.Request.Method, Header: s.header(), Session: own.Session, Depth: own.Depth, PartOf: own.URL,
		Options: skitter.Options{
			AllowAnyStatus: true, DontRedirect: true, DontMergeCookies: true, DontCache: true, DontThrottle: true,
			DontObeyRobots: own.DontObeyRobots, DontRetry: own.DontRetry, Timeout: own.Timeout, MaxSize: int64(p.maxSize),
			Proxy: own.Proxy, BindAddress: own.BindAddress, Encoding: own.Encoding,
			AllowOffsite: own.AllowOffsite || !s.main && p.admits(weburl.Host(url)),
		},
	}
	for _, entry := range s.Request.PostDataEntries {
		r.Body = append(r.Body, entry.Bytes...)
	}
	for name := range r.Header {
		if name == "Accept-Encoding" || strings.HasPrefix(name, "Sec-Ch-Ua") { // they would belie the User-Agent
			delete(r.Header, name)
		}
	}
	sameOrigin := weburl.Origin(url) == weburl.Origin(own.URL)
	for name, values := range own.Header {
		if slices.Contains(identityHeaders, name) || sameOrigin && r.Header[name] == nil && !slices.Contains(documentHeaders, name) {
			r.Header[name] = values
		}
	}
	if !sameOrigin {
		return r
	}
	r.Slot = own.Slot
	if user, password, ok := weburl.Credentials(own.URL); ok && r.Header["Authorization"] == nil {
		r.Header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user+":"+password)))
	}
	return r
}

// answer gives the browser resp or, if that is nil, a failure. An error here means
// that the browser has lost interest.
func (s *stopped) answer(ctx context.Context, resp *skitter.Response) {
	if resp != nil {
		var lines []string
		for name, values := range resp.Header {
			for _, value := range values {
				if !slices.Contains(wireHeaders, name) && !strings.ContainsAny(value, "\x00\r\n") {
					lines = append(lines, name+": "+value)
				}
			}
		}
		fulfil := params{
			"requestId": s.RequestID, "responseCode": resp.Status, "responsePhrase": cmp.Or(http.StatusText(resp.Status), "Unknown"),
			"binaryResponseHeaders": []byte(strings.Join(lines, "\x00")), "body": append([]byte{}, resp.Body...),
		}
		if s.session.Call(ctx, "Fetch.fulfillRequest", fulfil, nil) == nil {
			return
		}
	}
	// An aborted navigation leaves the page as it is, where any other shows an error.
	_ = s.session.Call(ctx, "Fetch.failRequest", params{"requestId": s.RequestID, "errorReason": "Aborted"}, nil)
}

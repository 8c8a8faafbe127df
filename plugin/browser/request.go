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

// A pausedRequest is a request that the browser has paused for us to answer.
type pausedRequest struct {
	RequestID, FrameID, ResourceType string
	Request                          struct {
		URL, Method     string
		URLFragment     string
		Headers         map[string]string
		HasPostData     bool
		PostDataEntries []bodyPart
	}

	session devtools.Session
	number  int
	main    bool // it would replace the page
}

type bodyPart struct{ Bytes []byte }

// withholdsBody reports whether the browser left part of the request's body out of its
// event.
func (s *pausedRequest) withholdsBody() bool {
	parts := s.Request.PostDataEntries
	return s.Request.HasPostData && len(parts) == 0 || slices.ContainsFunc(parts, func(part bodyPart) bool { return part.Bytes == nil })
}

func (s *pausedRequest) header() http.Header {
	header := make(http.Header, len(s.Request.Headers))
	for name, value := range s.Request.Headers {
		header.Set(name, value)
	}
	return header
}

func (s *pausedRequest) isAsset() bool {
	return slices.Contains([]string{"Script", "Stylesheet", "Image", "Font"}, s.ResourceType)
}

var (
	// identityHeaders go with all of a page's requests, in place of the browser's.
	identityHeaders = []string{"User-Agent", "Accept-Language", "Proxy-Authorization"}
	// documentHeaders are sent only with the page's first request. That request's other
	// headers may be secrets, and are sent only to its own origin.
	documentHeaders = []string{
		"Accept", "Accept-Encoding", "Cookie", "Host", "Origin", "Range", "Referer", "Idempotency-Key",
		"Content-Type", "Content-Length", "Content-Encoding",
		"Upgrade-Insecure-Requests", "Sec-Fetch-Site", "Sec-Fetch-Mode", "Sec-Fetch-User", "Sec-Fetch-Dest",
	}
	// wireHeaders describe our own download, so they are not passed on to the browser.
	wireHeaders = []string{"Content-Length", "Content-Encoding", "Transfer-Encoding", "Connection", "Alt-Svc"}
)

// translate turns the browser's request into a skitter request with the page's options.
// The browser chooses the cookies and follows the redirects, so each hop is paused
// separately.
func (p *page) translate(s *pausedRequest) *skitter.Request {
	own, url := p.request, s.Request.URL
	r := &skitter.Request{
		URL: url, Method: s.Request.Method, Header: s.header(), Session: own.Session, Jar: own.Jar, Depth: own.Depth, PartOf: own.URL,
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
		if name == "Accept-Encoding" || strings.HasPrefix(name, "Sec-Ch-Ua") { // they would contradict the User-Agent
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

// answer gives the browser resp, or a failure if resp is nil. It ignores an error, which
// means that the browser has cancelled the request.
func (s *pausedRequest) answer(ctx context.Context, resp *skitter.Response) {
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

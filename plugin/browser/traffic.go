package browser

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/engine/render"
	"github.com/skitter/skitter/internal/web/download"
	"github.com/skitter/skitter/internal/web/weburl"
)

// The limits of one page.
const (
	maxRequests = 10_000
	maxLoading  = 16       // at once
	maxHops     = 20       // navigations and their redirects, in one step
	maxBody     = 64 << 20 // the browser takes no message over 100 MB
)

// traffic records a page's requests.
type traffic struct {
	requests   int // so far, which also numbers them
	pending    int
	messages   int // on sockets, that count as loading
	hops       int
	leftOrigin bool // a frame has been at another origin, and may have stored something there
	// document is the response that the main frame last got. While a navigation is under way,
	// arriving holds the browser's id for its request.
	document *skitter.Response
	arriving string
	captured map[int]skitter.Capture
	kept     int // bytes in captured
	// The first script or data of each kind that failed to load, and why.
	failed, refused string
}

func (p *page) admit(s *pausedRequest) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests++
	p.pending++
	s.number = p.requests
	s.main = s.ResourceType == "Document" && s.FrameID == p.tab.frame
	if s.main {
		if p.document != nil { // the first load does not count as a navigation
			p.hops++
		}
		p.arriving = s.RequestID
	}
	if s.ResourceType == "Document" && weburl.Origin(s.Request.URL) != weburl.Origin(p.address) {
		p.leftOrigin = true
	}
	switch {
	case p.requests > maxRequests:
		p.watch.fail(&permanentError{fmt.Sprintf("the page made more than %d requests", maxRequests)})
	case p.hops > maxHops:
		p.watch.fail(tooManyHops())
	default:
		return true
	}
	return false
}

func tooManyHops() error {
	return &skitter.Refusal{Fate: skitter.FateRedirectLoop, Reason: fmt.Sprintf("the page moved on more than %d times in a row", maxHops)}
}

func (p *page) navigated(url, unreachable string) {
	if unreachable != "" {
		p.watch.fail(fmt.Errorf("the browser could not show %s", brief(unreachable)))
	} else if !isWeb(url) {
		p.watch.fail(&skitter.Refusal{Fate: skitter.FateScheme, Reason: "the page went to a " + weburl.Scheme(url) + ": URL"})
	}
	p.endNavigation("")
}

// endNavigation notes that the navigation with this id is over. An empty id means any.
func (p *page) endNavigation(id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if id == "" || id == p.arriving {
		p.arriving = ""
	}
}

func (p *page) serve(s *pausedRequest) {
	var resp *skitter.Response
	switch {
	case s.main:
		resp = p.navigate(s)
	case s.ResourceType != "Document" && s.Request.URLFragment == sourceMark:
		p.bind(s.session)
	case p.wants(s):
		resp = p.resource(s)
	}
	s.answer(p.watch.ctx, resp)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pending--
}

// navigate returns what the main frame gets, or nil if it stays where it is.
func (p *page) navigate(s *pausedRequest) *skitter.Response {
	resp := p.source.Document
	p.mu.Lock()
	first := p.document == nil
	p.mu.Unlock()
	if !first {
		var err error
		resp, err = p.download(s, p.source.Navigate)
		p.mu.Lock()
		superseded, lastHop := p.arriving != s.RequestID, p.hops >= maxHops
		p.mu.Unlock()
		switch {
		case superseded:
			return nil
		case err != nil:
			p.watch.fail(navigationError(s.Request.URL, err))
			return nil
		case isRedirect(resp) && lastHop: // the browser would give up by itself, and not say why
			p.watch.fail(tooManyHops())
			return nil
		case isRedirect(resp):
			return resp
		case !p.request.Accepts(resp.Status):
			resp.Request = p.request
			resp.Header.Del("Set-Cookie") // stored already, and for its own URL
			p.watch.fail(&skitter.HTTPError{Response: resp})
			return nil
		case !render.IsPage(resp):
			p.keep(s, resp)
			p.endNavigation(s.RequestID)
			return nil
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.document = resp
	return forBrowser(resp)
}

func navigationError(url string, err error) error {
	where := "the page went to " + brief(url) + ": "
	if refusal, ok := errors.AsType[*skitter.Refusal](err); ok {
		return &skitter.Refusal{Fate: refusal.Fate, Reason: where + refusal.Reason}
	}
	if download.IsTooLarge(err) {
		return &skitter.Refusal{Fate: skitter.FateTooLarge, Reason: where + err.Error()}
	}
	return errors.New(where + err.Error())
}

// forBrowser labels a document with the charset that skitter would read it in.
func forBrowser(document *skitter.Response) *skitter.Response {
	header := document.Header.Clone()
	header.Set("Content-Type", render.MediaType(document)+"; charset="+document.Charset())
	return &skitter.Response{Status: document.Status, Header: header, Body: document.Body}
}

func (p *page) wants(s *pausedRequest) bool {
	switch s.ResourceType {
	case "Image", "Font", "Media", "TextTrack":
		return p.options.Media || p.options.Screenshot || p.options.PDF
	case "Ping", "CSPViolationReport", "Prefetch", "Manifest":
		return false
	case "Other":
		return !strings.HasSuffix(s.Request.URL, "/favicon.ico")
	}
	return s.header()["Sec-Purpose"] == nil // a prefetch, which the page does not need
}

// resource downloads a script, style or other subresource. It returns nil on failure.
func (p *page) resource(s *pausedRequest) *skitter.Response {
	if take(p.watch.ctx, p.loading) != nil {
		return nil
	}
	defer func() { <-p.loading }()
	resp, err := p.assets.get(p.watch.ctx, p.assetKey(s), func() (*skitter.Response, error) {
		p.crawler.Stats().Inc("render/resource_count", 1)
		return p.download(s, p.source.Load)
	})
	if err != nil {
		p.warnMissing(s, err)
		return nil
	}
	if status := resp.Status; status >= 500 || status == http.StatusTooManyRequests || status == http.StatusForbidden {
		p.warnMissing(s, &skitter.HTTPError{Response: resp})
	}
	p.keep(s, resp)
	return resp
}

func (p *page) download(s *pausedRequest, via skitter.Downloader) (*skitter.Response, error) {
	var resp *skitter.Response
	err := checkScheme(s.Request.URL)
	switch {
	case err != nil:
	case s.withholdsBody():
		err = &skitter.Refusal{Fate: skitter.FateIgnored, Reason: "a rendered page cannot send a stream as a body"}
	case s.header().Get("Accept") == eventStreamType:
		resp, err = p.gatherEvents(s)
	default:
		resp, err = via(p.watch.ctx, p.translate(s))
	}
	if err != nil {
		return nil, err
	}
	p.cookies.store(resp)
	if isRedirect(resp) {
		// The browser trusts a redirect that comes from us.
		to, err := weburl.NewBase(s.Request.URL, nil).Resolve(resp.Header.Get("Location"))
		if err != nil || !isWeb(to) {
			return nil, &skitter.Refusal{Fate: skitter.FateScheme, Reason: "redirected to what is not an http or https URL"}
		}
		resp.Header.Set("Location", to)
	}
	return resp, nil
}

func checkScheme(url string) error {
	if !isWeb(url) || weburl.Origin(url) == localOrigin {
		return &skitter.Refusal{Fate: skitter.FateScheme, Reason: "a rendered page can reach only http and https URLs"}
	}
	return nil
}

func isRedirect(resp *skitter.Response) bool {
	return resp.Status/100 == 3 && resp.Header["Location"] != nil
}

// keep captures a JSON response that the request asks for.
func (p *page) keep(s *pausedRequest, resp *skitter.Response) {
	if p.capture == nil || s.isAsset() || !p.capture.MatchString(s.Request.URL) || !json.Valid(resp.Body) {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.kept += len(resp.Body)
	if p.kept > p.maxSize {
		p.watch.fail(tooLarge("the captured JSON"))
		return
	}
	if p.captured == nil {
		p.captured = map[int]skitter.Capture{}
	}
	p.captured[s.number] = skitter.Capture{URL: s.Request.URL, Status: resp.Status, Body: resp.Body}
}

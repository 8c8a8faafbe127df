package browser

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/web/weburl"
)

// snapshot returns the page as it is now, with the status and headers of the
// document that it came from.
func (p *page) snapshot(ctx context.Context) (*skitter.Response, error) {
	var dom frameSnapshot
	if err := p.inspect(ctx, "snapshot", "", strconv.Itoa(p.maxSize), &dom); err != nil {
		return nil, err
	}
	if dom.TooLarge || len(dom.HTML) > p.maxSize {
		return nil, tooLarge("the rendered page")
	}
	body, err := p.withFrames(ctx, dom)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	document := p.document
	rendering := skitter.Rendering{Values: p.values, Failed: p.failed, Refused: p.refused}
	for _, number := range slices.Sorted(maps.Keys(p.captured)) {
		rendering.Captured = append(rendering.Captured, p.captured[number])
	}
	p.mu.Unlock()
	if err := p.picture(ctx, &rendering); err != nil {
		return nil, err
	}
	url, err := weburl.Parse(dom.URL)
	if err != nil || dom.URL == p.address || weburl.Origin(url) == localOrigin {
		url = p.request.URL
	}
	if document != p.source.Document && len(p.options.Actions) == 0 && document.Request.Method == http.MethodGet {
		rendering.MovedTo = document.URL
		if fragment := weburl.Fragment(url); fragment != "" {
			rendering.MovedTo += "#" + fragment
		}
	}
	header := document.Header.Clone()
	header.Del("Content-Length")
	return &skitter.Response{
		URL: url, Status: document.Status, Header: header, Body: []byte(body), Request: p.request, Rendered: true, Rendering: rendering,
		Protocol: document.Protocol, RemoteAddr: document.RemoteAddr, TLS: document.TLS, Latency: p.source.Document.Latency,
	}, nil
}

func (p *page) picture(ctx context.Context, rendering *skitter.Rendering) (err error) {
	if !p.options.Screenshot && !p.options.PDF {
		return nil
	}
	if p.state().busy { // most likely with images
		if err := p.defaultWait(ctx); err != nil {
			return err
		}
	}
	if p.options.Screenshot {
		var layout struct {
			CSSContentSize struct{ Width, Height float64 }
		}
		if err := p.tab.Call(ctx, "Page.getLayoutMetrics", nil, &layout); err != nil {
			return err
		}
		size := layout.CSSContentSize
		clip := params{"x": 0, "y": 0, "width": min(size.Width, 2*float64(p.width)), "height": min(size.Height, maxPixels), "scale": 1}
		if rendering.Screenshot, err = p.file(ctx, "the screenshot", "Page.captureScreenshot", params{"clip": clip, "captureBeyondViewport": true}); err != nil {
			return err
		}
	}
	if p.options.PDF {
		rendering.PDF, err = p.file(ctx, "the PDF", "Page.printToPDF", params{"printBackground": true})
	}
	return err
}

func (p *page) file(ctx context.Context, what, method string, options params) ([]byte, error) {
	var file struct{ Data []byte }
	if err := p.tab.Call(ctx, method, options, &file); err != nil {
		return nil, err
	}
	if len(file.Data) > p.maxSize {
		return nil, tooLarge(what)
	}
	return file.Data, nil
}

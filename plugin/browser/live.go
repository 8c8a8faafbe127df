package browser

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/web/weburl"
)

// connect makes the socket's request, with the origin and cookies that a browser would send.
func (s *socket) connect(ctx context.Context, url string, header http.Header, withCookies bool) (*http.Response, error) {
	asked := &pausedRequest{}
	asked.Request.URL, asked.Request.Method, asked.Request.Headers = url, http.MethodGet, map[string]string{"Origin": s.origin}
	for name := range header {
		asked.Request.Headers[name] = header.Get(name)
	}
	var jar struct{ Cookies []cookie }
	if err := s.key.session.Call(ctx, "Network.getCookies", params{"urls": []string{url}}, &jar); err != nil {
		return nil, err
	}
	var pairs []string
	for _, c := range jar.Cookies {
		if withCookies && (c.SameSite == "None" || siteOf(weburl.Host(url)) == siteOf(weburl.Host(s.origin))) {
			pairs = append(pairs, c.Name+"="+c.Value)
		}
	}
	if pairs != nil {
		asked.Request.Headers["Cookie"] = strings.Join(pairs, "; ")
	}
	return s.openLive(ctx, asked, s.done)
}

// openLive returns a response whose body is the open connection. Closing the body, or
// ending ctx, ends any read. The caller closes done once it has stopped reading.
func (p *page) openLive(ctx context.Context, s *pausedRequest, done <-chan struct{}) (*http.Response, error) {
	if err := checkScheme(s.Request.URL); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	live, ended := make(chan *http.Response), make(chan error, 1)
	r := p.translate(s)
	r.Header.Set("Accept-Encoding", "identity")
	hand := func(status int, header http.Header, conn io.ReadWriter) error {
		select {
		case live <- &http.Response{StatusCode: status, Header: header.Clone(), Body: liveBody{conn, cancel}}:
			<-done
		case <-done:
		}
		return nil
	}
	r.Stream = &skitter.Stream{Live: hand}
	p.watch.spawn(func() {
		defer cancel()
		resp, err := p.source.Load(ctx, r)
		if err == nil { // with another status, or from a middleware
			err = hand(resp.Status, resp.Header, bytes.NewBuffer(resp.Body))
		}
		ended <- err
	})
	select {
	case resp := <-live:
		return resp, nil
	case err := <-ended:
		return nil, err
	case <-p.watch.ctx.Done():
		return nil, context.Cause(p.watch.ctx)
	}
}

type liveBody struct {
	io.ReadWriter
	cancel context.CancelFunc
}

func (b liveBody) Close() error {
	b.cancel()
	return nil
}

package browser

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/web/weburl"
)

const eventStreamType = "text/event-stream"

var errStreamCut = errors.New("it is an event stream that did not end, and only an EventSource in a frame gets later events")

// relayEvents gives the page an event stream as it arrives. After a stream that ends without
// an error, the page connects again.
func (s *socket) relayEvents(ctx context.Context) (socketMessage, error) {
	body, err := s.openEvents(ctx)
	if body == nil {
		return socketMessage{Code: websocket.StatusAbnormalClosure}, err
	}
	defer body.Close()
	err = s.opened("")
	for piece := make([]byte, 32<<10); err == nil; {
		n, ended := body.Read(piece)
		if n > 0 {
			err = s.receive(socketMessage{Bytes: piece[:n]})
		}
		if ended != nil {
			break
		}
	}
	return socketMessage{Code: websocket.StatusNormalClosure}, err
}

// openEvents follows redirects and applies CORS, as the browser would. It returns nil for
// a 204, by which a server says that there are no more events.
func (s *socket) openEvents(ctx context.Context) (io.ReadCloser, error) {
	header := http.Header{"Accept": {eventStreamType}, "Cache-Control": {"no-cache"}}
	if s.asked.Text != "" {
		header.Set("Last-Event-ID", s.asked.Text)
	}
	url := s.asked.URL
	for range maxHops {
		ownOrigin := weburl.Origin(url) == s.origin
		resp, err := s.connect(ctx, url, header, ownOrigin || s.asked.Credentials)
		if err != nil {
			return nil, err
		}
		allowed := resp.Header.Get("Access-Control-Allow-Origin")
		switch location := resp.Header.Get("Location"); {
		case resp.StatusCode/100 == 3 && location != "":
			url, err = weburl.NewBase(url, nil).Resolve(location)
			if err != nil {
				return nil, err
			}
		case resp.StatusCode == http.StatusNoContent:
			return nil, nil
		case resp.StatusCode != http.StatusOK || !strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), eventStreamType):
			return nil, fmt.Errorf("the answer, with the status %d, is no event stream", resp.StatusCode)
		case !ownOrigin && allowed != s.origin && (allowed != "*" || s.asked.Credentials),
			!ownOrigin && s.asked.Credentials && resp.Header.Get("Access-Control-Allow-Credentials") != "true":
			return nil, errors.New("its server does not allow this page's origin to read it")
		default:
			return resp.Body, nil
		}
	}
	return nil, tooManyHops()
}

// gatherEvents downloads an event stream that a script asked for with fetch, or in a worker.
// The browser takes only a whole body, so the stream is cut when it pauses or runs long.
func (p *page) gatherEvents(s *pausedRequest) (*skitter.Response, error) {
	done := make(chan struct{})
	defer close(done)
	live, err := p.openLive(p.watch.ctx, s, done)
	if err != nil {
		return nil, err
	}
	defer live.Body.Close()
	cut := func() { live.Body.Close() }
	overall, pause := time.AfterFunc(p.stepTime()/3, cut), time.AfterFunc(replyTime, cut)
	defer overall.Stop()
	defer pause.Stop()
	resp := &skitter.Response{URL: s.Request.URL, Status: live.StatusCode, Header: live.Header}
	for piece := make([]byte, 32<<10); err == nil; pause.Reset(replyTime) {
		var n int
		n, err = live.Body.Read(piece)
		resp.Body = append(resp.Body, piece[:n]...)
		if len(resp.Body) > p.maxSize {
			return nil, tooLarge("the event stream")
		}
	}
	if !errors.Is(err, io.EOF) {
		p.warnMissing(s, errStreamCut)
	}
	return resp, nil
}

package browser

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/web/weburl"
)

// relayWebSocket passes messages both ways, and returns how the socket was closed.
func (s *socket) relayWebSocket(ctx context.Context) (socketMessage, error) {
	if scheme := weburl.Scheme(s.asked.URL); scheme != "ws" && scheme != "wss" {
		return socketMessage{}, &skitter.Refusal{Fate: skitter.FateScheme, Reason: "a WebSocket needs a ws or wss URL"}
	}
	handshake := &handshake{socket: s, ctx: ctx}
	conn, _, err := websocket.Dial(ctx, s.asked.URL, &websocket.DialOptions{ //nolint:bodyclose // the connection owns the body
		Subprotocols: s.asked.Protocols,
		HTTPClient:   &http.Client{Transport: handshake, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	})
	if err != nil {
		return socketMessage{}, cmp.Or(handshake.err, err) // Dial's own text has the URL's query
	}
	conn.SetReadLimit(int64(min(s.maxSize, maxSocketMessage)))
	sending, stopSending := context.WithCancel(ctx)
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		s.send(sending, conn)
	}()
	err = s.opened(conn.Subprotocol())
	for err == nil {
		var kind websocket.MessageType
		var data []byte
		kind, data, err = conn.Read(ctx)
		if err == nil && kind == websocket.MessageText {
			err = s.receive(socketMessage{Text: string(data)})
		} else if err == nil {
			err = s.receive(socketMessage{Bytes: append([]byte{}, data...)})
		}
	}
	stopSending()
	<-sent
	_ = conn.CloseNow() // it may be closed already
	if closed, ok := errors.AsType[websocket.CloseError](err); ok {
		return socketMessage{Code: closed.Code, Text: closed.Reason}, nil
	}
	if s.sentClose != nil {
		return *s.sentClose, nil
	}
	return socketMessage{}, err
}

// A handshake takes the library's request through the crawl's middlewares.
type handshake struct {
	*socket
	ctx context.Context // the socket's, since Dial ends that of its request
	err error
}

// RoundTrip implements [http.RoundTripper].
func (h *handshake) RoundTrip(r *http.Request) (resp *http.Response, _ error) {
	resp, h.err = h.connect(h.ctx, r.URL.String(), r.Header, true)
	return resp, h.err
}

// send writes the page's messages until ctx ends.
func (s *socket) send(ctx context.Context, conn *websocket.Conn) {
	for {
		select {
		case <-ctx.Done():
			return
		case m := <-s.outbox:
			s.lastSent.Store(new(time.Now()))
			// A failure also ends the reading, which reports it.
			switch {
			case m.Op == "close":
				s.sentClose = &m
				_ = conn.Close(m.Code, m.Text)
			case m.Bytes != nil:
				_ = conn.Write(ctx, websocket.MessageBinary, m.Bytes)
			default:
				_ = conn.Write(ctx, websocket.MessageText, []byte(m.Text))
			}
		}
	}
}

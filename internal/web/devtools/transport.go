package devtools

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/coder/websocket"
)

// maxMessage is above any answer that a page within its size limit can cause.
const maxMessage = 512 << 20

// pipe carries messages that each end in a zero byte.
type pipe struct {
	in       io.ReadCloser
	out      io.WriteCloser
	messages *bufio.Reader
}

// OverPipe returns a connection to a browser started with --remote-debugging-pipe.
func OverPipe(in io.ReadCloser, out io.WriteCloser) *Conn {
	return newConn(&pipe{in, out, bufio.NewReaderSize(in, 64<<10)})
}

func (p *pipe) read() (message []byte, err error) {
	for len(message) <= maxMessage {
		part, err := p.messages.ReadSlice(0)
		message = append(message, part...)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.TrimSuffix(message, []byte{0}), err
		}
	}
	return nil, bufio.ErrTooLong
}

func (p *pipe) write(message []byte) error {
	_, err := p.out.Write(append(message, 0))
	return err
}

func (p *pipe) close() {
	_ = p.out.Close()
	_ = p.in.Close()
}

type socket struct{ *websocket.Conn }

// Dial connects to a running browser, by its WebSocket URL or its HTTP address.
// Its errors leave the URL out, since that may hold a token.
func Dial(ctx context.Context, address *url.URL) (*Conn, error) {
	conn, err := dial(ctx, address, &http.Transport{DisableKeepAlives: true})
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	return conn, err
}

func dial(ctx context.Context, address *url.URL, transport http.RoundTripper) (*Conn, error) {
	client := &http.Client{Transport: hostFallback{transport}}
	if address.Scheme == "http" || address.Scheme == "https" {
		var err error
		if address, err = discover(ctx, client, address); err != nil {
			return nil, err
		}
	}
	conn, _, err := websocket.Dial(ctx, address.String(), &websocket.DialOptions{HTTPClient: client}) //nolint:bodyclose // Dial does
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(maxMessage)
	return newConn(socket{conn}), nil
}

// hostFallback repeats a request with "Host: localhost" if it is answered 500. That is
// how Chromium refuses any other host name, such as a container's. The real name is
// tried first, because a gateway in front of a browser routes by it.
type hostFallback struct{ next http.RoundTripper }

func (h hostFallback) RoundTrip(r *http.Request) (*http.Response, error) {
	resp, err := h.next.RoundTrip(r)
	if err != nil || resp.StatusCode != http.StatusInternalServerError {
		return resp, err
	}
	_ = resp.Body.Close()
	r = r.Clone(r.Context())
	r.Host = "localhost"
	return h.next.RoundTrip(r)
}

// discover asks for the WebSocket's path. The host stays the one given: a browser
// in a container does not know its own.
func discover(ctx context.Context, client *http.Client, address *url.URL) (*url.URL, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.JoinPath("json", "version").String(), nil)
	if err != nil {
		return nil, err
	}
	resp, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	var version struct {
		URL string `json:"webSocketDebuggerUrl"`
	}
	if json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(&version) != nil || version.URL == "" {
		return nil, fmt.Errorf("it answered %s, and not as a browser started with --remote-debugging-port does", resp.Status)
	}
	named, err := url.Parse(version.URL)
	if err != nil {
		return nil, err
	}
	found := *address
	found.Path = named.Path
	return &found, nil
}

func (s socket) read() ([]byte, error) {
	_, message, err := s.Read(context.Background())
	return message, err
}

func (s socket) write(message []byte) error {
	return s.Write(context.Background(), websocket.MessageText, message)
}

func (s socket) close() { _ = s.CloseNow() }

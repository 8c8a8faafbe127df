package devtools

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// fakeBrowser is the far end of a pipe.
type fakeBrowser struct {
	in  *bufio.Reader
	out *io.PipeWriter
}

func newPipe(t *testing.T) (*Conn, fakeBrowser) {
	fromBrowser, browserOut := io.Pipe()
	browserIn, toBrowser := io.Pipe()
	conn := OverPipe(fromBrowser, toBrowser)
	t.Cleanup(conn.Close)
	return conn, fakeBrowser{bufio.NewReader(browserIn), browserOut}
}

func (b fakeBrowser) read() string {
	message, _ := b.in.ReadString(0)
	return strings.TrimSuffix(message, "\x00")
}

func (b fakeBrowser) say(message string) { _, _ = io.WriteString(b.out, message+"\x00") }

// start makes a call, and returns where its result or error arrives.
func start(ctx context.Context, s Session, method string) <-chan string {
	done := make(chan string, 1)
	go func() {
		var result struct{ Text string }
		if err := s.Call(ctx, method, Params{"n": 1}, &result); err != nil {
			result.Text = err.Error()
		}
		done <- result.Text
	}()
	return done
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %.200s, want %.200s", got, want)
	}
}

func TestAnswersFindTheirCallsInAnyOrder(t *testing.T) {
	conn, browser := newPipe(t)
	first := start(t.Context(), conn.Browser(), "First")
	equal(t, browser.read(), `{"id":1,"method":"First","params":{"n":1}}`)
	second := start(t.Context(), conn.Session("tab"), "Second")
	equal(t, browser.read(), `{"id":2,"sessionId":"tab","method":"Second","params":{"n":1}}`)
	long := strings.Repeat("x", 200<<10) // several of the reader's buffers
	browser.say(`{"id":2,"result":{"text":"` + long + `"}}`)
	browser.say(`{"id":1,"error":{"message":"no such method"}}`)
	equal(t, <-second, long)
	equal(t, <-first, "First: no such method")
}

func TestEventsReachOnlyTheirSessionsListener(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn, browser := newPipe(t)
		var heard []string
		stop := conn.Session("tab").Listen(func(e Event) { heard = append(heard, e.Method+string(e.Params)) })
		browser.say(`{"sessionId":"tab","method":"A","params":{}}`)
		browser.say(`{"sessionId":"other","method":"B"}`)
		browser.say(`{"sessionId":"tab","method":"C"}`)
		synctest.Wait()
		stop()
		browser.say(`{"sessionId":"tab","method":"D"}`)
		synctest.Wait()
		equal(t, fmt.Sprint(heard), "[A{} C]")
	})
}

func TestAFrozenBrowserHoldsNoCallPastItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn, browser := newPipe(t)
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Minute, errors.New("too slow"))
		defer cancel()
		written := start(ctx, conn.Browser(), "Written")
		synctest.Wait()
		equal(t, <-start(ctx, conn.Browser(), "Queued"), "too slow")
		equal(t, <-written, "too slow")

		browser.read()
		browser.say(`{"id":1,"result":{"text":"late"}}`)
		next := start(t.Context(), conn.Browser(), "Next")
		browser.read()
		browser.say(`{"id":3,"result":{"text":"thawed"}}`)
		equal(t, <-next, "thawed")
	})
}

func TestTheEndOfTheConnectionEndsEveryCall(t *testing.T) {
	for _, end := range []func(fakeBrowser){
		func(b fakeBrowser) { b.out.Close() },
		func(b fakeBrowser) { b.say("not JSON") },
	} {
		conn, browser := newPipe(t)
		waiting := start(t.Context(), conn.Browser(), "Waiting")
		browser.read()
		end(browser)
		<-conn.Gone()
		equal(t, <-waiting, ErrGone.Error())
		equal(t, <-start(t.Context(), conn.Browser(), "Later"), ErrGone.Error())
	}
}

func TestDialKeepsTheAddressOutOfItsErrors(t *testing.T) {
	s := httptest.NewServer(http.NotFoundHandler())
	address, _ := url.Parse(s.URL + "/?token=secret")
	for _, want := range []string{"404", "refused"} {
		_, err := Dial(t.Context(), address)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want %s", err, want)
		}
		s.Close()
	}
}

// DialAt is Dial with every host name leading to listener, for the tests that start a browser.
func DialAt(ctx context.Context, address *url.URL, listener string) (*Conn, error) {
	return dial(ctx, address, &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, listener)
	}})
}

package browser_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"

	"github.com/skitter/skitter"
)

// echoSocket greets with the request's cookie, echoes two messages, and closes.
func echoSocket(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"chat"}})
	if err != nil {
		return
	}
	defer conn.Close(4000, "bye")
	_ = conn.Write(r.Context(), websocket.MessageText, []byte(r.Header.Get("Cookie")))
	for range 2 {
		kind, data, _ := conn.Read(r.Context())
		_ = conn.Write(r.Context(), kind, data)
	}
}

const chat = add + `<script>document.cookie = "user=ada";
	const socket = new WebSocket("/socket", ["chat"]);
	socket.binaryType = "arraybuffer";
	socket.onopen = () => { add(socket.protocol); socket.send(new Uint8Array([0, 255])); socket.send("\u00e9") };
	socket.addEventListener("message", ({data}) => add(typeof data === "string" ? data : new Uint8Array(data).join("+")));
	socket.onclose = (e) => { add(e.code + e.reason); document.body.id = "done" }</script>`

func TestAWebSocketWorksDirectlyAndThroughAProxy(t *testing.T) {
	s := newSite(t, map[string]string{"/page": chat})
	s.HandleFunc("/socket", echoSocket)
	var tunnels atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			(&httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}}).ServeHTTP(w, r)
			return
		}
		tunnels.Add(1)
		server, _ := net.Dial("tcp", s.Listener.Addr().String())
		client, _, _ := http.NewResponseController(w).Hijack()
		defer server.Close()
		defer client.Close()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go io.Copy(server, client) //nolint:errcheck // it ends with the tunnel
		_, _ = io.Copy(client, server)
	}))
	defer proxy.Close()
	for _, via := range []string{"", proxy.URL} {
		r := rendered(s.URL+"/page", skitter.Render{WaitFor: "#done"})
		r.Proxy = via
		equal(t, "messages", texts(tripTo(r).run(t, nil).page(t), "li"), "chat,user=ada,0+255,é,4000bye")
	}
	equal(t, "tunnels", tunnels.Load(), 1)
}

func TestAWebSocketWorksInAFrameOfAnotherSite(t *testing.T) {
	s := newSite(t, map[string]string{"/chat": chat})
	s.HandleFunc("/socket", echoSocket)
	outer := newSite(t, map[string]string{"/page": `<iframe src="` + s.elsewhere() + `/chat"></iframe>`})
	contains(t, texts(visit(t, outer.URL+"/page", skitter.Render{WaitFor: "#done"}), "li"), "0+255,é,4000bye")
}

func TestEventStreamsArriveAndResume(t *testing.T) {
	private := newSite(t, nil)
	s := newSite(t, map[string]string{"/page": add + `<script>
		const source = new EventSource("/moved");
		source.onmessage = (e) => add(e.data.replace("\n", "+"));
		source.addEventListener("last", async (e) => {
			add(e.data);
			add((await (await fetch("/once", {headers: {Accept: "text/event-stream"}})).text()).trim());
			const other = new EventSource("` + private.URL + `/events");
			other.onmessage = (e) => add("leaked");
			other.onerror = () => document.body.id = "done";
		})</script>`, "/once": "data: whole\n\n"})
	events := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		if id := r.Header.Get("Last-Event-ID"); id != "" {
			fmt.Fprintf(w, "event: last\r\ndata: after %s\r\n\r\n", id)
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
			return
		}
		fmt.Fprint(w, ": comment\nretry: 1\nid: 7\ndata: a\ndata:b\n\n")
	}
	s.Handle("/moved", http.RedirectHandler("/events", http.StatusFound))
	s.HandleFunc("/events", events)
	private.HandleFunc("/events", events)
	tr := tripTo(rendered(s.URL+"/page", skitter.Render{WaitFor: "#done"})).run(t, nil)
	equal(t, "events", texts(tr.page(t), "li"), "a+b,after 7,data: whole")
	equal(t, "warned", strings.Contains(tr.log.String(), "does not allow this page's origin"), true)
}

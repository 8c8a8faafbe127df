package download

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

const chunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"

var sloppy = map[string]string{
	"bare LF":              "HTTP/1.1 200 OK\nContent-Length: 2\n\nok",
	"mixed line ends":      "HTTP/1.1 200 OK\r\nContent-Length: 2\n\r\nok",
	"no reason":            "HTTP/1.1 200\r\nContent-Length: 2\r\n\r\nok",
	"no status":            "HTTP/1.1\r\n\r\nok",
	"no version":           "HTTP 200 OK\r\n\r\nok",
	"lower case, padded":   "http/1.1 \t 200  Fine\r\ncontent-LENGTH :  2 \r\n\r\nokay",
	"glued reason":         "HTTP/1.1 200OK\r\n\r\nok",
	"blank lines first":    "\r\n\r\n" + ok,
	"BOM first":            "\ufeff" + ok,
	"until close":          "HTTP/1.0 200 OK\r\n\r\nok",
	"interim":              "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Hints\r\nContent-Length: 9\r\n\r\n" + ok,
	"repeated length":      "HTTP/1.1 200 OK\r\nContent-Length: 2\r\nContent-Length: 2, 02\r\n\r\nokay",
	"nonsense length":      "HTTP/1.1 200 OK\r\nContent-Length: -1\r\n\r\nok",
	"long line":            "HTTP/1.1 200 OK\r\nX: " + strings.Repeat("x", 100_000) + "\r\n\r\nok",
	"chunks":               chunked + "1\r\no\r\n1\r\nk\r\n0\r\n\r\n",
	"chunks, sloppy":       chunked + "01 ; a=b\no\n\r\n 1\t\r\nk\n000\n\n",
	"chunks, trailers":     chunked + "2\r\nok\r\n0\r\nSum: 1\r\nodd\r\n\r\n",
	"chunks, no last CRLF": chunked + "2\r\nok\r\n0\r\n",
	"chunks beat a length": "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nTransfer-Encoding: Chunked, chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n",
}

func TestSloppyResponsesAreRead(t *testing.T) {
	for name, response := range sloppy {
		t.Run(name, func(t *testing.T) {
			if resp := wantBody(t, newClient(t, Config{}), Request{URL: serveOnce(t, response).url}, "ok"); resp.Status != http.StatusOK {
				t.Errorf("status %d", resp.Status)
			}
		})
	}
}

func TestHeaderLines(t *testing.T) {
	s := serveOnce(t, "HTTP/1.1 302 Found\r\nNo colon\r\nCache\u2011Control: x\r\n: empty\r\nodd_name.1: v\r\n"+
		"Folded: a\r\n b\r\n\tc\r\nLocation: /k\xf6ln x\xc2\xa0\r\nSet-Cookie: a={\"b\": 1}\r\nEmpty:\r\nset-cookie: c=\xff\rd\x00e\r\n\r\n")
	got := mustDo(t, newClient(t, Config{}), Request{URL: s.url})
	want := http.Header{
		"Odd_name.1": {"v"}, "Folded": {"a b c"}, "Location": {"/k\xf6ln x\xc2\xa0"},
		"Set-Cookie": {`a={"b": 1}`, "c=\xff d e"}, "Empty": {""},
		"Connection": {"close"}, // added, since only the end of the connection ends the body
	}
	if !reflect.DeepEqual(got.Header, want) {
		t.Errorf("got %q\nwant %q", got.Header, want)
	}
	if got.Status != http.StatusFound || got.Protocol != "HTTP/1.1" || got.RemoteAddr.String() != s.addr || got.TLS != nil {
		t.Errorf("got %+v", got)
	}
}

func TestBrokenResponsesAreErrors(t *testing.T) {
	for name, c := range map[string]struct {
		response string
		kind     Kind
	}{
		"silence":        {"", KindLost},
		"cut head":       {"HTTP/1.1 200 OK\r\nContent-Le", KindLost},
		"not HTTP":       {"SSH-2.0-OpenSSH_9.2\r\n", KindProtocol},
		"huge status":    {"HTTP/1.1 20000 OK\r\n\r\n", KindProtocol},
		"two lengths":    {"HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nok", KindProtocol},
		"bad chunk size": {chunked + "<html>\r\n", KindProtocol},
		"chunk overflow": {chunked + "ffffffffffffffff\r\n", KindProtocol},
		"absurd length":  {"HTTP/1.1 200 OK\r\nContent-Length: 9000000000000000000\r\n\r\nok", KindTruncated},
	} {
		t.Run(name, func(t *testing.T) {
			e := wantFailure(t, newClient(t, Config{}), Request{URL: serveOnce(t, c.response).url}, c.kind, "")
			if !e.Sent() || e.Temporary() == (c.kind == KindProtocol) {
				t.Errorf("sent %v, temporary %v", e.Sent(), e.Temporary())
			}
		})
	}
}

func TestAPartIsAnErrorUnlessItWasAskedFor(t *testing.T) {
	part := func(of string) string {
		return serveOnce(t, "HTTP/1.1 206 Part\r\nContent-Length: 2\r\nContent-Range: "+of+"\r\n\r\nok").url
	}
	c := newClient(t, Config{})
	wantFailure(t, c, Request{URL: part("bytes 0-1/9")}, KindTruncated, "bytes 0-1/9")
	wantFailure(t, c, Request{URL: part("bytes 7-8/*")}, KindTruncated, "only a part")
	for _, r := range []Request{
		{URL: part("bytes 0-1/2")}, {URL: part("items 0-1/9")}, {URL: part("bytes 0-1/9"), AllowTruncated: true},
		{URL: part("bytes 0-1/9"), Header: http.Header{"Range": {"bytes=0-1"}}},
	} {
		if resp := mustDo(t, c, r); string(resp.Body) != "ok" || resp.Truncated != r.AllowTruncated {
			t.Errorf("%s gave %q, truncated: %v", resp.Header.Get("Content-Range"), resp.Body, resp.Truncated)
		}
	}
}

func TestGzipAsATransferCodingIsLeftToBeUndone(t *testing.T) {
	s := serveOnce(t, "HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip, chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n")
	if resp := wantBody(t, newClient(t, Config{}), Request{URL: s.url}, "ok"); resp.Header.Get("Content-Encoding") != "gzip" {
		t.Errorf("the header is %q", resp.Header)
	}
}

func TestACutAnywhereIsAnError(t *testing.T) {
	c := newClient(t, Config{})
	for _, whole := range []string{ok, chunked + "2\r\nok\r\n0a\r\n0123456789\r\n0\r\n"} {
		for n := range len(whole) {
			if resp, err := c.Do(t.Context(), &Request{URL: serveOnce(t, whole[:n]).url}); err == nil {
				t.Errorf("%q gave the page %q", whole[:n], resp.Body)
			}
		}
	}
}

func TestEndlessResponsesHitALimit(t *testing.T) {
	const status = "HTTP/1.1 200 OK\r\n"
	filler := strings.Repeat("x", 1000)
	for name, c := range map[string]struct {
		start, piece string
		kind         Kind
		mention      string
	}{
		"header line":   {status + "X: ", filler, KindTooLarge, "256 KiB"},
		"header lines":  {status, "X: " + filler + "\r\n", KindTooLarge, "256 KiB"},
		"interim":       {"", "HTTP/1.1 100 Continue\r\n\r\n", KindProtocol, "interim"},
		"large interim": {"", "HTTP/1.1 103 Hints\r\nX: " + strings.Repeat(filler, 100) + "\r\n\r\n", KindTooLarge, "256 KiB"},
		"blank lines":   {"", "\r\n", KindProtocol, "not HTTP"},
		"body":          {status + "\r\n", filler, KindTooLarge, "DOWNLOAD_MAXSIZE"},
		"declared body": {status + "Content-Length: 100001\r\n\r\n", filler, KindTooLarge, "100001 bytes"},
		"chunks":        {chunked, "3e8\r\n" + filler + "\r\n", KindTooLarge, "DOWNLOAD_MAXSIZE"},
		"chunk line":    {chunked + "1;", filler, KindTooLarge, "framing"},
		"extensions":    {chunked, "1;" + filler + "\r\nx\r\n", KindTooLarge, "framing"},
		"chunk gaps":    {chunked, strings.Repeat("\r\n", 500), KindTooLarge, "framing"},
		"trailers":      {chunked + "0\r\n", "X: " + filler + "\r\n", KindTooLarge, "framing"},
	} {
		t.Run(name, func(t *testing.T) {
			r := Request{URL: serveEndless(t, c.start, c.piece, 0).url, MaxSize: 100_000, AllowTruncated: true}
			wantFailure(t, newClient(t, Config{}), r, c.kind, c.mention)
		})
	}
}

func TestDrippingHitsTheTimeout(t *testing.T) {
	for _, start := range []string{"HTTP/1.1 200 OK\r\nX: ", "HTTP/1.1 200 OK\r\n\r\n"} {
		r := Request{URL: serveEndless(t, start, "x", time.Millisecond).url, Timeout: 50 * time.Millisecond, AllowTruncated: true}
		if e := wantFailure(t, newClient(t, Config{}), r, KindTimeout, "DOWNLOAD_TIMEOUT"); !e.Temporary() {
			t.Error("a timeout is worth a retry")
		}
	}
}

func TestResponsesWithoutABody(t *testing.T) {
	for _, c := range [][2]string{{"HEAD", "200"}, {"GET", "204"}, {"GET", "304"}} {
		s, client := serveAlways(t, "HTTP/1.1 "+c[1]+"\r\nContent-Length: 500\r\n\r\n"), newClient(t, Config{})
		for range 2 {
			wantBody(t, client, Request{Method: c[0], URL: s.url, MaxSize: 1}, "")
		}
		if n := s.accepted.Load(); n != 1 {
			t.Errorf("%v used %d connections", c, n)
		}
	}
}

func TestRequestOnTheWire(t *testing.T) {
	s := serve(t, func(p peer) { p.say("HTTP/1.1 200 OK\r\n\r\n" + p.request()) })
	c := newClient(t, Config{})
	wantBody(t, c, Request{
		URL:    "http://me:p%40ss@" + s.addr + "//a/%zz|%2f^?q={%}&#fragment",
		Header: http.Header{"x-raw": {"\xff", "2"}, "Accept": {"*/*"}, "content-length": {"9"}, "Proxy-Authorization": {"secret"}},
	}, "GET //a/%zz|%2f^?q={%}& HTTP/1.1\r\nHost: "+s.addr+"\r\nAccept: */*\r\nx-raw: \xff\r\nx-raw: 2\r\nAuthorization: Basic bWU6cEBzcw==\r\n\r\n")
	wantBody(t, c, Request{
		Method: "POST", URL: "http://me@" + s.addr + "/?", BindAddress: "127.0.0.1",
		Header: http.Header{"Host": {"shop.test"}, "Authorization": {"Bearer x"}, "Transfer-Encoding": {"chunked"}},
	}, "POST /? HTTP/1.1\r\nHost: shop.test\r\nAuthorization: Bearer x\r\nContent-Length: 0\r\n\r\n")
}

func TestRequestBodies(t *testing.T) {
	s := httptest.NewServer(http.HandlerFunc(echo))
	defer s.Close()
	c := newClient(t, Config{})
	for _, size := range []int{1, 4000, 4096, 3 << 20} {
		body := strings.Repeat("b", size)
		wantBody(t, c, Request{Method: "PUT", URL: s.URL + "/", Body: []byte(body)}, "/"+body)
	}
}

func TestUnsendableRequestsAreRefused(t *testing.T) {
	s, c := serveAlways(t, ok), newClient(t, Config{})
	for _, r := range []Request{
		{URL: s.url, Header: http.Header{"X": {"secret\r\nY: b"}}},
		{URL: s.url, Header: http.Header{"X": {"secret\x00"}}},
		{URL: s.url, Header: http.Header{"X\r\nY": {"b"}}},
		{URL: s.url, Header: http.Header{"Authorization: secret": {""}}},
		{URL: s.url, Header: http.Header{"": {"b"}}},
		{URL: s.url, Header: http.Header{"Host": {"a/b"}}},
		{URL: s.url, Method: "GET / HTTP/1.1\r\n"},
		{URL: s.url, BindAddress: "eth0"},
		{URL: s.url, BindAddress: "::1"},
		{URL: s.url + "/a b"},
		{URL: s.url + "/a\r\nX:y"},
		{URL: "http:///"},
		{URL: "http:"},
		{URL: "http://me:secret@127.0.0.1:99999/"},
	} {
		if e := wantFailure(t, c, r, KindInvalid, ""); e.Sent() || e.Temporary() {
			t.Errorf("%+v: sent %v, temporary %v", r, e.Sent(), e.Temporary())
		}
	}
	wantFailure(t, c, Request{URL: "ftp://me:secret@" + s.addr}, KindScheme, "http:")
	if s.accepted.Load() != 0 {
		t.Error("the server was contacted")
	}
}

// FuzzResponse checks that no response panics or yields a header that could not
// be sent back, and that how the bytes are split into packets changes nothing.
func FuzzResponse(f *testing.F) {
	for _, response := range sloppy {
		f.Add(response[:min(len(response), 200)])
	}
	read := func(from io.Reader) (head, string, bool) {
		w := wire{in: bufio.NewReaderSize(from, wireBufferSize)}
		h, err := w.readHead()
		if err != nil {
			return head{}, "", false
		}
		body, _, _, err := new(exchange).framing(&h, w.in)
		if err != nil {
			return h, "", false
		}
		data, err := io.ReadAll(body)
		return h, string(data), err == nil
	}
	f.Fuzz(func(t *testing.T, response string) {
		h, body, whole := read(strings.NewReader(response))
		h2, body2, whole2 := read(iotest.OneByteReader(strings.NewReader(response)))
		if !reflect.DeepEqual(h, h2) || body != body2 || whole != whole2 {
			t.Fatalf("at once: %v %q %v\nby bytes: %v %q %v", h, body, whole, h2, body2, whole2)
		}
		for name, values := range h.header {
			if strings.ContainsAny(name+strings.Join(values, ""), "\r\n\x00") {
				t.Fatalf("%q: %q", name, values)
			}
		}
	})
}

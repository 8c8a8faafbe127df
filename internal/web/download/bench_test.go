package download

import (
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"
)

const pageSize = 34_000

// BenchmarkPage fetches a page over a kept connection, beside net/http doing the
// same. The server's own work is in both figures.
func BenchmarkPage(b *testing.B) {
	response := fmt.Appendf(nil, "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nDate: Mon, 05 Jan 2026 10:00:00 GMT\r\n"+
		"Cache-Control: no-cache\r\nServer: test\r\nContent-Length: %d\r\n\r\n%s", pageSize, page(pageSize))
	url := serve(b, func(p peer) {
		for p.request() != "" {
			_, _ = p.Write(response)
		}
	}).url + "/p/1"
	header := http.Header{"User-Agent": {"skitter"}, "Accept": {"text/html"}, "Accept-Encoding": {AcceptEncoding}}

	b.Run("direct", func(b *testing.B) {
		c, r := newClient(b, Config{}), &Request{URL: url, Header: header, Timeout: time.Minute}
		b.ReportAllocs()
		for b.Loop() {
			if _, err := c.Do(b.Context(), r); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("nethttp", func(b *testing.B) {
		c := &http.Client{Transport: &http.Transport{}, Timeout: time.Minute}
		defer c.CloseIdleConnections()
		b.ReportAllocs()
		for b.Loop() {
			r, _ := http.NewRequestWithContext(b.Context(), http.MethodGet, url, nil)
			r.Header = header
			resp, err := c.Do(r)
			if err != nil {
				b.Fatal(err)
			}
			_, err = io.ReadFull(resp.Body, make([]byte, resp.ContentLength))
			resp.Body.Close()
			if err != nil {
				b.Fatal(err)
			}
		}
	})
}

func BenchmarkDecompress(b *testing.B) {
	for _, coding := range []string{"gzip", "br", "zstd"} {
		packed := []byte(compress(coding, page(pageSize)))
		b.Run(coding, func(b *testing.B) {
			b.SetBytes(pageSize)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Decompress(http.Header{"Content-Encoding": {coding}}, packed, 0, nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

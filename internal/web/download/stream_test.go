package download

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

func into(w io.Writer) func() (io.Writer, error) {
	return func() (io.Writer, error) { return w, nil }
}

func clientAndServer(t *testing.T, handle http.HandlerFunc) (*Client, string) {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	c, err := New(Config{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c, server.URL + "/"
}

func TestSinkGetsPlainBytes(t *testing.T) {
	plain := digits(300_000)
	for _, test := range []struct {
		coding string
		pack   func(io.Writer) io.WriteCloser
	}{
		{"gzip", func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }},
		{"deflate", func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) }},
		{"deflate", func(w io.Writer) io.WriteCloser { z, _ := flate.NewWriter(w, 1); return z }},
		{"br", func(w io.Writer) io.WriteCloser { return brotli.NewWriter(w) }},
		{"zstd", func(w io.Writer) io.WriteCloser { z, _ := zstd.NewWriter(w); return z }},
	} {
		t.Run(test.coding, func(t *testing.T) {
			var packed, sink bytes.Buffer
			z := test.pack(&packed)
			_, _ = io.WriteString(z, plain)
			z.Close()
			c, url := clientAndServer(t, func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Encoding", test.coding)
				if r.URL.Path == "/cut" {
					_, _ = w.Write(packed.Bytes()[:packed.Len()/2])
					return
				}
				_, _ = w.Write(packed.Bytes())
			})
			resp := mustDo(t, c, Request{URL: url, Sink: into(&sink)})
			if sink.String() != plain || resp.Streamed != int64(packed.Len()) {
				t.Errorf("the sink got %d bytes out of %d", sink.Len(), resp.Streamed)
			}
			wantFailure(t, c, Request{URL: url, Sink: into(io.Discard), MaxSinkSize: 200_000}, KindTooLarge, "limit of 200000")
			wantFailure(t, c, Request{URL: url + "cut", Sink: into(io.Discard)}, KindTruncated, "cut short")
		})
	}
}

func TestSinkOutlastsTheTimeoutWhileItFlows(t *testing.T) {
	const timeout = time.Second
	c, url := clientAndServer(t, func(w http.ResponseWriter, r *http.Request) {
		piece := make([]byte, stride)
		if r.URL.Path == "/drip" {
			piece = piece[:1]
		}
		for start := time.Now(); time.Since(start) < timeout*3/2 && r.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
			_, _ = w.Write(piece)
			w.(http.Flusher).Flush()
		}
	})
	mustDo(t, c, Request{URL: url, Sink: into(io.Discard), Timeout: timeout})
	wantFailure(t, c, Request{URL: url + "drip", Sink: into(io.Discard), Timeout: timeout / 10}, KindTimeout, "DOWNLOAD_TIMEOUT")
}

package conditional

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/builtin/exchange"
)

func TestARequestMayForbidKeeping(t *testing.T) {
	for control, want := range map[string]bool{"no-cache": true, "no-store": false} {
		if r := (&skitter.Request{Method: http.MethodGet, URL: "http://a.test/", Header: http.Header{"Cache-Control": {control}}}); isPlainGet(r) != want {
			t.Errorf("%s: kept is %v", control, !want)
		}
	}
}

func TestWhichPagesAreKept(t *testing.T) {
	const noon, later = "Fri, 02 Jan 2026 12:00:00 GMT", "Fri, 02 Jan 2026 12:00:01 GMT"
	for _, c := range []struct {
		header http.Header
		want   bool
	}{
		{http.Header{}, false},
		{http.Header{"Etag": {`W/"1"`}}, true},
		{http.Header{"Etag": {`"1"`}, "Cache-Control": {"private, No-Store"}}, false},
		{http.Header{"Last-Modified": {noon}, "Date": {later}}, true},
		{http.Header{"Last-Modified": {noon}, "Date": {noon}}, false},
		{http.Header{"Last-Modified": {"yesterday"}, "Date": {noon}}, false},
	} {
		if got := isWorthKeeping(&skitter.Response{Status: http.StatusOK, Header: c.header, Body: []byte("x")}); got != c.want {
			t.Errorf("%v: kept is %v", c.header, got)
		}
	}
}

func TestAResumedRunAddsToItsPagesWithinTheLimit(t *testing.T) {
	dir := t.TempDir()
	for i := range byte(3) {
		s, err := openStore(dir, 1, 150)
		if err != nil {
			t.Fatal(err)
		}
		kept, err := s.put(skitter.Fingerprint{i}, newPage(exchange.Exchange{Header: http.Header{"Etag": {"1"}, "Set-Cookie": {"secret"}}, Body: []byte{i}}))
		if kept != (i < 3) || err != nil || s.close() != nil {
			t.Fatal(kept, err)
		}
	}
	s, _ := openStore(dir, 2, 20)
	defer s.close()
	for i := range byte(3) {
		p := s.get(skitter.Fingerprint{i})
		if p.unpack() != nil || len(p.Body) != 1 || p.Body[0] != i || len(p.Header) != 1 {
			t.Errorf("page %d: %q, %v", i, p.Body, p.Header)
		}
		if kept, _ := s.put(skitter.Fingerprint{i}, p); kept {
			t.Error("a page past the limit was kept")
		}
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "1"), []byte("skitter pages 2\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := openStore(dir, 2, 0); err == nil || !strings.Contains(err.Error(), "newer skitter") {
		t.Error(err)
	}
}

package httpcache

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/builtin/exchange"
)

func sampleEntry() *entry {
	return &entry{
		Method: "GET", URL: "https://a.test/", Stored: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), Varies: []string{"Accept"}, Variant: "v",
		Exchange: exchange.Exchange{
			Status: 200, Protocol: "HTTP/2.0", Header: http.Header{"Set-Cookie": {"a=\xe9", "b=2"}}, Body: []byte("one\n\ntwo"),
			Rendering: &skitter.Rendering{MovedTo: "https://a.test/b"}, FinalURL: "https://a.test/b",
		},
	}
}

func TestAnEntryComesBackWhole(t *testing.T) {
	for _, compress := range []bool{false, true} {
		s, key := newStore(t.TempDir(), "shop", compress), skitter.Fingerprint{1}
		if err := s.write(key, sampleEntry()); err != nil {
			t.Fatal(err)
		}
		if got, err := s.read(key); err != nil || !reflect.DeepEqual(got, sampleEntry()) {
			t.Errorf("compress=%v: %+v, %v", compress, got, err)
		}
	}
}

func TestAnEntryThatIsCutAnywhereIsRefused(t *testing.T) {
	var file bytes.Buffer
	if err := sampleEntry().encode(&file); err != nil {
		t.Fatal(err)
	}
	for n := range file.Len() {
		if _, err := unpack(file.Bytes()[:n]); err == nil {
			t.Errorf("the first %d of %d bytes were accepted", n, file.Len())
		}
	}
}

func TestARenderedEntryNeedsNoRendering(t *testing.T) {
	const rest = "\n<p>"
	e, err := unpack(fmt.Appendf(nil, `{"status":200,"rendered":true,"crc32":%d}`+"\n"+rest, crc32.ChecksumIEEE([]byte(rest))))
	if err != nil || !e.response().Rendered || string(e.Body) != "<p>" {
		t.Errorf("%+v, %v", e, err)
	}
}

func TestNoSpiderNameLeadsOutOfTheCache(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"..", "../x", "/etc", `..\x`} {
		if s := newStore(dir, name, false); filepath.Dir(s.dir) != dir {
			t.Errorf("%q is kept in %s", name, s.dir)
		}
	}
}

func TestAMarkThatCannotBeReadCountsAsAChange(t *testing.T) {
	s, key, later := newStore(t.TempDir(), "shop", false), changeKey("https://a.test/"), time.Now().Add(time.Hour)
	if s.changedSince(key, time.Time{}) {
		t.Error("changed without a mark")
	}
	if err := s.markChanged(key); err != nil || !s.changedSince(key, time.Time{}) || s.changedSince(key, later) {
		t.Errorf("the mark has the wrong time: %v", err)
	}
	if err := os.WriteFile(s.path(key), []byte("2026-"), 0o600); err != nil || !s.changedSince(key, later) {
		t.Errorf("a torn mark was ignored: %v", err)
	}
}

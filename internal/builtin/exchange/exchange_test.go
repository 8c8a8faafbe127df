package exchange

import (
	"net/http"
	"reflect"
	"testing"
)

func TestWhichVersionsA304Confirms(t *testing.T) {
	header := func(tag, modified string) http.Header {
		h := http.Header{}
		for name, value := range map[string]string{"ETag": tag, "Last-Modified": modified} {
			if value != "" {
				h.Set(name, value)
			}
		}
		return h
	}
	for _, c := range []struct {
		kept, fresh http.Header
		want        bool
	}{
		{header("", "Monday"), header("", ""), true},
		{header("", "Monday"), header("", "Monday"), true},
		{header("", "Monday"), header("", "Sunday"), false},
		{header("1", "Monday"), header("1", "Sunday"), true},
		{header("1", "Monday"), header("2", "Sunday"), false},
	} {
		e := Exchange{Header: c.kept.Clone()}
		if got := e.Revalidate(c.fresh); got != c.want || !got && !reflect.DeepEqual(e.Header, c.kept) {
			t.Errorf("%v after %v: %v, leaving %v", c.fresh, c.kept, got, e.Header)
		}
	}
}

func TestA304DoesNotChangeHowTheBodyIsRead(t *testing.T) {
	e := Exchange{Header: http.Header{"Content-Encoding": {"gzip"}, "Age": {"60"}, "Expires": {"Monday"}}}
	e.Revalidate(http.Header{"Content-Encoding": {"br"}, "Content-Length": {"0"}, "Expires": {"Friday"}})
	if want := (http.Header{"Content-Encoding": {"gzip"}, "Expires": {"Friday"}}); !reflect.DeepEqual(e.Header, want) {
		t.Errorf("got %v", e.Header)
	}
}

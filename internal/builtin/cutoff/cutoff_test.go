package cutoff

import (
	"net/http"
	"strings"
	"testing"

	"github.com/skitter/skitter"
)

func TestPossible(t *testing.T) {
	const sized, chunked, unframed = "Content-Length: 1", "Server: x", "Connection: close"
	for _, c := range []struct {
		format, framing, body string
		want                  bool
	}{
		{"html", sized, "<html><p>1", false},
		{"html", chunked, "<p>1", false},
		{"html", chunked, "<HTML><p>1", true},
		{"html", unframed, "<p>1", true},
		{"html", unframed, "<html><p>1</HTML><!-- 3 ms -->", false},
		{"json", unframed, `{"a": [1]}`, false},
		{"json", chunked, `{"a": {}`, true},
		{"xml", sized, "<a><b>1</b>", true},
		{"xml", sized, `<?xml version="1.0"?>`, true},
		{"xml", unframed, "<a><b>1<br></a><b>Warning", false},
		{"csv", unframed, "a,b\n1,2\n", true},
		{"csv", chunked, "a,b\n1,2", false},
		{"csv", sized, "a,b,c\n1,2,3\n4,5", true},
		{"csv", sized, "a,b,c\nx,2,3\ny", true},
		{"csv", sized, "a,b\n1,2\n3,\"x\ny", true},
		{"csv", sized, "a,b,c\n1,2,3\n4,5\n", false},
		{"csv", sized, "a,b,c\n1,2\n3,4,5\n6,7", false},
		{"csv", sized, "a,b,c\n1,2,3\nTotal,2", false},
		{"csv", sized, "a,b,c\nx,2,3\n\nA note", false},
	} {
		name, value, _ := strings.Cut(c.framing, ": ")
		resp := &skitter.Response{Status: 200, Header: http.Header{"Content-Type": {"text/" + c.format}, name: {value}}, Body: []byte(c.body)}
		if got := Possible(resp); got != c.want {
			t.Errorf("%s, %s, %q: got %v", c.format, c.framing, c.body, got)
		}
	}
}

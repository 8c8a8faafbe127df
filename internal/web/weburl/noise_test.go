package weburl

import "testing"

func TestWithoutParams(t *testing.T) {
	const site = "https://shop.example"
	for written, want := range map[string]string{
		"/a": "/a", "/a?PHPSESSID=1f": "/a", "/a?x=1&utm_source=mail&y=2#top": "/a?x=1&y=2#top", "/a?gclid": "/a",
		"/a;jsessionid=1F.node2?x=1": "/a?x=1", "/a;v=2;JSESSIONID=1/b": "/a;v=2/b", "/(S(lit3py55)A(x_1))/cart": "/cart",
		"/viewtopic.php?t=5&sid=0123456789abcdef0123456789abcdef": "/viewtopic.php?t=5",
		"/story?sid=0123456789abcdef0123456789abcdef":             "/story?sid=0123456789abcdef0123456789abcdef",
		"/a?CFID=1&CFTOKEN=2":                                     "/a", "/a?cfid=1": "/a?cfid=1", "/map?utm_zone=33": "/map?utm_zone=33",
		"/story?sid=17":      "/story?sid=17",
		"/a?myutm_x=1&ref=b": "/a?myutm_x=1&ref=b", "/wiki/(Song)/x": "/wiki/(Song)/x", "/a?q=utm_source=1": "/a?q=utm_source=1",
	} {
		if got := WithoutParams(site+written, NoiseParams); got != site+want {
			t.Errorf("%s gives %s, want %s", written, got, want)
		}
	}
}

package coverage

import "testing"

func TestListOf(t *testing.T) {
	const site = "https://shop2.example:8443"
	for path, want := range map[string]string{
		"/list": "/list", "/list?page=2": "/list", "/list/": "/list", "/list/7": "/list", "/list/page/2/": "/list",
		"/list/page-2.html": "/list", "/list_p3.htm": "/list", "/list/index2.html": "/list",
		"/": "", "/page/2": "", "/homepage": "/homepage", "/shop/lamps": "/shop/lamps",
	} {
		if got := ListOf(site + path); got != site+want {
			t.Errorf("%s is of the list %s", path, got)
		}
	}
}

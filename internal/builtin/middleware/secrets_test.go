package middleware_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
)

type licensedSpider struct {
	*spider
	License string `arg:"license,secret"`
}

func TestASecretArgumentStaysInTheAllowedDomains(t *testing.T) {
	const license = "hunter2"
	proxy := serve(t, routes{"*": ok(""), "/robots.txt": moved(301, "http://cdn.test/rules"), "/away": moved(302, "http://cdn.test/moved")})
	s := &licensedSpider{spider: visiting("http://shop.test/"), License: license}
	s.domains = []string{"shop.test"}
	s.then = func(p *skitter.Page) error {
		offsite := skitter.Options{AllowOffsite: true}
		for _, r := range []*skitter.Request{
			{URL: "http://files.test/a.pdf", Referer: "http://shop.test/?license=" + license, Options: offsite},
			{URL: "http://shop.test/away", Header: http.Header{"Accept": {license}}, Options: offsite},
			{URL: "http://ads.test/a.js", Header: http.Header{"X-Any": {license}}, PartOf: p.URL, Options: offsite},
		} {
			if _, err := p.Fetch(r); err != nil {
				return err
			}
		}
		return nil
	}
	_, err := crawl.Run(t.Context(), s, options(io.Discard, []string{
		"HTTPPROXY_URL=" + proxy.URL, "USER_AGENT=bot " + license, `DEFAULT_REQUEST_HEADERS={"X-License": "` + license + `", "X-Plain": "1"}`,
	})...)
	equal(t, "error", err, nil)
	for _, h := range proxy.asked() {
		equal(t, h.host+h.path+" has the secret", strings.Contains(fmt.Sprint(h.header), license), h.host == "shop.test")
		equal(t, h.host+h.path+" X-Plain", h.header.Get("X-Plain"), "1")
	}
	equal(t, "requests outside", len(proxy.asked("/a.pdf", "/moved", "/a.js")), 3)
}

package blockpage

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/test/testenv"
)

func page(status int, body string, header ...string) *skitter.Response {
	resp := &skitter.Response{Status: status, Body: []byte(body), Header: http.Header{"Content-Type": {"text/html; charset=utf-8"}}}
	for _, line := range header {
		name, value, _ := strings.Cut(line, ": ")
		resp.Header.Set(name, value)
	}
	return resp
}

func TestBlockPagesAreKnownAtAnyStatus(t *testing.T) {
	for body, want := range map[string]Block{
		`<title>Just a moment...</title><script>(function(){window._cf_chl_opt={cType:'managed'}})()</script>`:  challenge("Cloudflare"),
		`<form id="challenge-form" action="/?__cf_chl_f_tk=abc" method="POST"></form>`:                          challenge("Cloudflare"),
		`<script src="/cdn-cgi/challenge-platform/h/b/orchestrate/chl_page/v1?ray=1"></script>`:                 challenge("Cloudflare"),
		`<h1>Error <span class="cf-error-code">1020</span></h1>`:                                                denial("Cloudflare"),
		`<div id="cf-error-details"><h1 data-translate="block_headline">Sorry, you have been blocked</h1>`:      denial("Cloudflare"),
		`<script>window.gokuProps={}</script><script src="https://a.token.awswaf.com/a/challenge.js"></script>`: challenge("AWS WAF"),
		`<TITLE>Access Denied</TITLE><P>Reference&#32;&#35;18&#46;2d351ab8&#46;1557333295&#46;a4e16ab`:          denial("Akamai"),
		`<title>Access Denied</title>Reference #18.2d351ab8.1557333295.a4e16ab`:                                 denial("Akamai"),
		`<div id="sec-if-cpt-container" role="main"></div>`:                                                     challenge("Akamai"),
		`<p>Please enable JS</p><script src="https://ct.captcha-delivery.com/c.js"></script>`:                   denial("DataDome"),
		`<script src="https://ct.captcha-delivery.com/i.js"></script>`:                                          challenge("DataDome"),
		`<script>s.src='https://captcha.px-cdn.net/PX1/captcha.js'</script>`:                                    denial("PerimeterX"),
		`<title>Access to this page has been denied</title><div id="px-captcha"></div>`:                         denial("PerimeterX"),
		`<title>Access to This Page Has Been Blocked</title>`:                                                   denial("PerimeterX"),
		`<iframe id="main-iframe" src="/_Incapsula_Resource?CWUDNSAI=9"></iframe>`:                              denial("Imperva"),
		`<body>Request unsuccessful. Incapsula incident ID: 1-2</body>`:                                         denial("Imperva"),
		"<head><script src=\"/_Incapsula_Resource?SWJIYLWA=1\">\n</script>\n<body>\n</body>":                    challenge("Imperva"),
		`<title>Pardon Our Interruption</title>`:                                                                challenge("Imperva"),
		`<title>Sucuri WebSite Firewall - Access Denied</title>`:                                                denial("Sucuri"),
		`<script>var s={},sucuri_cloudproxy_js='';</script>`:                                                    challenge("Sucuri"),
		`<title>Request Rejected</title>The requested URL was rejected.<br>Your support ID is: 1`:               denial("F5"),
		`<script id="anubis_challenge" type="application/json">{}</script>`:                                     challenge("Anubis"),
		`Our systems have detected unusual traffic <div id="infoDiv"></div>`:                                    denial("Google"),
		`<form method="get" action="/errors/validateCaptcha"></form>`:                                           denial("Amazon"),
	} {
		for _, status := range []int{200, 403, 503} {
			if got, found := Find(page(status, "<STYLE>"+strings.Repeat("p>a{b:c}", 999)+"</STYLE>"+body), nil); !found || got != want {
				t.Errorf("%d %s: got %v, %v", status, body, got, found)
			}
		}
	}
	for resp, want := range map[*skitter.Response]Block{
		page(403, "", "cf-mitigated: challenge"):       challenge("Cloudflare"),
		page(202, "", "x-amzn-waf-action: challenge"):  challenge("AWS WAF"),
		page(405, "", "x-amzn-waf-action: captcha"):    denial("AWS WAF"),
		page(429, "", "x-vercel-mitigated: challenge"): challenge("Vercel"),
		page(403, "", "x-dd-b: 1"):                     denial("DataDome"),
		page(403, `{"url":"https://geo.captcha-delivery.com/captcha/?c=1"}`, "Content-Type: application/json"): denial("DataDome"),
	} {
		if got, found := Find(resp, nil); !found || got != want {
			t.Errorf("%v: got %v, %v", resp.Header, got, found)
		}
	}
}

func TestOtherPagesAreNoBlocks(t *testing.T) {
	for _, resp := range []*skitter.Response{
		page(403, `<title>Access Denied</title>This is for members.`),
		page(503, `<h1>Down for maintenance</h1>`, "Server: cloudflare"),
		page(522, `<span class="cf-error-code">522</span>`),
		page(200, `<div id=app></div><script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>`),
		page(200, `<script src="https://challenges.cloudflare.com/turnstile/v0/api.js"></script><form></form>`),
		page(200, `<script src="/_Incapsula_Resource?SWJIYLWA=1"></script><body><iframe src=/gtm></iframe><div id=app></div></body>`),
		page(200, `<link rel=preconnect href="https://geo.captcha-delivery.com"><script>window._pxAppId = 'PX1'</script>`, "x-datadome: protected"),
		page(200, `<p>Look for <code>&lt;script&gt;window._cf_chl_opt = {}</code> or "Request unsuccessful. Incapsula incident ID".`),
		page(200, `<title>Pardon Our Interruption</title>`+strings.Repeat("<p>The shop is closed while we move.", 200)),
		page(200, `{"html": "<script>window._cf_chl_opt={}</script>"}`, "Content-Type: application/json"),
	} {
		if got, found := Find(resp, nil); found {
			t.Errorf("%.100s is taken for %v", resp.Body, got)
		}
	}
}

func labelledPages(t testing.TB, sets ...string) map[string]string {
	pages := map[string]string{}
	for _, set := range sets {
		for id, body := range testenv.Pages(t, set) {
			pages[set+"/"+id] = body
		}
	}
	return pages
}

func TestLabelledPagesAreNoBlocks(t *testing.T) {
	pages := labelledPages(t, "articles", "content", "paging", "products", "recipes")
	files, _ := filepath.Glob(testenv.Cases(t, "labelled/structured-data/pages") + "/*")
	for _, file := range files {
		body, _ := os.ReadFile(file)
		pages[file] = string(body)
	}
	for id, body := range pages {
		if got, found := Find(page(http.StatusForbidden, body), nil); found { // the status with the wider limit
			t.Errorf("%s is taken for %v", id, got)
		}
	}
	t.Log(len(pages), "pages")
}

func BenchmarkOrdinaryPage(b *testing.B) {
	var pages []*skitter.Response
	for _, body := range labelledPages(b, "paging") {
		pages = append(pages, page(http.StatusOK, body))
	}
	for i := 0; b.Loop(); i++ {
		Find(pages[i%len(pages)], nil)
	}
}

func FuzzFind(f *testing.F) {
	f.Add(`<a href=x><script>window._cf_chl_opt=1</scrip`)
	f.Fuzz(func(t *testing.T, body string) {
		if block, found := Find(page(http.StatusForbidden, body), nil); found && block.Vendor == "" {
			t.Error("a block without a vendor")
		}
	})
}

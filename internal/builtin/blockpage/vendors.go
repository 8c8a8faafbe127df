package blockpage

import (
	"net/http"
	"regexp"
	"sync"

	"github.com/skitter/skitter"
)

// byHeader finds the blocks that a vendor announces.
func byHeader(resp *skitter.Response) (Block, bool) {
	value := func(name string) string {
		if values := resp.Header[name]; len(values) > 0 {
			return values[0]
		}
		return ""
	}
	switch aws := value("X-Amzn-Waf-Action"); {
	case value("Cf-Mitigated") == "challenge":
		return challenge("Cloudflare"), true
	case aws == "challenge" || aws == "captcha":
		return Block{Vendor: "AWS WAF", Challenge: aws == "challenge"}, true
	case value("X-Vercel-Mitigated") == "challenge":
		return challenge("Vercel"), true
	case resp.Status >= http.StatusBadRequest && value("X-Dd-B") != "":
		if block, found := byBody(resp); found { // only the body tells a challenge from a CAPTCHA
			return block, true
		}
		return denial("DataDome"), true
	}
	return Block{}, false
}

// A sign is a vendor's wording in a body. The text is quick to look for. The context then
// tells the real page from one that quotes it, or that merely loads the vendor's script.
type sign struct {
	Block
	text    string
	context func() *regexp.Regexp
}

func challenge(vendor string) Block { return Block{Vendor: vendor, Challenge: true} }

func denial(vendor string) Block { return Block{Vendor: vendor} }

// pattern compiles on first use, so that the table costs a program's start nothing.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?is)" + expr) })
}

var signs = []sign{
	{challenge("Cloudflare"), "_cf_chl_opt", pattern(`<script[^>]*>[^<]*_cf_chl_opt\s*=`)},
	{challenge("Cloudflare"), "__cf_chl_", pattern(`<form[^>]*challenge-form`)},
	{challenge("Cloudflare"), "/orchestrate/", pattern(`<script[^<]*/cdn-cgi/challenge-platform/[\w/]*orchestrate/`)},
	{denial("Cloudflare"), "cf-error-", pattern(`<span class="cf-error-code">10(0[5-9]|1[025]|20)<|<h1[^>]*>\s*Sorry, you have been blocked`)},
	{challenge("AWS WAF"), "gokuProps", pattern(`<script[^>]*awswaf\.com/[^>]*challenge\.js`)},
	{denial("Akamai"), "Access Denied", pattern(`<title>Access Denied</title>.*Reference(&#32;| )(&#35;|#)\d+(&#46;|\.)[0-9a-f]+(&#46;|\.)\d+`)},
	{challenge("Akamai"), "sec-if-cpt-container", pattern(`<div[^>]*id="sec-if-cpt-container"`)},
	{challenge("DataDome"), "captcha-delivery.com", pattern(`(<[^>]*|"url":\s*"https:[^"]*)captcha-delivery\.com/(i\.js|interstitial/)`)},
	{denial("DataDome"), "captcha-delivery.com", pattern(`(<[^>]*|"url":\s*"https:[^"]*)captcha-delivery\.com/(c\.js|captcha/)`)},
	{denial("PerimeterX"), "captcha.px-cdn.net", pattern(`<script[^<]*captcha\.px-cdn\.net/|"(alt)?blockScript"\s*:`)},
	{denial("PerimeterX"), "px-captcha", pattern(`<title>\s*Access to this page has been (denied|blocked)`)},
	{denial("PerimeterX"), "Page Has Been Blocked", pattern(`<(title|h1)[^>]*>\s*Access to This Page Has Been Blocked`)},
	{denial("Imperva"), "_Incapsula_Resource", pattern(`<iframe[^>]*_Incapsula_Resource`)},
	{denial("Imperva"), "Incapsula incident ID", pattern(`<(iframe|body)[^>]*>\s*Request unsuccessful\. Incapsula incident ID`)},
	{challenge("Imperva"), "_Incapsula_Resource", pattern(`<script[^>]*_Incapsula_Resource[^>]*>\s*</script>\s*(</head>\s*)?<body>\s*</body>`)},
	{challenge("Imperva"), "Pardon Our Interruption", pattern(`<title>\s*Pardon Our Interruption\s*</title>`)},
	{denial("Sucuri"), "Sucuri WebSite Firewall", pattern(`<title>\s*Sucuri WebSite Firewall - Access Denied`)},
	{challenge("Sucuri"), "sucuri_cloudproxy_js", pattern(`<script[^<]*sucuri_cloudproxy_js`)},
	{denial("F5"), "The requested URL was rejected", pattern(`<title>Request Rejected</title>.*support ID`)},
	{challenge("Anubis"), "anubis_challenge", pattern(`<script[^>]*id="anubis_challenge"`)},
	{denial("Google"), "unusual traffic", pattern(`<div[^>]*id="infoDiv0?"`)},
	{denial("Amazon"), "/errors/validateCaptcha", pattern(`<form[^>]*/errors/validateCaptcha`)},
}

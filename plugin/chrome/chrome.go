// Package chrome adds DOWNLOAD_PROFILE=chrome, which gives requests Chrome's TLS handshake,
// HTTP/2 settings, headers and header order, for sites that refuse any other client:
//
//	import _ "github.com/skitter/skitter/plugin/chrome"
//
// It opens no connection itself, so proxies, address guards, robots.txt and limits all hold.
package chrome

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/skitter/skitter/internal/web/download"
	"github.com/skitter/skitter/internal/web/weburl"
)

func init() { download.RegisterProfile("chrome", profile{}) }

type profile struct{}

// version is the Chrome whose handshake uTLS copies. The headers must claim the same.
const version = "133"

func (profile) Header(url, referer string) http.Header {
	header := http.Header{
		"Upgrade-Insecure-Requests": {"1"},
		"User-Agent":                {"Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/" + version + ".0.0.0 Safari/537.36"},
		"Accept":                    {"text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,image/apng,*/*;q=0.8,application/signed-exchange;v=b3;q=0.7"},
		"Accept-Language":           {"en-US,en;q=0.9"},
	}
	if weburl.Scheme(url) == "https" { // Chrome sends the rest only to secure origins
		header.Set("Sec-Ch-Ua", `"Not(A:Brand";v="99", "Google Chrome";v="`+version+`", "Chromium";v="`+version+`"`)
		header.Set("Sec-Ch-Ua-Mobile", "?0")
		header.Set("Sec-Ch-Ua-Platform", `"Linux"`)
		header.Set("Sec-Fetch-Site", relation(url, referer))
		header.Set("Sec-Fetch-Mode", "navigate")
		header.Set("Sec-Fetch-User", "?1")
		header.Set("Sec-Fetch-Dest", "document")
	}
	return header
}

// relation returns the value of Sec-Fetch-Site.
func relation(url, referer string) string {
	if referer == "" {
		return "none"
	}
	if weburl.Origin(url) == weburl.Origin(referer) {
		return "same-origin"
	}
	site, err := publicsuffix.EffectiveTLDPlusOne(weburl.Host(url))
	if err == nil && weburl.Scheme(referer) == "https" && weburl.InDomain(weburl.Host(referer), site) {
		return "same-site"
	}
	return "cross-site"
}

// order is that of Chrome's header fields. The empty name stands for all others.
var order = []string{
	":method", ":authority", ":scheme", ":path", "host", "connection", "content-length", "cache-control", "authorization",
	"sec-ch-ua", "sec-ch-ua-mobile", "sec-ch-ua-platform", "origin", "content-type", "upgrade-insecure-requests", "user-agent", "", "accept",
	"sec-fetch-site", "sec-fetch-mode", "sec-fetch-user", "sec-fetch-dest", "referer", "accept-encoding", "accept-language", "cookie",
	"range", "if-none-match", "if-modified-since", "priority",
}

// compareNames orders names in lower case.
func compareNames(a, b string) int {
	rank := func(name string) int {
		if i := slices.Index(order, name); i >= 0 {
			return i
		}
		return slices.Index(order, "")
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
}

func (profile) HTTP1(head []byte) []byte {
	lines := strings.Split(strings.TrimSuffix(string(head), "\r\n\r\n"), "\r\n")
	nameOf := func(line string) string {
		name, _, _ := strings.Cut(line, ":")
		return strings.ToLower(name)
	}
	if !slices.ContainsFunc(lines, func(line string) bool { return nameOf(line) == "connection" }) {
		lines = append(lines, "Connection: keep-alive")
	}
	fields := lines[1:]
	slices.SortStableFunc(fields, func(a, b string) int { return compareNames(nameOf(a), nameOf(b)) })
	for i, line := range fields {
		if name := nameOf(line); strings.HasPrefix(name, "sec-ch-") {
			fields[i] = name + line[len(name):]
		}
	}
	return append(head[:0], strings.Join(lines, "\r\n")+"\r\n\r\n"...)
}

package weburl

import (
	"regexp"
	"slices"
	"strings"
)

// NoiseParams are the well-known session ids and tracking parameters. A final * stands for
// any ending. Names that some sites use for content, such as "ref" or "session", are left out.
var NoiseParams = []string{
	"phpsessid", "jsessionid", "aspsessionid*", "cftoken", "oscsid", "zenid", "cgisessid",
	"utm_source", "utm_medium", "utm_campaign", "utm_term", "utm_content", "utm_id",
	"utm_source_platform", "utm_creative_format", "utm_marketing_tactic",
	"gclid", "gclsrc", "gad_source", "gbraid", "wbraid", "dclid", "srsltid", "_ga", "_gl", "fbclid", "igshid",
	"msclkid", "yclid", "twclid", "ttclid", "mc_cid", "mc_eid", "_hsenc", "_hsmi", "mkt_tok",
}

var (
	// aspSession is how ASP.NET puts a session in the path, as in /(S(lit3py55t21z5v55vlm25s55))/cart.
	aspSession = regexp.MustCompile(`/\((?:[ASF]\([\w-]+\))+\)/`)
	// forumSession is phpBB's. A sid of another form, or on another page, may name a story or a shop.
	forumSession = regexp.MustCompile(`^sid=[0-9a-f]{32}$`)
	forumPage    = regexp.MustCompile(`/(index|viewforum|viewtopic|memberlist|search|faq|posting|ucp)\.php$`)
)

// WithoutParams returns url without the named parameters, in its query or after a semicolon
// in its path, and without the session ids that are known by their form. Names must be in
// lower case. The result is for comparing, and not for sending.
func WithoutParams(url string, names []string) string {
	if !strings.ContainsAny(url, "?;(") {
		return url
	}
	bare := WithoutFragment(url)
	start, query, _ := strings.Cut(bare, "?")
	isNoise := func(param string) bool {
		name, _, _ := strings.Cut(param, "=")
		switch name = strings.ToLower(name); {
		case isNamed(name, names):
			return true
		case name == "cfid": // ColdFusion's session is a pair
			return strings.Contains(strings.ToLower(bare), "cftoken=")
		}
		return name == "sid" && forumSession.MatchString(param) && forumPage.MatchString(start)
	}
	if strings.Contains(start, "/(") {
		start = aspSession.ReplaceAllString(start, "/")
	}
	if strings.Contains(start, ";") {
		segments := strings.Split(start, "/")
		for i, segment := range segments {
			parts := strings.Split(segment, ";")
			segments[i] = strings.Join(append(parts[:1], slices.DeleteFunc(parts[1:], isNoise)...), ";")
		}
		start = strings.Join(segments, "/")
	}
	params := strings.FieldsFunc(query, func(r rune) bool { return r == '&' || r == ';' })
	if kept := slices.DeleteFunc(params, isNoise); len(kept) > 0 {
		start += "?" + strings.Join(kept, "&")
	}
	return start + url[len(bare):]
}

func isNamed(name string, names []string) bool {
	for _, pattern := range names {
		if prefix, isOpen := strings.CutSuffix(pattern, "*"); name == pattern || isOpen && strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

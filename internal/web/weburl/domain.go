package weburl

import (
	"fmt"
	"net/netip"
	"strings"
)

// InDomain reports whether host, as Host returns it, is domain or lies below
// it. The domain is as NormalizeDomain returns it.
func InDomain(host, domain string) bool {
	below, ok := strings.CutSuffix(strings.TrimSuffix(host, "."), domain)
	return ok && domain != "" && (below == "" || below[len(below)-1] == '.')
}

// NormalizeDomain returns the host that an allowed_domains entry means. The
// entry may be a whole URL, and may have capitals, a port, non-ASCII letters,
// or a leading "." or "*.".
func NormalizeDomain(entry string) (string, error) {
	name := strings.TrimSpace(entry)
	if _, rest, ok := strings.Cut(name, "://"); ok {
		name = rest
	}
	name = strings.TrimPrefix(strings.TrimPrefix(name, "*."), ".")
	if address, err := netip.ParseAddr(name); err == nil && address.Is6() {
		name = "[" + name + "]"
	}
	url, err := Parse("http://" + name)
	host := strings.TrimSuffix(Host(url), ".")
	if err != nil || !isHostName(host) {
		shown := entry[strings.LastIndexByte(entry, '@')+1:]
		return "", fmt.Errorf("%q is not a domain; give one name such as example.com, which covers its subdomains too", shown)
	}
	return host, nil
}

// isHostName is stricter than the standard, under which "a.com,b.com" and
// "shop.*" are hosts.
func isHostName(host string) bool {
	if strings.HasPrefix(host, "[") {
		return true
	}
	for label := range strings.SplitSeq(host, ".") {
		if label == "" || hostBytes.span(label) < len(label) {
			return false
		}
	}
	return true
}

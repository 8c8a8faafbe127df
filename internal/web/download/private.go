package download

import (
	"net/netip"
	"slices"
	"strings"
)

var (
	// The ranges that are not on the public internet, beside those that netip knows.
	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),       // this network
		netip.MustParsePrefix("100.64.0.0/10"),   // carrier-grade NAT
		netip.MustParsePrefix("192.0.0.0/24"),    // protocol assignments
		netip.MustParsePrefix("198.18.0.0/15"),   // benchmarking
		netip.MustParsePrefix("240.0.0.0/4"),     // future use
		netip.MustParsePrefix("::/96"),           // IPv4-compatible
		netip.MustParsePrefix("::ffff:0:0:0/96"), // IPv4-translated
		netip.MustParsePrefix("64:ff9b:1::/48"),  // local NAT64
		netip.MustParsePrefix("2001::/32"),       // Teredo
		netip.MustParsePrefix("fec0::/10"),       // site-local
	}
	nat64     = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour = netip.MustParsePrefix("2002::/16")
)

// IsPrivate reports whether addr is off the public internet: loopback, private,
// link-local, carrier-grade NAT, unspecified, multicast or reserved. An IPv4
// address inside an IPv6 one (mapped, NAT64, 6to4) is judged as itself.
func IsPrivate(addr netip.Addr) bool {
	addr = addr.WithZone("").Unmap()
	switch b := addr.As16(); {
	case nat64.Contains(addr):
		addr = netip.AddrFrom4([4]byte(b[12:]))
	case sixToFour.Contains(addr):
		addr = netip.AddrFrom4([4]byte(b[2:]))
	}
	return !addr.IsGlobalUnicast() || addr.IsPrivate() ||
		slices.ContainsFunc(reserved, func(p netip.Prefix) bool { return p.Contains(addr) })
}

// addrWithoutDNS returns the address that host stands for without asking DNS: a literal's
// own, or loopback for a localhost name (RFC 6761).
func addrWithoutDNS(host string) (netip.Addr, bool) {
	if strings.HasSuffix("."+strings.TrimSuffix(host, "."), ".localhost") {
		return netip.AddrFrom4([4]byte{127, 0, 0, 1}), true
	}
	addr, err := netip.ParseAddr(host)
	return addr, err == nil
}

func privateError(host string, addr netip.Addr) *Error {
	if host != addr.String() {
		host += " (" + addr.String() + ")"
	}
	return errorf(KindPrivate, "%s is a private address, which DOWNLOAD_DENY_PRIVATE forbids", host)
}

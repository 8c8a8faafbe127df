package network

import (
	"time"

	"github.com/skitter/skitter/internal/web/download"
	"github.com/skitter/skitter/settings"
)

// Settings returns the settings that this package reads.
func Settings() []settings.Definition {
	return []settings.Definition{
		{Name: "SCRAPER_SLOT_MAX_ACTIVE_SIZE", Default: 128 << 20, Help: "Bytes of bodies in memory at once, past which downloads wait; 0 is no limit."},
		{Name: "DOWNLOAD_TIMEOUT", Default: 3 * time.Minute, Help: "The time for one whole download; 0 is no limit."},
		{Name: "DOWNLOAD_CONNECT_TIMEOUT", Default: 30 * time.Second, Help: "The time to connect, and then again for the handshakes."},
		{Name: "DOWNLOAD_MAXSIZE", Default: 64 << 20, Help: "The largest body in bytes, as received and once decompressed; 0 is no limit."},
		{Name: "DOWNLOAD_WARNSIZE", Default: 32 << 20, Help: "A body larger than this gets a warning; 0 is never."},
		{Name: "DOWNLOAD_FAIL_ON_DATALOSS", Default: true, Help: "A cut body is an error. If false it reaches the callback, marked Truncated."},
		{Name: "DOWNLOAD_VERIFY_CERTIFICATES", Default: true, Help: "Check the servers' TLS certificates."},
		{Name: "DOWNLOAD_CA_FILE", Default: "", Help: "A PEM file of certificates to trust beside the system's."},
		{Name: "DOWNLOAD_CLIENT_CERT_FILE", Default: "", Help: "A PEM client certificate for servers that ask for one."},
		{Name: "DOWNLOAD_CLIENT_KEY_FILE", Default: "", Help: "The PEM key of DOWNLOAD_CLIENT_CERT_FILE, unless that file holds it."},
		{
			Name: "DOWNLOAD_TLS_MIN_VERSION", Default: "TLSv1.2", Help: "The oldest TLS version to accept; TLSv1.0 reaches servers that browsers no longer do.",
			Choices: []string{"TLSv1.0", "TLSv1.1", "TLSv1.2", "TLSv1.3", "1.0", "1.1", "1.2", "1.3"},
		},
		{Name: "DOWNLOAD_HTTP2", Default: true, Help: "Offer HTTP/2 to TLS servers."},
		{
			Name: "DOWNLOAD_PROFILE", Default: download.OwnProfile, Choices: []string{download.OwnProfile, "chrome"},
			Help: "Whose TLS handshake, HTTP/2 settings and headers the requests have.",
		},
		{Name: "DOWNLOAD_DENY_PRIVATE", Default: false, Help: "Refuse to connect to loopback, private and link-local addresses."},
		{Name: "DOWNLOAD_BIND_ADDRESS", Default: "", Help: "The local IP address to connect from."},
		{Name: "DNSCACHE_ENABLED", Default: true, Help: "Remember resolved names for five minutes."},
		{Name: "DNSCACHE_SIZE", Default: 10_000, Help: "How many resolved names to remember."},
		{Name: "DNS_TIMEOUT", Default: time.Minute, Help: "The time to resolve a name."},
		{Name: "RESPONSE_ENCODING", Default: "", Help: "Read every page in this charset, whatever it declares. Without it, a page that declares none must be UTF-8."},
	}
}

func downloadConfig(s *settings.Settings, concurrency int) download.Config {
	config := download.Config{
		VerifyCertificates: s.Bool("DOWNLOAD_VERIFY_CERTIFICATES"),
		CAFile:             s.String("DOWNLOAD_CA_FILE"),
		ClientCertFile:     s.String("DOWNLOAD_CLIENT_CERT_FILE"),
		ClientKeyFile:      s.String("DOWNLOAD_CLIENT_KEY_FILE"),
		MinTLSVersion:      s.String("DOWNLOAD_TLS_MIN_VERSION"),
		HTTP2:              s.Bool("DOWNLOAD_HTTP2"),
		DenyPrivate:        s.Bool("DOWNLOAD_DENY_PRIVATE"),
		DNSTimeout:         s.Duration("DNS_TIMEOUT"),
		ConnectTimeout:     s.Duration("DOWNLOAD_CONNECT_TIMEOUT"),
		MaxIdlePerHost:     max(64, s.Int("CONCURRENT_REQUESTS_PER_DOMAIN")),
		MaxIdle:            min(max(512, 4*concurrency), 8192, openFileLimit()/4), // hosts take turns, so each waits a while for its next
	}
	if s.Bool("DNSCACHE_ENABLED") {
		config.DNSCacheSize = s.Int("DNSCACHE_SIZE")
	}
	return config
}

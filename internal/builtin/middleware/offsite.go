package middleware

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/web/weburl"
)

// maxOffsiteHosts is where offsite/domains stops counting.
const maxOffsiteHosts = 10_000

// offsite keeps the crawl within the spider's allowed domains.
type offsite struct {
	stats   *skitter.Stats
	allowed domains

	mu      sync.Mutex
	refused map[string]struct{}
}

func newOffsite(c skitter.Crawler) (*offsite, error) {
	allowed, err := allowedDomains(c)
	if err != nil {
		return nil, err
	}
	if len(allowed) == 0 {
		return nil, skitter.ErrNotConfigured
	}
	return &offsite{stats: c.Stats(), allowed: allowed, refused: map[string]struct{}{}}, nil
}

// Download has nothing to add: the filter has seen every request and redirect.
func (*offsite) Download(ctx context.Context, r *skitter.Request, next skitter.Downloader) (*skitter.Response, error) {
	return next(ctx, r)
}

func (o *offsite) FilterRequest(r *skitter.Request) error {
	host := weburl.Host(r.URL)
	if r.AllowOffsite || o.allowed.cover(host) || !isWeb(r.URL) {
		return nil
	}
	o.stats.Inc("offsite/filtered", 1)
	o.mu.Lock()
	defer o.mu.Unlock()
	if _, known := o.refused[host]; !known && len(o.refused) < maxOffsiteHosts {
		o.refused[strings.Clone(host)] = struct{}{}
		o.stats.Inc("offsite/domains", 1)
	}
	return &skitter.Refusal{Fate: skitter.FateOffsite, Reason: host + " is not among the allowed domains"}
}

// domains is a set of hosts, each with all that lies below it.
type domains map[string]struct{}

// allowedDomains is empty if the spider may go anywhere.
func allowedDomains(c skitter.Crawler) (domains, error) {
	entries := c.Config().AllowedDomains
	if slices.Contains(entries, "*") {
		return nil, nil
	}
	set := make(domains, len(entries))
	for _, entry := range entries {
		domain, err := weburl.NormalizeDomain(entry)
		if err != nil {
			return nil, fmt.Errorf("allowed domains: %w", err)
		}
		set[domain] = struct{}{}
	}
	return set, nil
}

func (d domains) cover(host string) bool {
	for parent := strings.TrimSuffix(host, "."); parent != ""; _, parent, _ = strings.Cut(parent, ".") {
		if _, listed := d[parent]; listed {
			return weburl.InDomain(host, parent)
		}
	}
	return false
}

package browser

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/skitter/skitter/internal/web/weburl"
	"github.com/skitter/skitter/settings"
)

// maxPixels bounds each side of the window and of a screenshot.
const maxPixels = 16384

type config struct {
	path    string
	url     *url.URL // nil to start a browser
	args    []string
	tabs    int
	recycle int

	timeout, quiet time.Duration
	width, height  int
	domains        []string
	useJar         bool
}

func readConfig(s *settings.Settings) (config, error) {
	c := config{
		path: s.String("BROWSER_PATH"), args: s.Strings("BROWSER_ARGS"), tabs: s.Int("BROWSER_TABS"), recycle: s.Int("BROWSER_RECYCLE_PAGES"),
		timeout: s.Duration("RENDER_TIMEOUT"), quiet: s.Duration("RENDER_QUIET_TIME"), useJar: s.Bool("COOKIES_ENABLED"),
	}
	if c.tabs < 1 {
		return c, errors.New("BROWSER_TABS must be at least 1")
	}
	if c.timeout <= c.quiet {
		return c, fmt.Errorf("RENDER_TIMEOUT (%v) must be longer than RENDER_QUIET_TIME (%v)", c.timeout, c.quiet)
	}
	viewport := s.String("RENDER_VIEWPORT")
	_, err := fmt.Sscanf(strings.ToLower(strings.ReplaceAll(viewport, " ", "")), "%dx%d", &c.width, &c.height)
	if err != nil || min(c.width, c.height) < 1 || max(c.width, c.height) > maxPixels {
		return c, fmt.Errorf("RENDER_VIEWPORT is %q; give a width and a height of up to %d, such as 1280x800", viewport, maxPixels)
	}
	for _, domain := range s.Strings("RENDER_ALLOWED_DOMAINS") {
		if domain != "*" {
			if domain, err = weburl.NormalizeDomain(domain); err != nil {
				return c, fmt.Errorf("RENDER_ALLOWED_DOMAINS: %w", err)
			}
		}
		c.domains = append(c.domains, domain)
	}
	if address := s.String("BROWSER_URL"); address != "" {
		if c.url, err = url.Parse(address); err != nil || c.url.Host == "" || !slices.Contains([]string{"http", "https", "ws", "wss"}, c.url.Scheme) {
			return c, errors.New("BROWSER_URL must be an http, https, ws or wss URL, such as http://localhost:9222")
		}
	}
	return c, nil
}

// admits reports whether RENDER_ALLOWED_DOMAINS covers host.
func (c *config) admits(host string) bool {
	return slices.ContainsFunc(c.domains, func(domain string) bool { return domain == "*" || weburl.InDomain(host, domain) })
}

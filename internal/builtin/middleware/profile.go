package middleware

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/web/download"
	"github.com/skitter/skitter/settings"
)

// profileHeaders fills in the headers of DOWNLOAD_PROFILE's browser, in place of skitter's
// defaults. Those that the user has set win. It is inside robotstxt, which so goes on obeying
// the rules for USER_AGENT.
type profileHeaders struct {
	profile  download.Profile
	usersOwn map[string]bool
}

func newProfileHeaders(c skitter.Crawler) (*profileHeaders, error) {
	s := c.Settings()
	profile, err := download.ProfileNamed(s.String("DOWNLOAD_PROFILE"))
	if profile == nil {
		return nil, cmp.Or(err, skitter.ErrNotConfigured)
	}
	var given map[string]any
	if err := s.Decode("DEFAULT_REQUEST_HEADERS", &given); err != nil {
		return nil, err
	}
	m := &profileHeaders{profile, map[string]bool{"User-Agent": s.Source("USER_AGENT") != settings.Default}}
	for name, value := range given {
		if text, isText := value.(string); !isText || text != defaultHeadersSetting.Default.(map[string]any)[name] {
			m.usersOwn[http.CanonicalHeaderKey(name)] = true
		}
	}
	return m, nil
}

func (m *profileHeaders) Download(ctx context.Context, r *skitter.Request, next skitter.Downloader) (*skitter.Response, error) {
	if r.PartOf != "" || !isWeb(r.URL) { // a rendered page's parts have a real browser's headers
		return next(ctx, r)
	}
	ownAgent := m.usersOwn["User-Agent"] || r.Header["User-Agent"] != nil
	for name, values := range m.profile.Header(r.URL, cmp.Or(first(r.Header, "Referer"), r.Referer)) {
		contradicts := ownAgent && strings.HasPrefix(name, "Sec-Ch-Ua")
		if _, set := r.Header[name]; !set && !m.usersOwn[name] && !contradicts {
			r.Header[name] = values
		}
	}
	return next(ctx, r)
}

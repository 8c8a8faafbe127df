// Package middleware holds the built-in downloader and spider middlewares. They
// use the same interfaces as a user's own.
//
// They run for every page, so each reads its settings once and does next to
// nothing for a request that does not concern it.
package middleware

import (
	"fmt"
	"strings"
	"sync"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/builtin/httpcache"
)

// All returns the built-in middlewares.
func All() []skitter.Component {
	return []skitter.Component{
		skitter.NewDownloaderMiddleware("offsite", 50, newOffsite),
		skitter.NewDownloaderMiddleware("robotstxt", 100, newRobotsTxt, robotsSettings...),
		skitter.NewDownloaderMiddleware("httpauth", 300, newHTTPAuth, httpAuthSettings...),
		skitter.NewDownloaderMiddleware("profileheaders", 390, newProfileHeaders),
		skitter.NewDownloaderMiddleware("defaultheaders", 400, newDefaultHeaders, defaultHeadersSetting),
		skitter.NewDownloaderMiddleware("useragent", 500, newUserAgent, userAgentSetting),
		skitter.NewDownloaderMiddleware("retry", 550, newRetrier, retrySettings...),
		skitter.NewDownloaderMiddleware("metarefresh", 580, newMetaRefresh, metaRefreshSettings...),
		skitter.NewDownloaderMiddleware("blocks", 585, newBlocks, blockSettings...),
		skitter.NewDownloaderMiddleware("httpcompression", 590, newCompression, compressionSetting),
		skitter.NewDownloaderMiddleware("redirect", 600, newRedirector, redirectSettings...),
		skitter.NewDownloaderMiddleware("cookies", 700, newCookies, cookieSettings...),
		skitter.NewDownloaderMiddleware("rotatingproxy", 740, newRotation, rotationSettings...),
		skitter.NewDownloaderMiddleware("httpproxy", 750, newHTTPProxy, proxySettings...),
		skitter.NewDownloaderMiddleware("stats", 850, newDownloaderStats, hostStatsSetting),
		skitter.NewDownloaderMiddleware("httpcache", 900, httpcache.New, httpcache.Settings()...),
		skitter.NewDownloaderMiddleware("backoff", 950, newBackoff, backoffSettings...),
		skitter.NewDownloaderMiddleware("autothrottle", 960, newAutoThrottle, autoThrottleSettings...),
		skitter.NewDownloaderMiddleware("webbotauth", 990, newBotAuth, botAuthSettings...),

		skitter.NewSpiderMiddleware("httperror", 50, newHTTPError, httpErrorSettings...),
		skitter.NewSpiderMiddleware("referer", 700, newReferer, refererSettings...),
		skitter.NewSpiderMiddleware("urllength", 800, newURLLength, urlLengthSetting),
		skitter.NewSpiderMiddleware("depth", 900, newDepth, depthSettings...),
	}
}

// A family counts under the stats keys that share a prefix, and builds each key once.
type family[K comparable] struct {
	stats  *skitter.Stats
	prefix string
	keys   sync.Map // K → string
}

func newFamily[K comparable](c skitter.Crawler, prefix string) *family[K] {
	return &family[K]{stats: c.Stats(), prefix: prefix}
}

func (f *family[K]) inc(member K) {
	key, ok := f.keys.Load(member)
	if !ok {
		key, _ = f.keys.LoadOrStore(member, f.prefix+fmt.Sprint(member))
	}
	f.stats.Inc(key.(string), 1)
}

func isWeb(url string) bool { return strings.HasPrefix(url, "http://") || isTLS(url) }

func isTLS(url string) bool { return strings.HasPrefix(url, "https://") }

// first is Header.Get for a name that is canonical already.
func first(header map[string][]string, name string) string {
	if values := header[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

package settings

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skitter/skitter/internal/base/suggest"
)

// pythonOnly are Scrapy's settings that configure Python or Twisted, or name a
// Python class. A project that moves here may bring them along harmlessly.
var pythonOnly = strings.Fields(`
	ASYNCIO_EVENT_LOOP BOT_NAME COMMANDS_MODULE DEFAULT_ITEM_CLASS DNS_RESOLVER DOWNLOADER
	DOWNLOADER_CLIENTCONTEXTFACTORY DOWNLOADER_HTTPCLIENTFACTORY EDITOR
	FORCE_CRAWLER_PROCESS LOG_FORMATTER LOG_SHORT_NAMES LOG_STDOUT LOG_VERSIONS
	MEMDEBUG_ENABLED MEMDEBUG_NOTIFY NEWSPIDER_MODULE REACTOR_THREADPOOL_MAXSIZE
	REQUEST_FINGERPRINTER_IMPLEMENTATION ROBOTSTXT_PARSER SPIDER_LOADER_CLASS
	SPIDER_LOADER_WARN_ONLY SPIDER_MODULES STATS_CLASS TELNETCONSOLE_ENABLED
	TELNETCONSOLE_HOST TELNETCONSOLE_PASSWORD TELNETCONSOLE_PORT TELNETCONSOLE_USERNAME
	TEMPLATES_DIR TWISTED_DNS_RESOLVER TWISTED_REACTOR TWISTED_REACTOR_ENABLED
	WARN_ON_GENERATOR_RETURN_VALUE`)

// counterparts gives the setting that replaces one of Scrapy's or its plug-ins', where
// suggesting the nearest name would mislead.
var counterparts = map[string]string{
	"DELTAFETCH_DIR":               "JOBDIR",
	"DOWNLOADER_CLIENT_TLS_METHOD": "DOWNLOAD_TLS_MIN_VERSION",
	"FEED_FORMAT":                  "FEEDS",
	"FEED_URI":                     "FEEDS",
	"REDIS_HOST":                   "REDIS_URL",
	"REDIS_PORT":                   "REDIS_URL",
	"SCHEDULER_DISK_QUEUE":         "SCHEDULER_ORDER",
	"SCHEDULER_MEMORY_QUEUE":       "SCHEDULER_ORDER",
	"SPLASH_URL":                   "RENDER",
}

// advice is for those of Scrapy's settings whose users need more than another name.
var advice = map[string]string{
	"HTTPCACHE_STORAGE":       "remove it: the cache is always files under HTTPCACHE_DIR, which HTTPCACHE_GZIP compresses",
	"HTTPPROXY_AUTH_ENCODING": "remove it: a proxy's password is sent as UTF-8, or as the bytes that its URL percent-encodes, such as %E9 for é in Latin-1",
	"RETRY_GIVE_UP_LOG_LEVEL": "remove it: only the first few failures of a kind are logged above DEBUG, and LOG_LEVEL chooses what is shown",
}

// lacking lists Scrapy's settings for things that skitter lacks or does not let you
// change.
var lacking = strings.Fields(`
	ADDONS CONCURRENT_ITEMS DEFAULT_DROPITEM_LOG_LEVEL DOWNLOAD_HANDLERS DUPEFILTER_CLASS
	FEED_EXPORTERS FEED_STORAGES FEED_STORAGE_S3_ACL FILES_STORE_S3_ACL FTP_PASSWORD FTP_USER
	IMAGES_STORE_S3_ACL LOG_DATEFORMAT
	MEDIA_ALLOW_REDIRECTS REQUEST_FINGERPRINTER_CLASS RETRY_EXCEPTIONS
	SCHEDULER SCHEDULER_DEBUG SCHEDULER_PERSIST SCHEDULER_PRIORITY_QUEUE SPIDER_CONTRACTS`)

// Check looks at everything written so far; call it once all settings are
// declared. The error lists each unknown name and each value that does not fit,
// with where it came from, even if a higher priority hides it. An unknown
// environment variable and a setting that only Python needs are warnings.
func (s *Settings) Check() (warnings []string, err error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	errs := slices.Clone(s.refused)
	for _, name := range slices.Sorted(maps.Keys(s.writes)) {
		entry, declared := s.declared[name]
		for _, w := range s.writes[name] {
			switch {
			case declared:
				if _, err := entry.convert(w.value); err != nil {
					errs = append(errs, w.wrap(name, err))
				}
			case slices.Contains(pythonOnly, name):
				warnings = append(warnings, fmt.Sprintf("%s: %s is ignored: only Python needs it", w.where, name))
			case w.priority == Environment:
				warnings = append(warnings, fmt.Sprintf("%s is ignored: there is no setting %s%s", w.where, name, s.hint(name)))
			default:
				errs = append(errs, fmt.Errorf("%s: unknown setting %s%s", w.where, name, s.hint(name)))
			}
		}
	}
	return warnings, errors.Join(errs...)
}

func (s *Settings) hint(name string) string {
	if other := counterparts[name]; other != "" {
		return "; use " + other
	}
	if text := advice[name]; text != "" {
		return "; " + text
	}
	if slices.Contains(lacking, name) {
		return "; Scrapy has it and skitter does not, so remove it"
	}
	if nearest := suggest.Nearest(name, s.names()); nearest != "" {
		return "; did you mean " + nearest + "?"
	}
	return ""
}

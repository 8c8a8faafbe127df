package field

import (
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/skitter/skitter/internal/extract/convert"
	"github.com/skitter/skitter/internal/extract/schema"
)

// A Memo keeps what steps work out once for a whole page. It is safe for concurrent use.
type Memo struct {
	schema lazy[*schema.Data]
	hints  lazy[convert.Hints]
}

type lazy[T any] struct {
	once  sync.Once
	value T
}

func (l *lazy[T]) get(build func() T) T {
	l.once.Do(func() { l.value = build() })
	return l.value
}

func (env *Env) memo() *Memo {
	if env.Memo == nil {
		env.Memo = &Memo{}
	}
	return env.Memo
}

// Schema returns the page's schema.org data.
func (env *Env) Schema() *schema.Data {
	return env.memo().schema.get(func() *schema.Data { return schema.Read(env.Document.Parsed(CSS), env.Document.Resolve) })
}

// hints returns what the page says about how it writes dates and prices.
func (env *Env) hints(o Options) convert.Hints {
	h := env.memo().hints.get(func() (h convert.Hints) {
		if env.Document.Format() == "html" {
			h.Language, _ = env.Document.Parsed("").Attr("lang")
		}
		if u, err := url.Parse(env.URL); err == nil {
			h.Host = u.Hostname()
		}
		var err error
		if h.Now, err = http.ParseTime(env.Header.Get("Date")); err != nil {
			h.Now = time.Now().UTC()
		}
		return h
	})
	h.Locale = o.Locale
	return h
}

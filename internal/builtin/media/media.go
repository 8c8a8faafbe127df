// Package media holds the pipelines that download the files and images of items.
//
// A file is whole and durable under its name before the item that names it goes on to
// commit. So a crash may leave a file that no item names yet, which the resumed page
// finds up to date, but never an item without its file.
package media

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/web/weburl"
)

// All returns the files and images pipelines.
func All() []skitter.Component {
	return []skitter.Component{
		skitter.NewPipeline("files", 100, newFiles, fileSettings...),
		skitter.NewPipeline("images", 110, newImages, imageSettings...),
	}
}

const (
	perItem      = 8  // downloads that one item has under way
	worthShowing = 10 // failures that are logged as warnings
)

// A result is a [skitter.File] or a [skitter.Image].
type result interface{ skitter.File | skitter.Image }

func fileOf[T result](r *T) *skitter.File {
	if image, ok := any(r).(*skitter.Image); ok {
		return &image.File
	}
	return any(r).(*skitter.File)
}

// A pipeline fills in each T of an item.
type pipeline[T result] struct {
	crawler skitter.Crawler
	noun    string // "file" or "image"
	prefix  string // of its settings
	store   *store // nil if none is set
	// obtain has the file at want.URL stored, and says whether it was already.
	obtain func(p *skitter.Page, want skitter.File) (got T, upToDate bool, err error)

	expiry     time.Duration
	maxSize    int64
	offsite    bool
	urlsField  string
	filesField string
	finder     finder[T]
	memo       memo[T]
	failed     atomic.Int64
}

func newPipeline[T result](c skitter.Crawler, noun string) (*pipeline[T], error) {
	s, prefix := c.Settings(), strings.ToUpper(noun)+"S_"
	m := &pipeline[T]{
		crawler: c, noun: noun, prefix: prefix, offsite: s.Bool("MEDIA_ALLOW_OFFSITE"),
		expiry: time.Duration(s.Float(prefix+"EXPIRES") * float64(24*time.Hour)), maxSize: int64(s.Int(prefix + "MAXSIZE")),
		urlsField: s.String(prefix + "URLS_FIELD"), filesField: s.String(prefix + "RESULT_FIELD"),
	}
	if s.String(prefix+"STORE") != "" {
		var err error
		m.store, err = openStore(c, prefix+"STORE")
		return m, err
	}
	var orders map[string]*int
	if err := s.Decode(string(skitter.ItemPipelines), &orders); err != nil || orders[noun+"s"] == nil {
		return m, err
	}
	return nil, m.noStore("ITEM_PIPELINES asks for " + noun + "s")
}

func (m *pipeline[T]) noStore(why string) error {
	return fmt.Errorf("%s, but there is nowhere to keep them; set %sSTORE to a folder or an s3:// address", why, m.prefix)
}

// CheckStore implements remote.StoreKeeper.
func (m *pipeline[T]) CheckStore(ctx context.Context) error {
	if m.store == nil {
		return nil
	}
	return m.store.check(ctx)
}

func (m *pipeline[T]) Open(context.Context) error {
	if m.store == nil {
		return nil
	}
	return m.store.open()
}

func (m *pipeline[T]) Close(context.Context) error {
	if m.store == nil {
		return nil
	}
	if failed := m.failed.Load(); failed > 0 {
		m.crawler.Logger().Warn("some "+m.noun+"s are not stored; their items say why", "count", failed)
	}
	return m.store.close()
}

func (m *pipeline[T]) Process(p *skitter.Page, item any) (_ any, err error) {
	if m.store != nil {
		if item, err = withListed[T](item, m.urlsField, m.filesField); err != nil {
			return nil, err
		}
	}
	wanted, err := m.finder.find(item)
	if err != nil || len(wanted) == 0 {
		return item, err
	}
	if m.store == nil {
		err := m.noStore("an item has " + m.noun + "s")
		m.crawler.Abort(err)
		return nil, err
	}
	var mu sync.Mutex
	var group sync.WaitGroup
	var postponed error
	results, turns := make(map[fileRef]T, len(wanted)), make(chan struct{}, perItem)
	for _, want := range wanted {
		turns <- struct{}{}
		group.Go(func() {
			defer func() { <-turns }()
			got, err := m.get(p, want)
			mu.Lock()
			defer mu.Unlock()
			results[want] = got
			if isPostponed(err) {
				postponed = err
			} else if _, mayPass := errors.AsType[transientError](err); mayPass {
				p.Request.DontSkip = true
			}
		})
	}
	group.Wait()
	return m.finder.fill(item, results), cmp.Or(p.Context().Err(), postponed)
}

// get downloads a file, unless another item has already asked for it. On failure the T
// describes the error too.
func (m *pipeline[T]) get(p *skitter.Page, want fileRef) (T, error) {
	url, err := p.Resolve(want.url)
	if err != nil {
		url = want.url
	} else {
		url = weburl.WithoutFragment(url)
		err = checkPath(want.path)
	}
	asked := skitter.File{URL: url, Path: want.path, Request: want.request}
	got, err := m.memo.once(fileRef{url: m.identify(p, asked), path: want.path}, func() (got T, _ error) {
		upToDate := false
		if err == nil {
			err = skitter.Protect(func() (err error) {
				got, upToDate, err = m.obtain(p, asked)
				return err
			})
		}
		if want.path != "" && isClash(err) {
			err = fmt.Errorf("the path %q takes a file for a folder, or a folder for a file", want.path)
		}
		m.report(p, url, upToDate, err)
		return got, err
	})
	if errors.Is(err, errPathTaken) {
		m.report(p, url, false, err)
	}
	if err != nil {
		got = *new(T)
	}
	file := fileOf(&got)
	file.URL, file.Status = weburl.WithoutCredentials(url), "downloaded"
	if err != nil {
		file.Status, file.Error = "failed", err.Error()
	}
	return got, err
}

// isPostponed reports whether the page goes back to the queue: a login has failed, or the
// crawl was interrupted during an outage.
func isPostponed(err error) bool {
	_, postponed := errors.AsType[*skitter.Postpone](err)
	return postponed
}

func (m *pipeline[T]) report(p *skitter.Page, url string, upToDate bool, err error) {
	if _, broken := errors.AsType[storeError](err); broken && p.Context().Err() == nil {
		m.crawler.Abort(err)
	}
	if p.Context().Err() != nil || isPostponed(err) {
		return // the page will be done again
	}
	stats := m.crawler.Stats()
	stats.Inc("file_count", 1)
	switch {
	case err != nil:
		log := p.Logger().Debug
		stats.Inc("file_status_count/failed", 1)
		if m.failed.Add(1) <= worthShowing {
			log = p.Logger().Warn
		}
		log("cannot store this "+m.noun, "url", fmt.Sprintf("%.200s", weburl.Redacted(url)), "error", err)
	case upToDate:
		stats.Inc("file_status_count/uptodate", 1)
	default:
		stats.Inc("file_status_count/downloaded", 1)
	}
}

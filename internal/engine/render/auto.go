package render

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"sync"

	"github.com/skitter/skitter"
)

// maxFruitless is how often the browser is tried on a kind of page without finding more
// than plain HTTP did. After that it is tried only on pages that gave no link either.
const maxFruitless = 3

// A Fallback learns which kinds of page need the browser, for RENDER=auto. A kind is a
// callback's name. What it learns lasts for the process, and changes no request in the job.
// Its zero value is ready for concurrent use.
type Fallback struct {
	mu    sync.Mutex
	kinds map[string]*pageKind
}

type pageKind struct {
	needsBrowser bool
	fruitless    int
}

// update runs change on what is known of r's kind, and returns the result.
func (a *Fallback) update(r *skitter.Request, change func(*pageKind)) pageKind {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.kinds == nil {
		a.kinds = map[string]*pageKind{}
	}
	kind := a.kinds[r.CallbackName]
	if kind == nil {
		kind = &pageKind{}
		a.kinds[r.CallbackName] = kind
	}
	change(kind)
	return *kind
}

// NeedsBrowser reports whether r's kind of page has turned out to need the browser.
func (a *Fallback) NeedsBrowser(r *skitter.Request) bool {
	return a.update(r, func(*pageKind) {}).needsBrowser
}

// suspects reports whether a plain page may lack what its scripts would add.
func (a *Fallback) suspects(page *skitter.Page, plain Harvest) bool {
	r := page.Request
	if r.Render != nil || r.Method != http.MethodGet || !IsPage(page.Response) {
		return false
	}
	missed := page.Output().Missed && plain.items == 0
	// A page that gave nothing at all is always worth a try: it would be lost.
	return missed && (plain.requests == 0 || a.update(r, func(*pageKind) {}).fruitless < maxFruitless) && page.CSS("script").Len() > 0
}

// A Harvest is how much a callback got from a page.
type Harvest struct{ items, requests int }

func harvest(page *skitter.Page, err error) (h Harvest) {
	if err != nil {
		return h
	}
	output := page.Output()
	for _, item := range output.Items {
		if hasContent(item, page.URL) {
			h.items++
		}
	}
	h.requests = len(output.Requests)
	return h
}

// hasContent reports whether some field of item is neither empty nor the page's URL.
func hasContent(item any, url string) bool {
	var fields map[string]json.RawMessage
	if data, err := json.Marshal(item); err != nil || json.Unmarshal(data, &fields) != nil {
		return true // the pipelines may make something of it
	}
	address, _ := json.Marshal(url)
	for _, value := range fields {
		if !slices.Contains([]string{"null", `""`, "0", "false", "[]", "{}"}, string(value)) && !bytes.Equal(value, address) {
			return true
		}
	}
	return false
}

// Check looks at what a callback made of a plain page, and reports whether to do the page
// again in the browser. The caller then passes what it got to Learn.
func (a *Fallback) Check(page *skitter.Page, err error) (plain Harvest, tryBrowser bool) {
	plain = harvest(page, err)
	return plain, a.suspects(page, plain)
}

// Learn compares what a callback made of a rendered page with what it made of the plain
// one. It reports whether that kind of page has just turned out to need the browser.
func (a *Fallback) Learn(page *skitter.Page, err error, plain Harvest) (isNews bool) {
	got := harvest(page, err)
	a.update(page.Request, func(kind *pageKind) {
		if got.items <= plain.items && got.requests <= plain.requests {
			kind.fruitless++
		} else {
			isNews, kind.needsBrowser = !kind.needsBrowser, true
		}
	})
	return isNews
}

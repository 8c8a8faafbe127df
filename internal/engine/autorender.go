package engine

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"sync"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/engine/render"
	"github.com/skitter/skitter/internal/web/weburl"
)

// maxFruitless is how often the browser may find no more than plain HTTP before a
// kind of page that gives links without it is left alone.
const maxFruitless = 3

// autoRender follows the setting RENDER. A kind of page is a callback's name. What
// it learns lasts for the process, and changes no request in the job.
type autoRender struct {
	mode string

	mu    sync.Mutex
	kinds map[string]*pageKind
}

type pageKind struct {
	needsBrowser bool
	fruitless    int
}

// learn runs change on what is known of r's kind, and returns the result.
func (a *autoRender) learn(r *skitter.Request, change func(*pageKind)) pageKind {
	a.mu.Lock()
	defer a.mu.Unlock()
	kind := a.kinds[r.CallbackName]
	if kind == nil {
		kind = &pageKind{}
		a.kinds[r.CallbackName] = kind
	}
	change(kind)
	return *kind
}

// apply has an attempt rendered if the setting calls for it.
func (a *autoRender) apply(r *skitter.Request) {
	if r.Render == nil && (a.mode == render.Always || a.mode == render.Auto && a.learn(r, func(*pageKind) {}).needsBrowser) {
		r.Render = &skitter.Render{}
	}
}

// suspects reports whether a plain page may lack what its scripts would add.
func (a *autoRender) suspects(page *skitter.Page, plain harvest) bool {
	r := page.Request
	if a.mode != render.Auto || r.Render != nil || r.Method != http.MethodGet || !render.IsPage(page.Response) {
		return false
	}
	missed := page.Output().Missed && plain.items == 0
	// A page that gave nothing at all is always worth a try: it would be lost.
	return missed && (plain.requests == 0 || a.learn(r, func(*pageKind) {}).fruitless < maxFruitless) && page.CSS("script").Len() > 0
}

// A harvest is how much a callback got from a page.
type harvest struct{ items, requests int }

func (a *autoRender) harvest(page *skitter.Page, err error) (h harvest) {
	if a.mode != render.Auto || err != nil {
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

// secondLook does the page again in the browser, and learns from the difference.
func (v *visit) secondLook(a *attempt, plain harvest) {
	v.Stats().Inc("render/auto/tried", 1)
	v.request = nextAttempt(v.entry.Request)
	v.request.Render = &skitter.Render{}
	a.permit = v.frontier.Permit()
	resp, err := v.attempt(v.ctx, a, v.request)
	if err != nil {
		v.steer(err)
		return
	}
	page, err := v.binding.Call(v.ctx, v.Engine, resp, nil, v.components.spider...)
	got := v.autoRender.harvest(page, err)
	v.autoRender.learn(v.request, func(kind *pageKind) {
		if got.items <= plain.items && got.requests <= plain.requests {
			kind.fruitless++
		} else if !kind.needsBrowser {
			kind.needsBrowser = true
			v.Logger().Info("this kind of page needs the browser, and is rendered from now on",
				"callback", v.request.CallbackName, "url", weburl.Redacted(v.url))
		}
	})
	v.answer(page, err)
}

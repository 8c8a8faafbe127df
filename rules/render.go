package rules

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/base/disk"
	"github.com/skitter/skitter/internal/base/yamltree"
	"github.com/skitter/skitter/selector"
)

// A rendering is how the browser loads one kind of page, or the login.
type rendering struct {
	skitter.Render
	screenshots, pdfs string // folders
	saving            sync.Mutex
}

// rendering returns nil for plain HTTP. pg is nil for the login.
func (c *compiler) rendering(n *node, pg *page) *rendering {
	if n == nil || n.Kind != yamltree.Map {
		if c.flag(n) {
			return &rendering{}
		}
		return nil
	}
	o := c.object(n, renderShape)
	text := c.text // a login is never stored
	if pg != nil {
		text = c.storedText
	}
	r := &rendering{screenshots: c.folder(o["screenshot"], "screenshots"), pdfs: c.folder(o["pdf"], "pdfs")}
	r.Screenshot, r.PDF, r.Media, r.Timeout = r.screenshots != "", r.pdfs != "", c.flag(o["media"]), c.duration(o["timeout"])
	r.WaitFor = c.browserSelector(o["wait_for"])
	r.Capture, _ = text(o["capture"])
	c.compileQuery(o["capture"], c.table.compiler("re"))
	for _, member := range members(o["actions"]) {
		r.Actions = append(r.Actions, c.action(member, text))
	}
	if err := r.Check(); err != nil && c.values != nil && len(c.mistakes) == 0 {
		c.refuse(n, "%v", err)
	}
	return r
}

func (c *compiler) action(n *node, text func(*node) (string, bool)) skitter.Action {
	before := len(c.mistakes)
	o := c.object(n, actionShape)
	read := func(key string) string {
		value, _ := text(o[key])
		return value
	}
	for _, key := range []string{"with", "evaluate", "wait_until"} {
		if value := o[key]; value != nil && value.Cut != "" && value.Kind == yamltree.Scalar {
			c.refuse(value, "YAML reads %s as a comment, which cuts this short; put quotes around the whole, or a space after # if it is a comment", value.Cut)
		}
	}
	a := skitter.Action{
		Click: c.browserSelector(o["click"]), Fill: c.browserSelector(o["fill"]), Select: c.browserSelector(o["select"]),
		Scroll: c.browserSelector(o["scroll"]), WaitFor: c.browserSelector(o["wait_for"]),
		Press: read("press"), Evaluate: read("evaluate"), WaitUntil: read("wait_until"), With: read("with"), As: read("as"),
		WaitQuiet: c.flag(o["wait_quiet"]), Repeat: c.flag(o["repeat"]), Sleep: c.duration(o["sleep"]),
	}
	a.Limit, _ = c.count(o["limit"])
	if strings.EqualFold(a.Scroll, "true") {
		a.Scroll = "body"
	}
	known := true
	for _, value := range o {
		known = known && (c.values != nil || !hasNames(value))
	}
	if err := a.Check(); err != nil && known && len(c.mistakes) == before {
		c.refuse(n, "%v", err)
	} else if key := c.oneOf(o, "fill", "select"); key != "" && o["with"] == nil {
		c.refuse(n, "%s needs with, the text or option that it gives", key)
	}
	return a
}

// storedText reads text that a job will store with each request.
func (c *compiler) storedText(n *node) (string, bool) {
	if n != nil && c.holdsSecret(n) {
		c.refuse(n, "a secret argument cannot stand here, since requests are stored; give login a render of its own")
	}
	return c.text(n)
}

// browserSelector checks what it can: the browser knows more CSS than we do.
func (c *compiler) browserSelector(n *node) string {
	text, ok := c.storedText(n)
	switch {
	case !ok:
	case strings.Contains(text, "::text"), strings.Contains(text, "::attr("), strings.Contains(text, ":contains("):
		c.refuse(n, "a browser knows no ::text, ::attr or :contains; to go by text, use XPath, such as //button[contains(., 'More')]")
	case strings.HasPrefix(text, "/"), strings.HasPrefix(text, "("):
		c.compileQuery(n, c.table.compiler("xpath"))
	default:
		c.compileQuery(n, func(string) (*selector.Query, error) { return nil, nil }) // for a selector that a comment has cut
	}
	return text
}

// folder reads the name of a folder, or true for the usual one.
func (c *compiler) folder(n *node, usual string) string {
	text, _ := c.storedText(n)
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return usual
	case "false", "no", "off":
		return ""
	}
	return text
}

func (c *compiler) duration(n *node) time.Duration {
	text, ok := c.text(n)
	if !ok {
		return 0
	}
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(seconds) {
		text += "s"
	}
	d, err := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
	if err != nil || d <= 0 {
		c.refuse(n, "this must be seconds above 0, such as 0.5, or a duration, such as 1m30s")
	}
	return d
}

// receive is the option that makes a request one for this kind of page.
func (pg *page) receive(r *skitter.Request) {
	if r.CallbackName = pg.name; pg.render != nil {
		skitter.WithRender(pg.render.Render)(r)
	}
}

// renderKinds is the middleware that renders the requests which the file did not make,
// such as a queue's, if their kind of page has render.
type renderKinds struct{ program *program }

func (m renderKinds) Download(ctx context.Context, r *skitter.Request, next skitter.Downloader) (*skitter.Response, error) {
	if pg := m.program.page(r.CallbackName); pg != nil && r.Render == nil {
		pg.receive(r)
	}
	return next(ctx, r)
}

// links returns the matches' links to this kind of page.
func (pg *page) links(from *skitter.Page, matches selector.Selection) []string {
	if pg.render != nil {
		return from.LinksWithFragments(matches)
	}
	return from.Links(matches)
}

// harvest saves the page's pictures, and returns what a JSONPath reads on it.
func (r *rendering) harvest(p *skitter.Page) (_ selector.Selection, err error) {
	type capture struct {
		URL    string          `json:"url"`
		Status int             `json:"status"`
		Body   json.RawMessage `json:"body"`
	}
	got := p.Rendering
	all := struct {
		Values     map[string]json.RawMessage `json:"values"`
		Captures   []capture                  `json:"captures"`
		Screenshot string                     `json:"screenshot,omitempty"`
		PDF        string                     `json:"pdf,omitempty"`
	}{Values: got.Values}
	for _, c := range got.Captured {
		all.Captures = append(all.Captures, capture{c.URL, c.Status, c.Body})
	}
	name := fmt.Sprintf("%x", p.Request.Fingerprint())
	if all.Screenshot, err = r.save(r.screenshots, name+".png", got.Screenshot); err == nil {
		all.PDF, err = r.save(r.pdfs, name+".pdf", got.PDF)
	}
	return selector.ParseJSON(string(encodeJSON(all))), err
}

// save has the file whole on disk before the item that names it commits.
func (r *rendering) save(folder, name string, data []byte) (path string, err error) {
	if folder == "" || data == nil {
		return "", nil
	}
	r.saving.Lock() // several items may lead to one page
	defer r.saving.Unlock()
	path = filepath.Join(folder, name)
	return path, disk.WriteOutput(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

package skitter

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/skitter/skitter/internal/web/keyboard"
)

// Render says how a browser loads a page. The zero value waits until the page
// has loaded and its network is quiet. Rendering needs package plugin/browser.
//
// A selector here is the browser's CSS, or XPath if it begins with "/" or "(".
type Render struct {
	// WaitFor is a selector to wait for, in place of a quiet network.
	WaitFor string `json:"wait_for,omitempty"`
	// Actions follow, in order.
	Actions []Action `json:"actions,omitempty"`

	Screenshot bool `json:"screenshot,omitempty"` // of the whole page, as PNG
	PDF        bool `json:"pdf,omitempty"`
	// Capture is a regular expression. The JSON that the page fetches from a URL
	// which it matches is kept for [Response.Captures].
	Capture string `json:"capture,omitempty"`
	// Media loads images, fonts, audio and video, as Screenshot and PDF do too.
	Media bool `json:"media,omitempty"`
	// Timeout replaces RENDER_TIMEOUT.
	Timeout time.Duration `json:"timeout,omitempty"`
}

// An Action is one step in a rendered page. It has exactly one of the fields
// from Click to Sleep. One that names an element waits for it first.
type Action struct {
	Click     string        `json:"click,omitempty"`      // a selector
	Fill      string        `json:"fill,omitempty"`       // a selector; With is the text
	Select    string        `json:"select,omitempty"`     // a selector; With is an option's value or label
	Press     string        `json:"press,omitempty"`      // a character, or a key such as Enter or Control+a
	Scroll    string        `json:"scroll,omitempty"`     // a selector, or "body": to its end, until nothing more loads
	Evaluate  string        `json:"evaluate,omitempty"`   // JavaScript; As names its value
	WaitFor   string        `json:"wait_for,omitempty"`   // a selector
	WaitUntil string        `json:"wait_until,omitempty"` // JavaScript, until its value is true
	WaitQuiet bool          `json:"wait_quiet,omitempty"` // until the network is quiet
	Sleep     time.Duration `json:"sleep,omitempty"`

	With string `json:"with,omitempty"`
	As   string `json:"as,omitempty"`
	// Repeat has Click go on until its element is gone or nothing more loads.
	Repeat bool `json:"repeat,omitempty"`
	// Limit ends Scroll, or a Click that repeats, after this many rounds.
	Limit int `json:"limit,omitempty"`
}

// Rendering is what a browser brought back beside the DOM.
type Rendering struct {
	Values     map[string]json.RawMessage `json:"values,omitempty"` // by [Action.As]
	Screenshot []byte                     `json:"screenshot,omitempty"`
	PDF        []byte                     `json:"pdf,omitempty"`
	Captured   []Capture                  `json:"captured,omitempty"` // in the order that they were asked for
	// MovedTo is the URL that a page without actions navigated to by itself, as with a
	// meta refresh. Like the target of a redirect, it is checked against the seen set.
	MovedTo string `json:"moved_to,omitempty"`
	// Failed names the first script or data request whose download failed after any
	// retries, and says why. Refused names the first that the crawl's rules refused.
	Failed  string `json:"failed,omitempty"`
	Refused string `json:"refused,omitempty"`
}

// A Capture is one JSON response that a rendered page fetched.
type Capture struct {
	URL    string `json:"url"`
	Status int    `json:"status"`
	Body   []byte `json:"body"`
}

// Captures returns what [Render.Capture] kept, ready for [Response.JSON].
func (r *Response) Captures() []*Response {
	captures := make([]*Response, len(r.Rendering.Captured))
	for i, c := range r.Rendering.Captured {
		captures[i] = &Response{
			URL: c.URL, Status: c.Status, Body: c.Body, Header: http.Header{"Content-Type": {"application/json"}},
			Request: &Request{URL: c.URL}, reader: r.reader,
		}
	}
	return captures
}

// WithRender has the page loaded in a browser.
func WithRender(render Render) Option {
	return func(r *Request) { r.Render = render.clone() }
}

func (r *Render) clone() *Render {
	if r == nil {
		return nil
	}
	c := *r
	c.Actions = slices.Clone(r.Actions)
	return &c
}

const maxActions = 1000

// Check returns the first mistake that can be found without a browser.
func (r *Render) Check() error {
	if _, err := regexp.Compile(r.Capture); err != nil {
		return fmt.Errorf("capture: %w", err)
	}
	if r.Timeout < 0 {
		return errors.New("timeout cannot be negative")
	}
	if len(r.Actions) > maxActions {
		return fmt.Errorf("%d actions are over the limit of %d", len(r.Actions), maxActions)
	}
	for i, action := range r.Actions {
		if err := action.Check(); err != nil {
			return fmt.Errorf("action %d: %w", i+1, err)
		}
	}
	return nil
}

// Check returns the first mistake that can be found without a browser.
func (a Action) Check() error {
	verbs := 0
	for _, set := range [...]bool{
		a.Click != "", a.Fill != "", a.Select != "", a.Press != "", a.Scroll != "",
		a.Evaluate != "", a.WaitFor != "", a.WaitUntil != "", a.WaitQuiet, a.Sleep != 0,
	} {
		if set {
			verbs++
		}
	}
	switch {
	case verbs != 1:
		return errors.New("give exactly one of click, fill, select, press, scroll, evaluate, wait_for, wait_until, wait_quiet and sleep")
	case a.With != "" && a.Fill == "" && a.Select == "":
		return errors.New(`"with" goes with fill or select`)
	case a.As != "" && a.Evaluate == "":
		return errors.New(`"as" goes with evaluate`)
	case a.Repeat && a.Click == "":
		return errors.New(`"repeat" goes with click`)
	case a.Limit != 0 && !a.Repeat && a.Scroll == "":
		return errors.New(`"limit" goes with scroll, or with a click that has "repeat"`)
	case a.Limit < 0 || a.Sleep < 0:
		return errors.New("limit and sleep cannot be negative")
	case a.Press != "":
		_, err := keyboard.Parse(a.Press)
		return err
	}
	return nil
}

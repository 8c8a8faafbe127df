package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/web/keyboard"
)

// act performs one action. It then lets the page react, unless the next action is a wait.
func (p *page) act(ctx context.Context, a skitter.Action, rest []skitter.Action) error {
	var what string
	var do func(context.Context) error
	switch {
	case a.Sleep > 0:
		return sleep(ctx, a.Sleep)
	case a.Scroll != "":
		return p.repeat(ctx, fmt.Sprintf("scrolling %q", a.Scroll), a.Limit, func(ctx context.Context) (bool, error) {
			return true, p.inspect(ctx, "scroll", a.Scroll, "", nil)
		})
	case a.Repeat:
		return p.repeat(ctx, fmt.Sprintf("clicking %q", a.Click), a.Limit, func(ctx context.Context) (bool, error) {
			return p.clickIfThere(ctx, a.Click)
		})
	case a.Click != "":
		what, do = fmt.Sprintf("clicking %q", a.Click), func(ctx context.Context) error { return p.click(ctx, a.Click) }
	case a.Fill != "":
		what, do = fmt.Sprintf("filling %q", a.Fill), func(ctx context.Context) error { return p.fill(ctx, a.Fill, a.With) }
	case a.Select != "":
		what = fmt.Sprintf("selecting %q in %q", a.With, a.Select)
		do = func(ctx context.Context) error { return p.inspect(ctx, "select", a.Select, a.With, nil) }
	case a.Press != "":
		what, do = "pressing "+a.Press, func(ctx context.Context) error { return p.press(ctx, a.Press) }
	case a.Evaluate != "":
		what, do = "evaluating the script", func(ctx context.Context) error { return p.evaluate(ctx, a.Evaluate, a.As) }
	case a.WaitFor != "":
		what, do = fmt.Sprintf("waiting for %q", a.WaitFor), func(ctx context.Context) error { return p.waitFor(ctx, a.WaitFor) }
	case a.WaitUntil != "":
		what, do = fmt.Sprintf("waiting until %.80q", a.WaitUntil), func(ctx context.Context) error { return p.waitUntil(ctx, a.WaitUntil) }
	default:
		what, do = "waiting for a quiet network", func(ctx context.Context) error { return p.waitQuiet(ctx, time.Time{}) }
	}
	if err := p.step(ctx, what, do); err != nil || !needsDefaultWait(a, rest) {
		return err
	}
	return p.step(ctx, "after "+what, p.defaultWait)
}

func needsDefaultWait(a skitter.Action, rest []skitter.Action) bool {
	if isWait(a) || a.As != "" {
		return false
	}
	return len(rest) == 0 || !isWait(rest[0]) && a.Fill == ""
}

func isWait(a skitter.Action) bool {
	return a.WaitFor != "" || a.WaitUntil != "" || a.WaitQuiet || a.Sleep > 0
}

// repeat runs round again and again, until it cannot be done or the page stops growing.
func (p *page) repeat(ctx context.Context, what string, limit int, round func(context.Context) (bool, error)) error {
	for n, more := 0, true; more && (limit == 0 || n < limit); n++ {
		err := p.step(ctx, what, func(ctx context.Context) (err error) {
			var before, after string
			if err := p.inspect(ctx, "extent", "", "", &before); err != nil {
				return err
			}
			if more, err = round(ctx); err != nil || !more {
				return err
			}
			if err := p.defaultWait(ctx); err != nil {
				return err
			}
			err = p.inspect(ctx, "extent", "", "", &after)
			more = after != before
			return err
		})
		if err != nil && ctx.Err() != nil && n > 0 {
			return fmt.Errorf("%w, after %d rounds; give the action a limit", err, n)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// clickIfThere looks for the element twice, because a button often disappears while its
// page loads.
func (p *page) clickIfThere(ctx context.Context, selector string) (there bool, err error) {
	if err = p.inspect(ctx, "usable", selector, "", &there); err == nil && !there {
		if err = p.defaultWait(ctx); err == nil {
			err = p.inspect(ctx, "usable", selector, "", &there)
		}
	}
	if err != nil || !there {
		return false, err
	}
	return true, p.click(ctx, selector)
}

func (p *page) click(ctx context.Context, selector string) error {
	var target struct {
		X, Y      float64
		Reachable bool
	}
	if err := p.inspect(ctx, "aim", selector, "", &target); err != nil || !target.Reachable {
		return err
	}
	for _, event := range []params{
		{"type": "mouseMoved"},
		{"type": "mousePressed", "button": "left", "clickCount": 1},
		{"type": "mouseReleased", "button": "left", "clickCount": 1},
	} {
		event["x"], event["y"] = target.X, target.Y
		if err := p.tab.Call(ctx, "Input.dispatchMouseEvent", event, nil); err != nil {
			return err
		}
	}
	return nil
}

func (p *page) fill(ctx context.Context, selector, text string) error {
	var toType bool
	if err := p.inspect(ctx, "fill", selector, text, &toType); err != nil || !toType {
		return err
	}
	return p.tab.Call(ctx, "Input.insertText", params{"text": text}, nil)
}

func (p *page) press(ctx context.Context, chord string) error {
	stroke, err := keyboard.Parse(chord)
	if err != nil {
		return err
	}
	event := params{"type": "keyDown", "key": stroke.Key, "windowsVirtualKeyCode": stroke.KeyCode, "modifiers": stroke.Modifiers, "text": stroke.Text}
	if err := p.tab.Call(ctx, "Input.dispatchKeyEvent", event, nil); err != nil {
		return err
	}
	event["type"], event["text"] = "keyUp", ""
	return p.tab.Call(ctx, "Input.dispatchKeyEvent", event, nil)
}

// runScript has the page run the user's script, call its value if that is a function,
// await it, and pass it through the function finish.
func (p *page) runScript(ctx context.Context, script, finish string) (answer evaluation, err error) {
	source, _ := json.Marshal(script) // a string always encodes
	expression := fmt.Sprintf(`(async (v) => (%s)(await (typeof v === "function" ? v() : v)))((0, eval)(%s))`, finish, source)
	err = p.tab.Call(ctx, "Runtime.evaluate", params{"expression": expression, "returnByValue": true, "awaitPromise": true}, &answer)
	if thrown := answer.thrown(); strings.HasPrefix(thrown, "SyntaxError") {
		err = &permanentError{thrown}
	}
	return answer, err
}

func (p *page) evaluate(ctx context.Context, script, name string) error {
	finish := `() => "null"`
	if name != "" {
		finish = fmt.Sprintf(`(v) => (v = JSON.stringify(v) ?? "null").length > %d ? "" : v`, p.maxSize)
	}
	if err := p.inspect(ctx, "extent", "", "", nil); err != nil {
		return err
	}
	answer, err := p.runScript(ctx, script, finish)
	if err == nil && answer.thrown() != "" {
		err = errors.New(answer.thrown())
	}
	if err != nil || name == "" {
		return err
	}
	var value string
	if json.Unmarshal(answer.Result.Value, &value) == nil && (value == "" || len(value) > p.maxSize) { // the page's own check counted characters, not bytes
		return tooLarge("the script's value")
	}
	if !json.Valid([]byte(value)) {
		return &permanentError{"its value is not JSON"}
	}
	if p.values == nil {
		p.values = map[string]json.RawMessage{}
	}
	p.values[name] = json.RawMessage(value)
	return nil
}

// waitUntil treats an exception as false, since what the script reads may not exist yet.
func (p *page) waitUntil(ctx context.Context, script string) error {
	var thrown string
	err := poll(ctx, func() (bool, error) {
		answer, err := p.runScript(ctx, script, `(v) => !!v`)
		if err == nil {
			thrown = answer.thrown()
		}
		return string(answer.Result.Value) == "true", err
	})
	if err != nil && thrown != "" {
		return fmt.Errorf("%w; it last threw %s", err, thrown)
	}
	return err
}

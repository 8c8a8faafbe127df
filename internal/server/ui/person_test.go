package ui_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/skitter/skitter/internal/testenv"
)

const patience = 20 * time.Second

// A person uses the UI in a real browser, with the mouse and the keyboard.
type person struct {
	t   *testing.T
	ctx context.Context
}

// signIn opens a browser at the server. Any script error or breach of the UI's policy fails the test.
func signIn(t *testing.T, server string) *person {
	path, flags := testenv.Chromium(t)
	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(path), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")}
	for _, flag := range flags {
		if name, value, ok := strings.Cut(strings.TrimPrefix(flag, "--"), "="); ok {
			options = append(options, chromedp.Flag(name, value))
		} else {
			options = append(options, chromedp.Flag(name, true))
		}
	}
	ctx, stop := chromedp.NewExecAllocator(context.Background(), append(options, chromedp.StartTimeout(patience))...)
	t.Cleanup(stop)
	ctx, leave := chromedp.NewContext(ctx)
	t.Cleanup(leave)
	p := &person{t, ctx}
	p.do(chromedp.EmulateViewport(1280, 800), chromedp.Navigate(server))
	eval[bool](p, `window.faults = [];
		addEventListener("error", (e) => faults.push(e.message));
		addEventListener("unhandledrejection", (e) => e.defaultPrevented || faults.push(String(e.reason?.stack)));
		addEventListener("securitypolicyviolation", (e) => faults.push(e.violatedDirective));
		true`)
	t.Cleanup(func() {
		if faults := eval[[]string](p, "faults"); len(faults) > 0 {
			t.Errorf("the UI's faults: %q", faults)
		}
	})
	p.click("input[name=token]", "")
	p.write(token + "\r")
	p.see("h1", "Runs")
	return p
}

func (p *person) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.t.Fatal(err)
	}
}

func eval[T any](p *person, script string) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](script))
	if err != nil {
		p.t.Fatalf("%s: %v", script, err)
	}
	return value
}

// finder gives the middle of the first element in sight that has the text, or nothing.
// A selector that begins with "preview " is for the editor's frame.
const finder = `((css, text) => {
	const frame = css.startsWith("preview ") ? document.querySelector("iframe.ready") : undefined;
	const root = frame === undefined ? document.querySelector("dialog") ?? document : frame?.contentDocument;
	const found = [...root?.querySelectorAll(css.replace(/^preview /, "")) ?? []].find((e) => e.checkVisibility() && e.textContent.includes(text));
	if (!found) return [];
	found.scrollIntoView({block: "nearest"});
	const [box, outer] = [found.getBoundingClientRect(), frame?.getBoundingClientRect() ?? {x: 0, y: 0}];
	const scale = frame ? outer.width / frame.clientWidth : 1;
	return [outer.x + (box.x + box.width / 2) * scale, outer.y + (box.y + box.height / 2) * scale];
})(%q, %q)`

// see waits for an element with the text, and returns where it is.
func (p *person) see(css, text string) (x, y float64) {
	p.t.Helper()
	for start := time.Now(); time.Since(start) < patience; time.Sleep(50 * time.Millisecond) {
		if at := eval[[]float64](p, fmt.Sprintf(finder, css, text)); len(at) > 0 {
			return at[0], at[1]
		}
	}
	p.photograph("failure")
	p.t.Fatalf("no %s with %q in:\n%s", css, text, eval[string](p, "document.body.innerText"))
	return 0, 0
}

func (p *person) click(css, text string) {
	p.t.Helper()
	p.do(chromedp.MouseClickXY(p.see(css, text)))
}

func (p *person) write(keys string) { p.do(chromedp.KeyEvent(keys)) }

// paste puts text in place of all that a control holds.
func (p *person) paste(css, text string) {
	p.t.Helper()
	p.click(css, "")
	eval[bool](p, "document.activeElement.select(), true")
	if _, err := chromedp.Call(p.ctx, input.InsertText, input.InsertTextParams{Text: text}); err != nil {
		p.t.Fatal(err)
	}
}

func (p *person) visit(fragment string) {
	eval[string](p, fmt.Sprintf("location.hash = %q", fragment))
}

// photograph saves a screenshot, if UI_SCREENSHOTS names a folder.
func (p *person) photograph(name string) {
	dir := os.Getenv("UI_SCREENSHOTS")
	if dir == "" {
		return
	}
	picture, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, name+".png"), picture, 0o600)
	}
	if err != nil {
		p.t.Error(err)
	}
}

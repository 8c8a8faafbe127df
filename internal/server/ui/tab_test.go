package ui_test

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skitter/skitter/internal/test/testenv"
	"github.com/skitter/skitter/internal/web/chromium"
	"github.com/skitter/skitter/internal/web/devtools"
	"github.com/skitter/skitter/internal/web/keyboard"
)

// patience is only ever used up by a test that fails.
const patience = time.Minute

type params = devtools.Params

// shared is the one browser of all the tests.
var shared struct {
	once    sync.Once
	process *chromium.Process
	conn    *devtools.Conn
	err     error
}

func TestMain(m *testing.M) {
	status := m.Run()
	if shared.process != nil {
		shared.conn.Close()
		_ = shared.process.Stop()
	}
	os.Exit(status)
}

// A tab has cookies, storage and a folder for downloads of its own.
type tab struct {
	t         *testing.T
	session   devtools.Session
	downloads string
}

func openTab(t *testing.T) *tab {
	path := testenv.Chromium(t)
	shared.once.Do(func() {
		if shared.process, shared.err = chromium.Start(path, []string{"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"}); shared.err == nil {
			shared.conn = devtools.OverPipe(shared.process.In, shared.process.Out)
		}
	})
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	var made struct{ BrowserContextID, TargetID, SessionID string }
	browser, downloads := &tab{t: t, session: shared.conn.Browser()}, t.TempDir()
	browser.call("Target.createBrowserContext", nil, &made)
	t.Cleanup(func() {
		browser.call("Target.disposeBrowserContext", params{"browserContextId": made.BrowserContextID}, nil)
	})
	browser.call("Browser.setDownloadBehavior", params{"browserContextId": made.BrowserContextID, "behavior": "allow", "downloadPath": downloads}, nil)
	browser.call("Target.createTarget", params{"browserContextId": made.BrowserContextID, "url": "about:blank"}, &made)
	browser.call("Target.attachToTarget", params{"targetId": made.TargetID, "flatten": true}, &made)
	opened := &tab{t, shared.conn.Session(made.SessionID), downloads}
	opened.call("Page.enable", nil, nil)
	opened.call("Emulation.setFocusEmulationEnabled", params{"enabled": true}, nil)
	return opened
}

func (b *tab) call(method string, arguments params, result any) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience) // the test's own ends before its cleanups
	defer cancel()
	if err := b.session.Call(ctx, method, arguments, result); err != nil {
		b.t.Fatalf("%s: %v; the browser's last words: %s", method, err, shared.process.StderrTail())
	}
}

// eval runs a script, and decodes its value into result unless that is nil.
func (b *tab) eval(script string, result any) {
	b.t.Helper()
	var answer struct {
		Result           struct{ Value json.RawMessage }
		ExceptionDetails *struct{ Exception struct{ Description string } }
	}
	b.call("Runtime.evaluate", params{"expression": script, "returnByValue": result != nil}, &answer)
	if thrown := answer.ExceptionDetails; thrown != nil {
		b.t.Fatalf("%s: %s", script, thrown.Exception.Description)
	}
	if result == nil {
		return
	}
	if err := json.Unmarshal(answer.Result.Value, result); err != nil {
		b.t.Fatalf("%s: %v", script, err)
	}
}

// read returns the value of an expression, as text.
func (b *tab) read(expression string) (text string) {
	b.t.Helper()
	b.eval("String("+expression+")", &text)
	return text
}

func (b *tab) resize(width, height int) {
	b.call("Emulation.setDeviceMetricsOverride", params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}, nil)
}

func (b *tab) clickAt(x, y float64) {
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", params{"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1}, nil)
	}
}

// press takes a character or a key's name, such as Control+Enter.
func (b *tab) press(chord string) {
	k, err := keyboard.Parse(chord)
	if err != nil {
		b.t.Fatal(err)
	}
	for _, kind := range []string{"keyDown", "keyUp"} {
		b.call("Input.dispatchKeyEvent", params{"type": kind, "key": k.Key, "text": k.Text, "windowsVirtualKeyCode": k.KeyCode, "modifiers": k.Modifiers}, nil)
	}
}

// write presses a key for each character.
func (b *tab) write(text string) {
	for _, c := range text {
		b.press(strings.ReplaceAll(string(c), "\n", "Enter"))
	}
}

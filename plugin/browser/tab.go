package browser

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/skitter/skitter/plugin/browser/internal/devtools"
)

type params = devtools.Params

// nowhere is every tab's proxy, with no exception for loopback. The name cannot
// resolve, so whatever is not intercepted (a WebSocket, a pop-up) goes no further.
const nowhere = "http://skitter.invalid:1"

// withoutPeers takes away WebRTC, which needs no proxy.
const withoutPeers = `delete globalThis.RTCPeerConnection; delete globalThis.webkitRTCPeerConnection;`

// closeTimeout is how long a browser may take over a trifle before it counts as frozen.
const closeTimeout = 10 * time.Second

var errCrashed = errors.New("the browser's tab crashed")

// A tab has a private browser context, so that no page sees what another stored.
type tab struct {
	devtools.Session
	conn    *devtools.Conn
	context string
	frame   string // the main one

	ctx    context.Context // ends with the page
	fail   context.CancelCauseFunc
	handle func(devtools.Event) // is told of the events that are not the tab's own business
	tasks  sync.WaitGroup

	mu     sync.Mutex
	closed bool
	stops  []func()
}

func (t *tab) open(ctx context.Context, width, height int) error {
	browser := t.conn.Browser()
	var made struct{ BrowserContextID, TargetID, SessionID string }
	err := browser.Call(ctx, "Target.createBrowserContext", params{"disposeOnDetach": true, "proxyServer": nowhere, "proxyBypassList": "<-loopback>"}, &made)
	if t.context = made.BrowserContextID; err != nil {
		return err
	}
	if err := browser.Call(ctx, "Browser.setDownloadBehavior", params{"behavior": "deny", "browserContextId": t.context}, nil); err != nil {
		return err
	}
	if err := browser.Call(ctx, "Target.createTarget", params{"url": "about:blank", "browserContextId": t.context}, &made); err != nil {
		return err
	}
	if err := browser.Call(ctx, "Target.attachToTarget", params{"targetId": made.TargetID, "flatten": true}, &made); err != nil {
		return err
	}
	t.Session, t.frame = t.conn.Session(made.SessionID), made.TargetID
	t.listen(t.Session)
	t.spawn(func() {
		select {
		case <-t.conn.Gone():
			t.fail(devtools.ErrGone)
		case <-t.ctx.Done():
		}
	})
	return callAll(ctx, t.Session, append([]call{
		{"Emulation.setDeviceMetricsOverride", params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}},
		{"Emulation.setFocusEmulationEnabled", params{"enabled": true}},
		{"Network.enable", params{"maxTotalBufferSize": 1, "maxResourceBufferSize": 1, "maxPostDataSize": 1}}, // to hear of WebSockets
	}, confinement...))
}

type call struct {
	method string
	params params
}

// confinement has a tab's or a frame's requests stopped for us to answer.
var confinement = []call{
	{"Fetch.enable", nil},
	{"Page.enable", nil},
	{"Page.addScriptToEvaluateOnNewDocument", params{"source": withoutPeers}},
	{"Target.setAutoAttach", params{"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true}},
}

func callAll(ctx context.Context, s devtools.Session, calls []call) error {
	for _, call := range calls {
		if err := s.Call(ctx, call.method, call.params, nil); err != nil {
			return err
		}
	}
	return nil
}

func (t *tab) listen(s devtools.Session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.closed {
		t.stops = append(t.stops, s.Listen(t.onEvent))
	}
}

// spawn runs f beside the page, which outlasts it.
func (t *tab) spawn(f func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.closed {
		t.tasks.Go(f)
	}
}

func (t *tab) onEvent(event devtools.Event) {
	switch event.Method {
	case "Inspector.targetCrashed", "Inspector.detached":
		if event.Session == t.Session {
			t.fail(errCrashed)
		}
	case "Page.javascriptDialogOpening":
		t.spawn(func() { _ = event.Session.Call(t.ctx, "Page.handleJavaScriptDialog", params{"accept": true}, nil) })
	case "Target.attachedToTarget":
		t.adopt(event)
	default:
		t.handle(event)
	}
}

// adopt lets a worker, or a frame in another process, start once it is confined.
// One that cannot be has no network.
func (t *tab) adopt(event devtools.Event) {
	var attached struct{ SessionID string }
	if json.Unmarshal(event.Params, &attached) != nil {
		return
	}
	child := t.conn.Session(attached.SessionID)
	t.listen(child)
	t.spawn(func() {
		_ = callAll(t.ctx, child, confinement)
		_ = child.Call(t.ctx, "Runtime.runIfWaitingForDebugger", nil, nil)
	})
}

// quiesce ends all that runs beside the page.
func (t *tab) quiesce() {
	t.fail(nil)
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	for _, stop := range t.stops {
		stop()
	}
	t.tasks.Wait()
}

// close discards the tab with all that it stored or opened.
func (t *tab) close(ctx context.Context) error {
	if t.context == "" {
		return errors.New("the tab was never opened")
	}
	return t.conn.Browser().Call(ctx, "Target.disposeBrowserContext", params{"browserContextId": t.context}, nil)
}

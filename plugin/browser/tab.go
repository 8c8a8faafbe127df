package browser

import (
	"context"
	"errors"

	"github.com/skitter/skitter/internal/web/devtools"
)

type params = devtools.Params

// deadProxy is every tab's proxy, even for loopback. Its name cannot resolve, so a request
// that is not intercepted (a pop-up, a native WebSocket) fails.
const deadProxy = "http://skitter.invalid:1"

// disableWebRTC is needed because WebRTC ignores the proxy.
const disableWebRTC = `delete globalThis.RTCPeerConnection; delete globalThis.webkitRTCPeerConnection;`

// maxTabPages is how many pages a tab shows before it is replaced.
const maxTabPages = 50

// A tab has a browser context to itself: its own cookies and storage.
type tab struct {
	devtools.Session
	conn    *devtools.Conn
	context string // "" until it is opened
	frame   string // the main one
	pages   int
}

type call struct {
	method string
	params params
}

// confinement makes a tab or a frame pause its requests for us to answer.
var confinement = []call{
	{"Fetch.enable", nil},
	{"Page.enable", nil},
	{"Page.addScriptToEvaluateOnNewDocument", params{"source": disableWebRTC + socketsScript}},
	{"Target.setAutoAttach", params{"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true}},
}

// networkOptions keep nothing: the Network domain is on only to hear of WebSockets.
var networkOptions = params{"maxTotalBufferSize": 1, "maxResourceBufferSize": 1, "maxPostDataSize": 1}

func callAll(ctx context.Context, s devtools.Session, calls ...call) error {
	for _, call := range calls {
		if err := s.Call(ctx, call.method, call.params, nil); err != nil {
			return err
		}
	}
	return nil
}

func (t *tab) open(ctx context.Context, width, height int) error {
	browser := t.conn.Browser()
	var made struct{ BrowserContextID, TargetID, SessionID string }
	err := browser.Call(ctx, "Target.createBrowserContext", params{"disposeOnDetach": true, "proxyServer": deadProxy, "proxyBypassList": "<-loopback>"}, &made)
	t.context = made.BrowserContextID
	if err != nil {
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
	return callAll(ctx, t.Session, append([]call{
		{"Emulation.setDeviceMetricsOverride", params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}},
		{"Emulation.setFocusEmulationEnabled", params{"enabled": true}},
		{"Network.enable", networkOptions},
		{"Network.setBypassServiceWorker", params{"bypass": true}},
	}, confinement...)...)
}

// wipe resets a tab that has shown only origin. That costs about half as much as a new
// tab.
func (t *tab) wipe(ctx context.Context, origin string) error {
	err := callAll(ctx, t.Session,
		call{"Page.navigate", params{"url": "about:blank"}},
		call{"Runtime.evaluate", params{"expression": `name = ""`}},
		call{"Storage.clearDataForOrigin", params{"origin": origin, "storageTypes": "all"}},
	)
	if err != nil {
		return err
	}
	return t.conn.Browser().Call(ctx, "Storage.clearCookies", params{"browserContextId": t.context}, nil)
}

// close discards the tab with all that it stored or opened.
func (t *tab) close(ctx context.Context) error {
	if t.context == "" {
		return errors.New("the tab was never opened")
	}
	return t.conn.Browser().Call(ctx, "Target.disposeBrowserContext", params{"browserContextId": t.context}, nil)
}

package browser

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/skitter/skitter/internal/web/devtools"
)

var errCrashed = errors.New("the browser's tab crashed")

// A watch holds one page's event listeners and the goroutines that they start.
type watch struct {
	ctx  context.Context // ends with the page
	fail context.CancelCauseFunc

	tasks sync.WaitGroup
	mu    sync.Mutex
	ended bool
	stops []func()
}

func (w *watch) listen(s devtools.Session, handle func(devtools.Event)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.ended {
		w.stops = append(w.stops, s.Listen(handle))
	}
}

func (w *watch) spawn(task func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.ended {
		w.tasks.Go(task)
	}
}

func (w *watch) end() {
	w.fail(nil)
	w.mu.Lock()
	w.ended = true
	w.mu.Unlock()
	for _, stop := range w.stops {
		stop()
	}
	w.tasks.Wait()
}

// eventParams has what we read from events other than a stopped request.
type eventParams struct {
	SessionID, FrameID, URL string
	Frame                   struct{ ID, URL, UnreachableURL string }
}

// onEvent runs in the connection's goroutine.
func (p *page) onEvent(event devtools.Event) {
	read := func() (params eventParams) {
		_ = json.Unmarshal(event.Params, &params) // what is absent matches nothing
		return params
	}
	switch event.Method {
	case "Fetch.requestPaused":
		s := &pausedRequest{session: event.Session}
		if err := json.Unmarshal(event.Params, s); err != nil {
			p.watch.fail(err)
		} else if p.admit(s) {
			p.watch.spawn(func() { p.serve(s) })
		}
	case "Page.frameNavigated":
		if frame := read().Frame; frame.ID == p.tab.frame {
			p.navigated(frame.URL, frame.UnreachableURL)
		}
	case "Page.frameStoppedLoading":
		if read().FrameID == p.tab.frame {
			p.endNavigation("")
		}
	case "Network.webSocketCreated":
		socket := &pausedRequest{ResourceType: "WebSocket"}
		socket.Request.URL = read().URL
		p.watch.spawn(func() { p.warnMissing(socket, errors.New("a rendered page cannot open a WebSocket")) })
	case "Page.javascriptDialogOpening":
		p.watch.spawn(func() {
			_ = event.Session.Call(p.watch.ctx, "Page.handleJavaScriptDialog", params{"accept": true}, nil)
		})
	case "Target.attachedToTarget":
		p.adopt(p.tab.conn.Session(read().SessionID))
	case "Inspector.targetCrashed", "Inspector.detached":
		if event.Session == p.tab.Session {
			p.watch.fail(errCrashed)
		}
	}
}

// adopt confines a worker, or a frame in another process, and then lets it start. If it
// cannot be confined, it has no network.
func (p *page) adopt(child devtools.Session) {
	p.watch.listen(child, p.onEvent)
	p.watch.spawn(func() {
		_ = callAll(p.watch.ctx, child, confinement...)
		_ = child.Call(p.watch.ctx, "Runtime.runIfWaitingForDebugger", nil, nil)
	})
}

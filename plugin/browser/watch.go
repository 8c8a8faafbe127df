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
	TargetInfo              struct{ Type string }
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
		p.bind(event.Session)
	case "Runtime.executionContextCreated", "Runtime.executionContextDestroyed", "Runtime.executionContextsCleared", "Runtime.bindingCalled":
		p.onRuntimeEvent(event)
	case "Page.frameAttached":
		p.noteFrames(event.Session)
	case "Page.javascriptDialogOpening":
		p.watch.spawn(func() {
			_ = event.Session.Call(p.watch.ctx, "Page.handleJavaScriptDialog", params{"accept": true}, nil)
		})
	case "Target.attachedToTarget":
		target := read()
		child := p.tab.conn.Session(target.SessionID)
		if target.TargetInfo.Type == "iframe" {
			p.noteFrames(child)
		}
		p.adopt(child)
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
		if callAll(p.watch.ctx, child, confinement...) == nil {
			_ = child.Call(p.watch.ctx, "Network.enable", networkOptions, nil)
		}
		_ = child.Call(p.watch.ctx, "Runtime.runIfWaitingForDebugger", nil, nil)
	})
}

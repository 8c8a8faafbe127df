package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skitter/skitter/internal/web/devtools"
	"github.com/skitter/skitter/internal/web/weburl"
)

// maxFrames bounds the inner frames that are searched and read.
const maxFrames = 100

// A frame is one document of a page, with the session of the process that has it.
type frame struct {
	session devtools.Session
	id      string
}

func (p *page) mainFrame() frame { return frame{p.tab.Session, p.tab.frame} }

func (p *page) noteFrames(session devtools.Session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.Contains(p.frameSessions, session) {
		p.frameSessions = append(p.frameSessions, session)
	}
}

type frameTree struct {
	Frame       struct{ ID, UnreachableURL string }
	ChildFrames []frameTree
}

// innerFrames returns the frames below the main one that have loaded a document.
func (p *page) innerFrames(ctx context.Context) (frames []frame) {
	p.mu.Lock()
	sessions := slices.Clone(p.frameSessions)
	p.mu.Unlock()
	var add func(devtools.Session, frameTree)
	add = func(session devtools.Session, tree frameTree) {
		if id := tree.Frame.ID; id != "" && id != p.tab.frame && tree.Frame.UnreachableURL == "" {
			frames = append(frames, frame{session, id})
		}
		for _, child := range tree.ChildFrames {
			add(session, child)
		}
	}
	for _, session := range sessions {
		var got struct{ FrameTree frameTree }
		ctx, cancel := context.WithTimeout(ctx, p.frameTime())
		_ = session.Call(ctx, "Page.getFrameTree", nil, &got) // it may have gone, or be frozen
		cancel()
		add(session, got.FrameTree)
	}
	return frames[:min(len(frames), maxFrames)]
}

// try runs an operation of inspect.js, and decodes its value if it has one. An operation
// with a selector runs in the first frame in which it finds something.
func (p *page) try(ctx context.Context, operation, selector, text string, value any) (bool, error) {
	if p.state().leaving {
		return false, nil
	}
	got, err := p.inspectFrame(ctx, p.mainFrame(), operation, selector, text)
	if err == nil && selector != "" && (got == nil || operation == "usable" && string(got) == "false") {
		var inner json.RawMessage
		inner, err = p.searchFrames(ctx, operation, selector, text)
		if inner != nil {
			got = inner
		}
	}
	if err != nil || got == nil || value == nil {
		return err == nil && got != nil, err
	}
	if operation == "extent" && p.lastFrame.id != "" { // a list may be growing in there
		inner, _ := p.inspectInner(ctx, p.lastFrame, operation, "", "") // a frame that has gone has no extent
		got, _ = json.Marshal(string(got) + string(inner))
	}
	return true, json.Unmarshal(got, value)
}

func (p *page) searchFrames(ctx context.Context, operation, selector, text string) (json.RawMessage, error) {
	for _, f := range p.innerFrames(ctx) {
		got, err := p.inspectInner(ctx, f, operation, selector, text)
		if err != nil || got != nil && (operation != "usable" || string(got) == "true") {
			p.lastFrame = f
			return got, err
		}
	}
	return nil, nil
}

// frameTime is how long an inner frame may take to answer, so that a frozen advertisement
// does not fail its page.
func (p *page) frameTime() time.Duration { return p.stepTime() / 6 }

// inspectInner is inspectFrame for a frame that may go away or freeze, which is no error.
func (p *page) inspectInner(ctx context.Context, f frame, operation, selector, text string) (json.RawMessage, error) {
	if operation != "scroll" { // which takes long by itself
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, p.frameTime())
		defer cancel()
	}
	got, err := p.inspectFrame(ctx, f, operation, selector, text)
	if _, thrown := errors.AsType[*permanentError](err); thrown {
		return nil, err
	}
	return got, nil
}

// inspectFrame returns the value of an operation in one frame, or nil if it has none yet.
func (p *page) inspectFrame(ctx context.Context, f frame, operation, selector, text string) (json.RawMessage, error) {
	if p.worlds[f] == 0 || f != p.mainFrame() { // an inner frame navigates unnoticed
		var world struct{ ExecutionContextID int }
		if err := f.session.Call(ctx, "Page.createIsolatedWorld", params{"frameId": f.id, "worldName": "skitter"}, &world); err != nil {
			return nil, err
		}
		p.worlds[f] = world.ExecutionContextID
	}
	var answer evaluation
	err := f.session.Call(ctx, "Runtime.callFunctionOn", params{
		"functionDeclaration": inspectScript, "executionContextId": p.worlds[f], "returnByValue": true, "awaitPromise": true,
		"arguments": []params{{"value": operation}, {"value": selector}, {"value": text}},
	}, &answer)
	switch {
	case err != nil:
		delete(p.worlds, f)
		return nil, err
	case answer.thrown() != "":
		return nil, &permanentError{answer.thrown()}
	case string(answer.Result.Value) == "null":
		return nil, nil
	}
	return answer.Result.Value, nil
}

// A frameSnapshot is what inspect.js gives for one document.
type frameSnapshot struct {
	URL, Name, HTML    string
	TooLarge, Frameset bool
}

// withFrames returns the main document with each inner frame's body in a <template>. Selectors
// look inside a template, but its text is not part of its parent's. The templates come last,
// so that a selector's first match is still the page's own.
func (p *page) withFrames(ctx context.Context, main frameSnapshot) (string, error) {
	var frames strings.Builder
	for _, f := range p.innerFrames(ctx) {
		var inner frameSnapshot
		room := p.maxSize - len(main.HTML) - frames.Len()
		got, _ := p.inspectInner(ctx, f, "snapshot", "", strconv.Itoa(room))
		if json.Unmarshal(got, &inner) != nil {
			p.crawler.Stats().Inc("render/frame_missed_count", 1)
			continue
		}
		if inner.TooLarge || len(inner.HTML) > room {
			return "", tooLarge("the rendered page with its frames")
		}
		if strings.TrimSpace(inner.HTML) != "" {
			fmt.Fprintf(&frames, `<template data-frame="%s" data-name="%s">%s</template>`, html.EscapeString(weburl.WithoutCredentials(inner.URL)), html.EscapeString(inner.Name), inner.HTML)
		}
	}
	end := strings.LastIndex(main.HTML, "</body>")
	if main.Frameset { // which has no body, and drops a template
		end = strings.Index(main.HTML, "</head>")
	}
	if end < 0 {
		end = len(main.HTML)
	}
	return main.HTML[:end] + frames.String() + main.HTML[end:], nil
}

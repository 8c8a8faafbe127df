package browser

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/skitter/skitter/internal/web/devtools"
)

//go:embed inspect.js
var inspectScript string

// evaluation is the browser's answer to a script.
type evaluation struct {
	Result           struct{ Value json.RawMessage }
	ExceptionDetails *struct {
		Text      string
		Exception struct {
			Description string
			Value       json.RawMessage
		}
	}
}

// thrown returns the first line of the script's exception, or "".
func (e *evaluation) thrown() string {
	details := e.ExceptionDetails
	if details == nil {
		return ""
	}
	line, _, _ := strings.Cut(cmp.Or(details.Exception.Description, string(details.Exception.Value), details.Text, "an exception"), "\n")
	return line
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// poll calls done until it is true. The browser refuses calls during a navigation, so a
// refusal counts as false.
func poll(ctx context.Context, done func() (bool, error)) error {
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		ok, err := done()
		if _, refused := errors.AsType[*devtools.Error](err); !refused && (ok || err != nil) {
			return err
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// inspect waits until an operation of inspect.js has a value.
func (p *page) inspect(ctx context.Context, operation, selector, text string, value any) error {
	return poll(ctx, func() (bool, error) { return p.try(ctx, operation, selector, text, value) })
}

func (p *page) waitFor(ctx context.Context, selector string) error {
	return p.inspect(ctx, "has", selector, "", nil)
}

// state is the page's network activity at one moment.
type state struct {
	requests, messages int
	busy, leaving      bool
}

func (p *page) state() state {
	p.mu.Lock()
	defer p.mu.Unlock()
	return state{p.requests, p.messages, p.pending > 0, p.arriving != ""}
}

// waitQuiet waits until the page has loaded and then fetched nothing for a while. The page
// is also asked at both ends of that time, because one that is short of CPU makes no
// requests either. After giveUp, if that is not zero, it stops waiting.
func (p *page) waitQuiet(ctx context.Context, giveUp time.Time) error {
	return poll(ctx, func() (bool, error) {
		before := p.state()
		if !giveUp.IsZero() && time.Now().After(giveUp) && !before.leaving {
			if err := p.inspect(ctx, "extent", "", "", nil); err != nil {
				return false, err
			}
			p.warnStillLoading()
			return true, nil
		}
		if before.busy {
			return false, nil
		}
		if loaded, err := p.try(ctx, "loaded", "", "", nil); !loaded {
			return false, err
		}
		for end := time.Now().Add(p.quiet); time.Now().Before(end) && p.state() == before; {
			if err := sleep(ctx, min(time.Until(end), 25*time.Millisecond)); err != nil {
				return false, err
			}
		}
		loaded, err := p.try(ctx, "loaded", "", "", nil)
		return loaded && p.state() == before, err
	})
}

// defaultWait is the wait when the request names none. Many pages poll for ever, so after
// half of the step's time it continues with a warning.
func (p *page) defaultWait(ctx context.Context) error {
	return p.waitQuiet(ctx, time.Now().Add(p.stepTime()/2))
}

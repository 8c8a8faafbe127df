package engine

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/job"
	"github.com/skitter/skitter/internal/web/weburl"
)

// A yield is a page's items as the spider's own values, for the signals.
type yield struct {
	kept    []any // parallel to the commit's Items
	dropped []droppedItem
}

type droppedItem struct {
	item    any
	err     error
	invalid bool
}

// gather fills the commit with the page's output: its items through the
// pipelines, and its requests through the filters.
func (v *visit) gather(page *skitter.Page, c *job.Commit) (yield, error) {
	if v.endsAtSeenPage(c.Outcome) {
		c.DiscardAsDuplicate() // early, to spare the pipelines; the commit has the last word
		return yield{}, nil
	}
	output := page.Output()
	var out yield
	meter, size := page.OutputMeter(), 0
	for _, value := range output.Items {
		value, item, err := v.refine(page, value)
		if _, postponed := errors.AsType[*skitter.Postpone](err); postponed {
			return yield{}, err
		}
		if err != nil {
			noteEmptyKey(page, err)
			_, onPurpose := errors.AsType[*skitter.DropItem](err)
			out.dropped = append(out.dropped, droppedItem{value, err, !onPurpose})
			continue
		}
		// A text that many items share was counted at most once, but each has a copy now.
		if size += len(item.JSON); meter.Admit(size) != nil {
			break
		}
		item.Partial = c.Outcome.Fate != skitter.FateDone && !job.IsRemoval(c.Outcome.Fate, c.Outcome.Status)
		out.kept, c.Items = append(out.kept, value), append(c.Items, item)
	}
	if err := meter.Err(); err != nil { // a middleware or a pipeline may have yielded more
		return yield{}, err
	}
	for _, err := range output.Invalid {
		out.dropped = append(out.dropped, droppedItem{nil, err, true})
	}
	for _, dropped := range out.dropped {
		c.Drops = append(c.Drops, job.Drop{Reason: clip(dropped.err.Error()), Invalid: dropped.invalid})
	}
	c.Links = make([]job.Link, len(output.Requests))
	for i, r := range output.Requests {
		if r.Callback != nil || r.CallbackName == "" || r.Method == "" { // a middleware made it
			var err error
			if r, err = v.binding.Prepare(r); err != nil {
				return yield{}, err
			}
		}
		c.Links[i] = v.link(r)
	}
	c.State = output.State
	v.delta.mark(v.entry, c, page.Request.DontSkip)
	if len(c.Items) > 0 && skitter.Connected[skitter.ItemScraped](v.Signals()) {
		c.Durable = v.announceScraped(page.Response, c.Items, out.kept)
	}
	return out, nil
}

// endsAtSeenPage sets the fingerprint of where redirects led, if that is to be
// tested, and tests it.
func (v *visit) endsAtSeenPage(outcome *job.Outcome) bool {
	sent := v.entry.Request
	if len(sent.Redirects) == 0 && v.movedTo == "" || sent.DontFilter || sent.Revisit || outcome.Fate != skitter.FateDone {
		return false
	}
	end := nextAttempt(sent)
	if v.movedTo != "" {
		follow(end, skitter.Redirect{URL: v.movedTo})
	}
	final := v.seenAs(end)
	if final == v.seenAs(sent) {
		return false
	}
	outcome.Final = &final
	seen, _ := v.store.Seen(final) // a broken store fails the commit
	return seen
}

// refine takes one item through the pipelines and encodes it.
func (v *visit) refine(page *skitter.Page, value any) (any, job.Item, error) {
	for _, pipeline := range v.components.pipelines {
		err := skitter.Protect(func() error {
			next, err := pipeline.value.(skitter.Pipeline).Process(page, value)
			if err == nil {
				value = next
			}
			return err
		})
		if err != nil {
			return value, job.Item{}, fmt.Errorf("pipeline %s: %w", pipeline.name, err)
		}
	}
	item, err := v.encoder.Encode(value)
	return value, item, err
}

func (e *Engine) announceScraped(resp *skitter.Response, items []job.Item, values []any) func() {
	return func() {
		for i, item := range items {
			if item.ID != 0 {
				skitter.Send(e.Signals(), skitter.ItemScraped{Crawler: e, Item: values[i], Response: resp})
			}
		}
	}
}

// announce tells of what a committed page dropped.
func (v *visit) announce(page *skitter.Page, c *job.Commit, out yield) {
	v.announceLinks(c)
	for i, item := range c.Items {
		if item.ID == 0 {
			err := &skitter.DropItem{Reason: "the run already has the key " + item.Key}
			skitter.Send(v.Signals(), skitter.ItemDropped{Crawler: v.Engine, Item: out.kept[i], Response: page.Response, Err: err})
		}
	}
	for i, drop := range c.Drops {
		dropped := out.dropped[i]
		if drop.Invalid {
			v.tally.failures++
			v.problems.note(slog.LevelWarn, Problem{Kind: "invalid_item", Message: drop.Reason, URL: v.url, of: ofItem}, dropped.err)
			skitter.Send(v.Signals(), skitter.ItemError{Crawler: v.Engine, Item: dropped.item, Response: page.Response, Err: dropped.err})
			continue
		}
		v.Stats().Inc("item_dropped_reasons_count/DropItem", 1)
		v.Logger().Debug("item dropped", "reason", drop.Reason, "url", weburl.Redacted(v.url))
		skitter.Send(v.Signals(), skitter.ItemDropped{Crawler: v.Engine, Item: dropped.item, Response: page.Response, Err: dropped.err})
	}
}

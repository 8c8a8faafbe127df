package engine

import (
	"slices"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/job"
)

// sessionCountsHook keeps the figures that [skitter.Config.CountSessions] asks for.
func (e *Engine) sessionCountsHook() (hook, error) {
	if !e.plan.Config.CountSessions {
		return hook{}, nil
	}
	return hook{begin: e.countReopened, beforeFate: countSession}, nil
}

// countSession has a fate's commit raise the figures of its request's session.
func countSession(v *visit, _ *skitter.Page, c *job.Commit) {
	session := v.entry.Request.Session
	count := func(figure string) { c.Counts = append(slices.Clip(c.Counts), job.SessionKey(figure, session)) }
	switch {
	case c.Outcome.Fate == skitter.FateDone:
		count("pages")
	case !slices.Contains(job.RetriedFates, c.Outcome.Fate):
		count("other")
	case len(c.Items) > 0 || v.entry.Refusal != nil: // --retry-failed leaves these alone
		count("failed_for_good")
	default:
		count("failed")
	}
	if job.MayHideItems(c.Outcome.Fate, c.Outcome.Status) {
		count("unread") // for the checks
	}
	invalid, items := job.SessionKey("invalid", session), job.SessionKey("items", session)
	for _, drop := range c.Drops {
		if drop.Invalid {
			c.Counts = append(c.Counts, invalid)
		}
	}
	for i := range c.Items {
		c.Items[i].Counts = append(slices.Clip(c.Items[i].Counts), items)
	}
}

// countReopened offsets the failures that --retry-failed has queued again, since a
// count can only rise.
func (e *Engine) countReopened() error {
	if !e.plan.RetryFailed {
		return nil
	}
	var c job.Commit
	counts := e.store.Counts()
	for key, failed := range counts {
		if session, ok := strings.CutPrefix(key, job.SessionKey("failed", "")); ok {
			reopened := job.SessionKey("reopened", session)
			for range failed - counts[reopened] {
				c.Counts = append(c.Counts, reopened)
			}
		}
	}
	return e.store.Commit(&c)
}

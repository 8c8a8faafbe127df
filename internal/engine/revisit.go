package engine

import (
	"crypto/sha256"
	"errors"
	"strconv"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/job"
)

// revisitHook follows REVISIT_AFTER.
func (e *Engine) revisitHook() (hook, error) {
	after := e.Settings().Duration("REVISIT_AFTER")
	if after == 0 {
		return hook{}, nil
	}
	if !e.Settings().Bool("KEEP_ALIVE") {
		return hook{}, errors.New("with REVISIT_AFTER a crawl never ends; add --keep-alive to say that you mean it")
	}
	return hook{beforeFate: func(v *visit, _ *skitter.Page, c *job.Commit) { v.planRevisit(c, after) }}, nil
}

// planRevisit adds the page's next visit to the commit that ends this one.
func (v *visit) planRevisit(c *job.Commit, after time.Duration) {
	// An item's key need only be unique within an interval, or a revisit's items would be
	// dropped as duplicates.
	interval := strconv.FormatInt(int64(time.Since(v.store.Run().Started)/after), 10)
	for i := range c.Items {
		c.Items[i].Identity = salted(c.Items[i].Identity, interval)
	}
	sent := v.entry.Request
	// A page's revisit sends its unfiltered and scoped links again, so they need none of their own.
	sentAgain := (sent.DontFilter || sent.FilterScope != "") && !sent.Revisit && v.entry.Parent != 0
	if sentAgain || v.entry.Refusal != nil || c.Outcome.Fate != skitter.FateDone && !c.Outcome.Failed {
		return
	}
	next := sent.Clone()
	next.Revisit, next.Retries, next.Redirects = true, 0, nil
	c.Links = append(c.Links, job.Link{
		Request: next, NotBefore: time.Now().Add(after),
		// The first is filtered, so that a page that was sent twice has one series of visits.
		Fingerprint: salted(v.fingerprints.of(next), "revisit"), Unfiltered: sent.Revisit,
	})
}

// salted returns a fingerprint that is the same only for the same salt.
func salted(f skitter.Fingerprint, salt string) skitter.Fingerprint {
	sum := sha256.Sum256(append(f[:], salt...))
	return skitter.Fingerprint(sum[:16])
}

package kafka

import (
	"errors"
	"fmt"
	"time"

	"github.com/skitter/skitter"
)

const (
	watchEvery = time.Second
	// commitDelay gives the steps of earlier messages time to commit before an action runs.
	commitDelay = 250 * time.Millisecond
)

// A reply is a message for the outbound topic.
type reply map[string]any

func (r reply) send(p *skitter.Page, id crawlID) {
	r["appid"], r["spiderid"], r["server_time"] = id.App, linkName, time.Now().Unix()
	if id.Crawl != "" {
		r["crawlid"] = id.Crawl
	}
	p.Emit(r)
}

// Act is the step that answers an action.
func (*link) Act(p *skitter.Page) error {
	if p.Request.Retries == 0 {
		return &skitter.Retry{Reason: "earlier messages go first", After: commitDelay, Force: true}
	}
	var a action
	if err := p.Data(&a); err != nil {
		return err
	}
	if a.Crawl == "" {
		return describeApp(p, a)
	}
	b, err := backlogOf(p.Crawler(), a.crawlID)
	if err != nil {
		return err
	}
	answer := reply{"uuid": a.UUID, "total_pending": b.Total, "total_domains": len(b.Domains), "domains": b.Domains}
	if a.Action == "stop" {
		p.State.Set(a.key(endedKey), fateStopped)
		answer = reply{"action": "stop", "uuid": a.UUID, "total_purged": b.Total}
	} else if b.Expires > 0 {
		answer["expires"] = b.Expires
	}
	answer.send(p, a.crawlID)
	return nil
}

func describeApp(p *skitter.Page, a action) error {
	crawls, err := backlogs(p.Crawler(), a.crawlID)
	var pending int64
	domains := map[string]bool{}
	for _, b := range crawls {
		pending += b.Total
		for domain := range b.Domains {
			domains[domain] = true
		}
	}
	reply{"uuid": a.UUID, "total_pending": pending, "total_domains": len(domains), "total_crawlids": len(crawls), "crawlids": crawls}.send(p, a.crawlID)
	return err
}

// oversee sends the steps that will announce the end of the order's crawl. Orders for one
// crawl share them.
func oversee(p *skitter.Page, o *order) error {
	var round int64
	if _, err := p.State.Get(o.key(finishedKey), &round); err != nil {
		return err
	}
	err := p.Send(step("Watch", watchPriority, fmt.Sprint(o.key(""), round), o.crawlID))
	if o.Expires == 0 {
		return err
	}
	p.State.Set(o.key(expiresKey), o.Expires)
	return errors.Join(err, p.Send(step("Expire", expirePriority, fmt.Sprint(o.key(""), o.Expires), order{crawlID: o.crawlID, Expires: o.Expires})))
}

// Expire is the step that ends a crawl when its time is up.
func (*link) Expire(p *skitter.Page) error {
	var o order
	if err := p.Data(&o); err != nil {
		return err
	}
	if wait := time.Until(time.Unix(o.Expires, 0)); wait > 0 {
		return &skitter.Retry{Reason: "the crawl expires later", After: min(wait, 24*time.Hour), Force: true}
	}
	if fate, err := endOf(p.Crawler(), o.crawlID); err != nil || fate != "" {
		return err
	}
	b, err := backlogOf(p.Crawler(), o.crawlID)
	p.State.Set(o.key(endedKey), fateExpired)
	reply{"action": "expired", "total_expired": b.Total}.send(p, o.crawlID)
	return err
}

// Watch is the step that announces that a crawl has no pages left. Links that are not
// admitted yet are in no count, so it runs after them and checks twice.
func (s *link) Watch(p *skitter.Page) error {
	var id crawlID
	if err := p.Data(&id); err != nil {
		return err
	}
	var done, queued int64
	_, doneErr := p.State.Get(id.key(doneKey), &done) // first, so that equal counts mean a moment with nothing pending
	_, queuedErr := p.State.Get(id.key(queuedKey), &queued)
	fate, err := endOf(p.Crawler(), id)
	if err = errors.Join(doneErr, queuedErr, err); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if fate == "" && (done < queued || s.quiet[id] != done) {
		s.quiet[id] = done
		return &skitter.Postpone{After: watchEvery}
	}
	delete(s.quiet, id)
	if fate == "" {
		p.State.Add(id.key(finishedKey), 1)
		reply{"action": "finished", "total_crawled": queued}.send(p, id)
	}
	return nil
}

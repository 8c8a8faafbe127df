package kafka

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/skitter/skitter"
)

// A crawl's keys in the job's state, each under link/APP/CRAWL/.
const (
	pendingKey  = "pending/" // PRIORITY/DOMAIN: pages that are queued or in flight
	pagesKey    = "pages/"   // DOMAIN: pages counted against domain_max_pages
	queuedKey   = "queued"   // pages ever queued
	doneKey     = "done"     // those of them that have a fate
	finishedKey = "finished" // how often it has run out of pages
	expiresKey  = "expires"
	endedKey    = "ended" // the fate of its pages from now on
)

const (
	fateStopped skitter.Fate = "stopped"
	fateExpired skitter.Fate = "expired"
)

func (id crawlID) key(name string) string {
	key := "link/" + url.PathEscape(id.App) + "/"
	if id.Crawl != "" {
		key += url.PathEscape(id.Crawl) + "/"
	}
	return key + name
}

// count records that the visit begins or ends.
func (v *visit) count(p *skitter.Page, total string, pending int64) {
	p.State.Add(v.key(total), 1)
	p.State.Add(v.key(fmt.Sprintf("%s%d/%s", pendingKey, v.priority(), v.domain())), pending)
}

// endOf returns how the crawl was ended for good, or "".
func endOf(c skitter.Crawler, id crawlID) (fate skitter.Fate, err error) {
	value, err := c.State(id.key(endedKey))
	if value != nil {
		err = json.Unmarshal(value, &fate)
	}
	return fate, err
}

func ended(fate skitter.Fate) error {
	return &skitter.Refusal{Fate: fate, Reason: "its crawl has ended"}
}

// A backlog is what a crawl has yet to do.
type backlog struct {
	Total           int64                     `json:"total"`
	DistinctDomains int                       `json:"distinct_domains"`
	Domains         map[string]*domainBacklog `json:"domains"`
	Expires         int64                     `json:"expires,omitempty"`
}

type domainBacklog struct {
	Total        int64 `json:"total"`
	HighPriority int   `json:"high_priority"`
	LowPriority  int   `json:"low_priority"`
}

func newBacklog() *backlog { return &backlog{Domains: map[string]*domainBacklog{}} }

func (b *backlog) add(domain string, priority int, n int64) {
	d := b.Domains[domain]
	if d == nil {
		d = &domainBacklog{HighPriority: priority, LowPriority: priority}
		b.Domains[domain] = d
	}
	d.Total, d.HighPriority, d.LowPriority = d.Total+n, max(d.HighPriority, priority), min(d.LowPriority, priority)
	b.Total, b.DistinctDomains = b.Total+n, len(b.Domains)
}

// backlogs returns those of the crawls under id that have one, by name.
func backlogs(c skitter.Crawler, id crawlID) (map[string]*backlog, error) {
	state, err := c.StateUnder(id.key(""))
	if err != nil {
		return nil, err
	}
	all := map[string]*backlog{}
	for key, value := range state {
		parts := strings.Split(key, "/") // link/APP/CRAWL/pending/PRIORITY/DOMAIN
		n := number(value)
		if len(parts) != 6 || n <= 0 {
			continue
		}
		name, _ := url.PathUnescape(parts[2]) // as key escaped it
		crawl := crawlID{id.App, name}
		if state[crawl.key(endedKey)] != nil {
			continue
		}
		if all[name] == nil {
			all[name] = newBacklog()
			all[name].Expires = number(state[crawl.key(expiresKey)])
		}
		all[name].add(parts[5], int(number([]byte(parts[4]))), n)
	}
	return all, nil
}

func backlogOf(c skitter.Crawler, id crawlID) (*backlog, error) {
	all, err := backlogs(c, id)
	if b := all[id.Crawl]; b != nil {
		return b, nil
	}
	return newBacklog(), err
}

// number is 0 for a key that has no value.
func number(value []byte) int64 {
	n, _ := strconv.ParseInt(string(value), 10, 64)
	return n
}

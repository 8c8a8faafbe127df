package skitter

import "strings"

// SessionCounts are one session's share of a run. They commit with its pages, so
// they are exact after a resume.
type SessionCounts struct {
	Pages   int64 `json:"pages"`  // requests with [FateDone]
	Failed  int64 `json:"failed"` // requests with a fate that --retry-failed is for
	Items   int64 `json:"items"`
	Invalid int64 `json:"invalid"`
}

// Sessions returns the counts of each session in which a request has ended. It is empty
// unless [Config.CountSessions] is set.
func (s *Stats) Sessions() map[string]SessionCounts {
	all := map[string]SessionCounts{}
	for key, value := range s.values.Range {
		rest, ok := strings.CutPrefix(key.(string), "session/")
		if !ok {
			continue
		}
		figure, name, _ := strings.Cut(rest, "/")
		n, _ := plain(value).(int64)
		counts := all[name]
		switch figure {
		case "pages":
			counts.Pages = n
		case "failed", "failed_for_good":
			counts.Failed += n
		case "reopened":
			counts.Failed -= n
		case "items":
			counts.Items = n
		case "invalid":
			counts.Invalid = n
		}
		all[name] = counts
	}
	return all
}

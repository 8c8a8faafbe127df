package rules

import "github.com/skitter/skitter"

// A contract is a sample request, and what its page must yield.
type contract struct {
	request
	cookies         map[string]string
	items, requests skitter.Bounds
	scrapes         []string
}

// Contracts are, without arguments that fit, only good for counting.
func (s *spider) Contracts() (all []skitter.Contract) {
	if s.ready() != nil {
		for _, pg := range s.file.outline.pages {
			all = append(all, make([]skitter.Contract, len(pg.contracts))...)
		}
		return all
	}
	for _, pg := range s.program.pages {
		for _, k := range pg.contracts {
			r := k.build(pg, requestData{})
			r.Cookies = k.cookies
			all = append(all, skitter.Contract{Request: r, Items: &k.items, Requests: &k.requests, Scrapes: k.scrapes, Follow: carriesItem})
		}
	}
	return all
}

func carriesItem(r *skitter.Request) bool { return r.ErrbackName == thenErrback }

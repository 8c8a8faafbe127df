package project

import (
	"cmp"
	"path/filepath"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
)

// A Listing is one spider in the array that skitter list --json prints.
type Listing struct {
	Name      string             `json:"name"`
	Kind      string             `json:"kind"`           // "rules" or "go"
	File      string             `json:"file,omitempty"` // of a rule spider
	Arguments []skitter.Argument `json:"arguments"`
	Error     string             `json:"error,omitempty"` // why it cannot run
}

// List describes each spider.
func (all Spiders) List() []Listing {
	listed := make([]Listing, len(all))
	for i, s := range all {
		listed[i] = Listing{Name: s.Name, Kind: "go", File: filepath.ToSlash(s.File), Arguments: []skitter.Argument{}}
		if s.File != "" {
			listed[i].Kind = "rules"
		}
		err := s.Err
		if s.New != nil {
			arguments, argumentErr := crawl.Arguments(s.New())
			listed[i].Arguments, err = append(listed[i].Arguments, arguments...), cmp.Or(err, argumentErr)
		}
		if err != nil {
			listed[i].Error = err.Error()
		}
	}
	return listed
}

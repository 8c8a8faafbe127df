package engine

import (
	"encoding/json"
	"errors"
	"path/filepath"

	"github.com/skitter/skitter/internal/history/checks"
	"github.com/skitter/skitter/internal/job"
)

// Baseline returns what is stored of the last good run that a crawl would be compared with,
// or nil. If the plan has no folder for that, it looks where a feed in the working
// directory would have left it.
func (p Plan) Baseline() (json.RawMessage, error) {
	run := checks.Run{Spider: p.Spider.Name(), Args: p.Args, Config: p.Config, Settings: p.Settings, Dir: checkDir(p)}
	if run.Dir == "" && len(p.Feeds) == 0 {
		run.Dir = filepath.Join(".skitter", "checks")
	}
	if !p.Stored {
		return checks.LastGood(run, nil)
	}
	view, err := p.OpenView()
	if _, refused := errors.AsType[*job.RefusedError](err); refused { // there is no job yet
		return checks.LastGood(run, nil)
	} else if err != nil {
		return nil, err
	}
	stored, err := checks.LastGood(run, view)
	return stored, errors.Join(err, view.Close())
}

package engine

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/job"
	"github.com/skitter/skitter/internal/web/weburl"
)

// fingerprintCursor names the job's record of how its latest run makes fingerprints.
const fingerprintCursor = "fingerprints"

const fingerprintFormat = 1

// fingerprints say which requests count as one. A run keeps those that it began with, since
// any others would not find what is in its seen set, and would repeat pages.
type fingerprints struct {
	Format  int      `json:"format"`
	Run     int      `json:"run"`
	Ignored []string `json:"ignored"` // parameters, in lower case
	Custom  bool     `json:"custom"`  // the spider is a [skitter.Fingerprinter]

	formatOne bool // the run was begun in job format 1; see [job.Run.SortsValues]
	custom    skitter.Fingerprinter
}

// openFingerprints finds those of the run, and refuses a spider that cannot make them.
func (e *Engine) openFingerprints(run job.Run) error {
	custom, isCustom := e.plan.Spider.(skitter.Fingerprinter)
	wanted := fingerprints{Format: fingerprintFormat, Run: run.Number, Ignored: slices.Clone(weburl.NoiseParams), Custom: isCustom, formatOne: run.SortsValues, custom: custom}
	for _, name := range e.plan.Config.IgnoreParams {
		wanted.Ignored = append(wanted.Ignored, strings.ToLower(name))
	}
	e.fingerprints = wanted
	var stored fingerprints
	data, err := e.store.Cursor(fingerprintCursor)
	if err != nil || data == nil {
		return err
	}
	if err := json.Unmarshal(data, &stored); err != nil {
		return fmt.Errorf("the job's record of its fingerprints is damaged: %w", err)
	}
	switch {
	case stored.Format > fingerprintFormat:
		return job.Refusef("the job's record of its fingerprints has format %d, from a newer skitter; upgrade", stored.Format)
	case stored.Run != run.Number || run.Status.Complete():
	case stored.Custom != isCustom:
		return job.Refusef("this run was begun with another way to tell requests apart; finish it with the spider as it was, with or without its Fingerprint method, or name another job")
	case !slices.Equal(stored.Ignored, wanted.Ignored):
		e.Logger().Warn("this run goes on with the ignored parameters that it began with; the next run takes the new ones")
		e.fingerprints.Ignored = stored.Ignored
	}
	return nil
}

// fingerprintsHook records the run's fingerprints before its first request.
func (e *Engine) fingerprintsHook() (hook, error) {
	if !e.plan.Stored {
		return hook{}, nil
	}
	return hook{begin: func() error {
		data, _ := json.Marshal(e.fingerprints) // plain data always encodes
		return e.store.SetCursor(fingerprintCursor, data)
	}}, nil
}

// of returns what stands for r in the run's seen set.
func (f *fingerprints) of(r *skitter.Request) skitter.Fingerprint {
	url := weburl.WithoutParams(r.URL, f.Ignored)
	if f.formatOne {
		url = weburl.WithSortedValues(r.URL)
	}
	if url != r.URL {
		same := *r
		same.URL, r = url, &same
	}
	var fingerprint skitter.Fingerprint
	if f.custom != nil && !f.formatOne {
		fingerprint = f.custom.Fingerprint(r)
	} else {
		fingerprint = r.Fingerprint()
	}
	if r.FilterScope != "" {
		return salted(fingerprint, "scope "+r.FilterScope)
	}
	return fingerprint
}

package redis

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/job"
)

// A view does not wait for a server that is unreachable.
type view struct{ keys }

var _ job.Remote = view{}

func openView(location string) (job.View, error) {
	k, err := openKeys(location)
	if err != nil {
		return nil, err
	}
	l, err := k.look(0)
	if err == nil && l.Format == 0 {
		err = job.Refusef("there is no job %s; a job has its spider's name, unless its REDIS_URL gave another", k.name)
	}
	if err != nil {
		k.close()
		return nil, err
	}
	return view{k}, nil
}

func (v view) Close() error {
	v.close()
	return nil
}

func (v view) at(run int) (*look, error) {
	l, err := v.look(run)
	switch {
	case err != nil:
		return nil, err
	case l.Deleting || l.Format == 0:
		return nil, job.Refusef("job %s is deleted, or partly; `skitter job delete` removes what is left", v.name)
	case l.Run == nil:
		return nil, job.Refusef("job %s has no run %d; its latest is %d", v.name, run, l.Latest)
	}
	return l, nil
}

func (v view) Status(run int) (*job.Overview, error) {
	l, err := v.at(run)
	if err != nil {
		return nil, err
	}
	o := &job.Overview{Job: l.Job, Spider: l.Spider, Runs: l.Latest, Paused: l.Paused}
	for _, m := range l.Workers {
		w := job.Worker{Host: m.Host, PID: m.PID, Joined: timeOf(m.Joined), Heard: timeOf(m.Heard), Leases: m.Leases, Pages: m.Pages}
		for _, role := range slices.Sorted(maps.Keys(l.Run.Roles)) {
			if l.Run.Roles[role] == m.Name {
				w.Roles = append(w.Roles, role)
			}
		}
		o.Workers = append(o.Workers, w)
	}
	slices.SortFunc(o.Workers, func(a, b job.Worker) int { return cmp.Or(a.Joined.Compare(b.Joined), cmp.Compare(a.PID, b.PID)) })
	o.Run, err = v.describe(l)
	return o, errors.Join(err, decode(l.Args, &o.Args), decode(l.Key, &o.Key))
}

func (v view) describe(l *look) (job.RunRecord, error) {
	r := l.Run
	record := job.RunRecord{
		Number: r.Number, Status: r.Status, Reason: r.Reason, Error: r.Error, Started: timeOf(r.Started), Updated: timeOf(r.Updated),
		Pending: r.Pending, TrimmedItems: max(0, r.TrimmedItem-r.FirstItem+1), TrimmedRequests: r.TrimmedRequests,
	}
	if r.Status == job.Running && len(l.Workers) == 0 {
		record.Status = job.Killed
	}
	stats, err := v.statsOf(r.Number)
	if err != nil {
		return record, err
	}
	counts, err := v.countsOf(r)
	if err == nil {
		err = record.Fill(counts, stats, max(0, r.Limit-r.FirstItem+1))
	}
	return record, err
}

func (v view) Runs() (runs []job.RunRecord, err error) {
	for number, latest := 1, 1; number <= latest; number++ {
		l, err := v.at(number)
		if err != nil {
			return nil, err
		}
		record, err := v.describe(l)
		if err != nil {
			return nil, err
		}
		runs, latest = append(runs, record), l.Latest
	}
	return runs, nil
}

func (v view) Items(run int, after int64, limit int) ([]feed.Item, error) {
	l, err := v.at(run)
	if err != nil {
		return nil, err
	}
	return v.items(l.Run.Number, max(after, 0), l.Run.readable(), limit)
}

type control struct {
	Action string `json:"action,omitempty"`
	Scan   string `json:"scan,omitempty"`
	Gone   loss   `json:"gone,omitempty"`
}

func (v view) SetPaused(paused bool) error {
	action := "resume"
	if paused {
		action = "pause"
	}
	return v.call(controlScript, control{Action: action}, &control{})
}

func (v view) Delete() error {
	for scan := "0"; scan != ""; {
		var out control
		if err := v.call(controlScript, control{Action: "delete", Scan: scan}, &out); err != nil {
			return err
		}
		scan = out.Scan
		if out.Gone != "" {
			return job.Refusef("job %s has workers, which `skitter job status` lists; stop them, and if one was killed wait for its JOB_LEASE_TIMEOUT", v.name)
		}
	}
	return nil
}

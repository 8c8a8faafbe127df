package scrapyd

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skitter/skitter/internal/base/errkind"
	"github.com/skitter/skitter/internal/server/records"
	"github.com/skitter/skitter/internal/server/runs"
)

const finishedListed = 100

// states are Scrapyd's three. A paused run is pending.
var states = map[string][]records.Status{
	"pending": {records.Created, records.Paused}, "running": {records.Running}, "finished": records.Endings,
}

func (a *API) daemonStatus(*call) (out fields, err error) {
	out = fields{}
	for state, statuses := range states {
		if out[state], err = a.Runs.Records.Count(records.Filter{Statuses: statuses}); err != nil {
			break
		}
	}
	return out, err
}

func (a *API) schedule(c *call) (_ fields, err error) {
	get := c.values.Get
	req := runs.Request{ID: get("jobid"), Spec: records.Spec{
		Project: get("project"), Version: get("_version"), Spider: get("spider"), Args: records.Texts{}, Settings: records.Texts{},
	}}
	if req.Priority, err = strconv.ParseFloat(cmp.Or(get("priority"), "0"), 64); err != nil {
		return nil, errkind.Invalid.Errorf("priority is invalid: %q is not a number", get("priority"))
	}
	for _, pair := range c.values["setting"] {
		name, value, ok := strings.Cut(pair, "=")
		req.Settings[name] = value
		if !ok {
			return nil, errkind.Invalid.Errorf("setting is invalid: it takes NAME=VALUE")
		}
	}
	for name := range c.values {
		if !slices.Contains([]string{"project", "spider", "_version", "jobid", "priority", "setting"}, name) {
			req.Args[name] = get(name)
		}
	}
	r, err := a.Runs.Submit(c.Context(), req)
	return fields{"jobid": r.ID}, err
}

func (a *API) checkProject(name string) error {
	names, err := a.Projects.Names()
	if err == nil && name != "" && !slices.Contains(names, name) {
		return errkind.NotFound.Errorf("project '%s' not found", name)
	}
	return err
}

// state returns that of the call's job, or nil.
func (a *API) state(c *call) (*string, error) {
	project := c.values.Get("project")
	r, err := a.Runs.Records.Run(c.values.Get("job"))
	if err != nil && errkind.Of(err) != errkind.NotFound {
		return nil, err
	}
	for state, statuses := range states {
		if slices.Contains(statuses, r.Status) && cmp.Or(project, r.Project) == r.Project {
			return &state, nil
		}
	}
	return nil, a.checkProject(project)
}

func (a *API) status(c *call) (fields, error) {
	state, err := a.state(c)
	return fields{"currstate": state}, err
}

func (a *API) cancel(c *call) (fields, error) {
	state, err := a.state(c)
	if state != nil {
		signal := strings.TrimPrefix(strings.ToUpper(c.values.Get("signal")), "SIG")
		_, err = a.Runs.Cancel(c.values.Get("job"), signal == "KILL" || signal == "9")
		if errkind.Of(err) == errkind.Conflict {
			state, err = nil, nil
		}
	}
	return fields{"prevstate": state}, err
}

func (a *API) listJobs(c *call) (fields, error) {
	project, out := c.values.Get("project"), fields{}
	// In this order, a run that moves on meanwhile is still listed.
	for _, state := range []string{"pending", "running", "finished"} {
		found, err := a.runsIn(state, project)
		if err != nil {
			return nil, err
		}
		jobs := []fields{}
		for _, r := range found {
			jobs = append(jobs, describe(r, state))
		}
		out[state] = jobs
	}
	return out, a.checkProject(project)
}

func (a *API) runsIn(state, project string) ([]records.Run, error) {
	if state == "finished" { // by their end, or a long run would never be seen among them
		return a.Runs.Records.LastEnded(records.Filter{Project: project, Brief: true}, finishedListed)
	}
	found, err := a.Runs.Records.Runs(records.Filter{Project: project, Statuses: states[state], Brief: state != "pending"}, records.All)
	slices.Reverse(found)
	return found, err
}

func describe(r records.Run, state string) fields {
	job := fields{"id": r.ID, "project": r.Project, "spider": r.Spider}
	if state == "pending" {
		job["version"], job["settings"], job["args"] = r.Version, r.Settings, r.Args
		return job
	}
	path := "/" + url.PathEscape(r.Project) + "/" + url.PathEscape(r.Spider) + "/" + r.ID
	job["start_time"], job["log_url"], job["items_url"] = localTime(cmp.Or(r.Started, r.Created)), "/logs"+path+".log", "/items"+path+".jl"
	if state == "running" {
		job["pid"] = r.PID
	} else {
		job["end_time"] = localTime(r.Ended)
	}
	return job
}

func localTime(t time.Time) string { return t.Local().Format("2006-01-02 15:04:05.000000") }

package crawl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skitter/skitter/internal/job"
)

// chooseRuns decides, for the crawls that are about to run together, which of them begin a
// new run. If each applied --again alone, a rerun after a crash would resume the
// unfinished spiders and crawl the finished ones a second time. The caller holds r.mu.
func (r *Runner) chooseRuns() {
	crawls := r.waiting
	r.waiting = nil
	if len(crawls) < 2 {
		return
	}
	jobs := map[*Crawler]*job.Overview{}
	interrupted := ""
	for _, c := range crawls {
		if last := c.job.latest(); last != nil {
			jobs[c] = last
			if wasInterrupted(last.Run) {
				interrupted = last.Spider
			}
		}
	}
	for c, last := range jobs {
		run := last.Run.Number
		switch {
		case !c.job.again || !last.Run.Ending().Over():
		case interrupted != "":
			c.job.again = false
			c.Logger().Info("no new run is begun until the interrupted spider has finished its own", "interrupted", interrupted)
		default:
			run++
		}
		r.feeds.Expect(last.Job, run)
	}
}

// wasInterrupted is false for a run that stopped at a limit or on a spider error. That may
// happen every time, and must not keep the other spiders from beginning new runs.
func wasInterrupted(run job.RunRecord) bool {
	if run.Status == job.Stopped {
		return slices.Contains([]string{job.ReasonShutdown, job.ReasonCancelled, job.ReasonSystemError, job.ReasonPublishing}, run.Reason)
	}
	return run.Status != job.Finished
}

// A jobChoice is a crawl's job, and whether it may begin a new run.
type jobChoice struct {
	view  func() (job.View, error)
	again bool
}

// latest returns the job's last run. It returns nil if there is no job yet, or if the job
// cannot be read, which the crawl will report when it opens it.
func (j *jobChoice) latest() *job.Overview {
	view, err := j.view()
	if err != nil {
		return nil
	}
	defer view.Close()
	last, _ := view.Status(0)
	return last
}

// admit notes a new crawl, unless it would replace a file that another spider writes.
func (r *Runner) admit(c *Crawler) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for setting, what := range map[string]string{"REPORT_FILE": "report", "CHANGES_FILE": "change feed"} {
		path, name := c.Settings().String(setting), c.Spider().Name()
		// A report on standard output names its spider; a change does not.
		if path == "" || strings.Contains(path, "%(name)s") || path == "-" && setting == "REPORT_FILE" {
			continue
		}
		if owner, taken := r.owners[path]; taken && owner != name {
			return fmt.Errorf("each spider needs a %s of its own; put %%(name)s in the file's name", what)
		}
		r.owners[path] = name
	}
	if c.job != nil {
		r.waiting = append(r.waiting, c)
	}
	return nil
}

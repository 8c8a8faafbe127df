package ops

import (
	"errors"

	"github.com/skitter/skitter/internal/base/errkind"
	"github.com/skitter/skitter/internal/job"
)

// ErrLocal is the error of pausing or deleting a job that is kept in a folder.
var ErrLocal = errkind.Invalid.Errorf("the job is in a folder, not in Redis")

// SetPaused pauses or resumes all the workers of a job in Redis.
func SetPaused(location string, paused bool) error {
	return changeRemote(location, func(remote job.Remote) error { return remote.SetPaused(paused) })
}

// Delete removes a job from Redis, with all its runs and items.
func Delete(location string) error { return changeRemote(location, job.Remote.Delete) }

func changeRemote(location string, change func(job.Remote) error) error {
	view, err := job.OpenView(location)
	if err != nil {
		return refusalAs(errkind.NotFound, err)
	}
	err = ErrLocal
	if remote, ok := view.(job.Remote); ok {
		err = refusalAs(errkind.Conflict, change(remote))
	}
	return errors.Join(err, view.Close())
}

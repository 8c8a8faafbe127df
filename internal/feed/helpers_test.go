package feed_test

import (
	"context"
	"testing"

	"go.uber.org/goleak"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/feed/feedtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var good = feed.Outcome{Finished: true, Good: true}

// deliver opens and closes feeds on a job's items.
func deliver(job *feedtest.Job, opts feed.Options, outcome feed.Outcome, feeds ...skitter.Feed) error {
	set, err := feed.Open(context.Background(), feeds, job.Run, job, opts)
	if err != nil {
		return err
	}
	return set.Close(context.Background(), outcome)
}

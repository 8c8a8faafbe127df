package runs

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"sync"
	"time"
)

// troubles are what keeps the server from starting runs. They are held only in
// memory, since the records may be what cannot be written.
type troubles struct {
	mu     sync.Mutex
	causes map[string]error // by the task that fails, such as "keep the schedules"
	told   bool             // the webhook has heard of them
}

// Report says how one of the tasks that runs depend on has gone. An error stands until the
// same task reports nil. The task is shown without a token, and completes "cannot …".
func (m *Manager) Report(task string, err error) {
	t := &m.troubles
	t.mu.Lock()
	defer t.mu.Unlock()
	if err == nil {
		delete(t.causes, task)
		t.told = t.told && len(t.causes) > 0
		return
	}
	if t.causes[task] == nil {
		m.Log.Error("cannot "+task, "error", err)
	}
	if t.causes == nil {
		t.causes = map[string]error{}
	}
	t.causes[task] = err
}

// first returns one of the troubles, or a nil cause.
func (t *troubles) first() (task string, told bool, cause error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.causes) == 0 {
		return "", false, nil
	}
	task = slices.Min(slices.Collect(maps.Keys(t.causes)))
	return task, t.told, t.causes[task]
}

func (t *troubles) markTold() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.told = len(t.causes) > 0
}

// Health returns why runs cannot start, or nil. The error names no path or cause, so
// anyone may see it.
func (m *Manager) Health() error {
	if err := m.tryDisk(); err != nil {
		m.Log.Error("cannot write to the data folder", "error", err)
		return errors.New("the server cannot write to its data folder; see its log")
	}
	if task, _, cause := m.troubles.first(); cause != nil {
		return errors.New("the server cannot " + task + "; see its log")
	}
	return nil
}

// tryDisk finds a full disk before a run is due.
func (m *Manager) tryDisk() error {
	file, err := os.CreateTemp(m.Data, ".health")
	if err != nil {
		return err
	}
	_, err = file.Write(make([]byte, 4096))
	return errors.Join(err, file.Close(), os.Remove(file.Name()))
}

// A serverError is what the webhook gets in place of a run's record.
type serverError struct {
	Status string    `json:"status"`
	Error  string    `json:"error"`
	Time   time.Time `json:"time"`
}

// announceTroubles tells the webhook each time that the server stops being able to start
// runs. It tries until the webhook has heard, or the trouble is over.
func (m *Manager) announceTroubles(ctx context.Context) {
	if m.Webhook == "" {
		return
	}
	for wait := time.Second; ; {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
		task, told, cause := m.troubles.first()
		if cause == nil || told {
			wait = time.Second
			continue
		}
		if err := m.postWebhook(ctx, serverError{"server_error", "the server cannot " + task + ": " + cause.Error(), now()}); err != nil {
			m.Log.Warn("the webhook failed", "error", err)
			wait = min(2*wait, time.Minute)
			continue
		}
		m.troubles.markTold()
	}
}

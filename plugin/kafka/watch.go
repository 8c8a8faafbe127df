package kafka

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const complainEvery = 30 * time.Second

// A watch logs the problems that the consumer works around without returning an error.
type watch struct {
	logger     *slog.Logger
	complained atomic.Int64 // when, in Unix seconds
}

// OnBrokerConnect implements [kgo.HookBrokerConnect]. The client tries again for ever.
func (w *watch) OnBrokerConnect(_ kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	now, last := time.Now().Unix(), w.complained.Load()
	if err != nil && !errors.Is(err, context.Canceled) && now-last >= int64(complainEvery.Seconds()) && w.complained.CompareAndSwap(last, now) {
		w.logger.Warn("Kafka cannot be reached; waiting for it", "error", err)
	}
}

// Level implements [kgo.Logger].
func (*watch) Level() kgo.LogLevel { return kgo.LogLevelInfo }

// Log implements [kgo.Logger], which is the only place where the client tells that it
// has skipped messages.
func (w *watch) Log(_ kgo.LogLevel, message string, pairs ...any) {
	if !strings.Contains(message, "OFFSET_OUT_OF_RANGE") {
		return
	}
	facts := map[any]any{}
	for i := 0; i+1 < len(pairs); i += 2 {
		facts[pairs[i]] = pairs[i+1]
	}
	w.logger.Warn("Kafka no longer has the next message, so some may never be crawled; going on from its oldest. Check the topic's retention",
		"partition", facts["partition"], "offset", facts["prior_offset"])
}

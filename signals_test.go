package skitter_test

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/skitter/skitter"
)

func TestSignals(t *testing.T) {
	type ping struct{}
	var heard, log strings.Builder
	logger := slog.New(slog.NewTextHandler(&log, nil))
	runner := skitter.NewSignals(nil, logger)
	signals := skitter.NewSignals(runner, logger)
	if skitter.Connected[ping](signals) {
		t.Error("connected with no handler")
	}
	skitter.Connect(runner, func(ping) { heard.WriteString("runner.") })
	var disconnect func()
	disconnect = skitter.Connect(signals, func(ping) { heard.WriteString("once "); disconnect() })
	skitter.Connect(signals, func(ping) { panic("oops") })
	skitter.Connect(signals, func(ping) { heard.WriteString("last ") })
	skitter.Connect(signals, func(string) { heard.WriteString("another type ") })
	skitter.Send(signals, ping{})
	skitter.Send(signals, ping{})
	if heard.String() != "once last runner.last runner." || !skitter.Connected[ping](signals) {
		t.Errorf("heard %q", heard.String())
	}
	if strings.Count(log.String(), "panic: oops") != 2 {
		t.Errorf("the log is %s", log.String())
	}
}

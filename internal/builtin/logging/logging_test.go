package logging

import (
	"os"
	"strings"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/settings"
)

func TestAFullLogIsReportedOnce(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("this system has no /dev/full")
	}
	s := settings.New()
	s.Declare(Settings()...)
	if err := s.Set("LOG_FILE", "/dev/full", settings.CommandLine); err != nil {
		t.Fatal(err)
	}
	var stderr strings.Builder
	stats := &skitter.Stats{}
	log, err := New(s, Destination{Writer: &stderr}, "shop", stats)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	log.Info("one")
	if strings.Count(stderr.String(), "no space left") != 1 || stats.Int("log_count/lost") != 2 {
		t.Errorf("%d lines lost, and standard error has %q", stats.Int("log_count/lost"), &stderr)
	}
}

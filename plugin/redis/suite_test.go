package redis

import (
	"testing"

	"github.com/skitter/skitter/internal/job/jobtest"
	"github.com/skitter/skitter/internal/test/testenv"
)

func TestTheSuiteOfEveryStore(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) *testenv.Server{
		"Redis":   func(t *testing.T) *testenv.Server { return testenv.Redis(t, "--appendonly", "no") },
		"Valkey":  func(t *testing.T) *testenv.Server { return testenv.Valkey(t, "--appendonly", "no") },
		"Cluster": func(t *testing.T) *testenv.Server { return testenv.RedisCluster(t, "--appendonly", "no")[0] },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := start(t)
			jobtest.Run(t, func(*testing.T) string { return server.URL + "?job=" + newName() })
		})
	}
}

//go:build unix

package server_test

import (
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/skitter/skitter/internal/server/records"
	"github.com/skitter/skitter/internal/test/testenv"
)

func TestRunsKeptInRedis(t *testing.T) {
	t.Parallel()
	redis := testenv.Redis(t)
	s := prepare(t, "-s", "JOB_LEASE_TIMEOUT=2", "--max-processes", "1")
	s.write("skitter.yaml", "REDIS_URL: "+redis.URL)
	s.start()
	at := redis.URL + "?job=" + s.midway("a", "").Job
	s.want("POST /api/v1/runs/a/pause", "", 200, `"redis":true`)
	command(t, 0, `"paused":true`, "job", "status", at, "--json")

	// With Redis down, a run waits and says why, and holds up none that is kept in a folder.
	s.want("POST /api/v1/runs/a/resume", "", 200, "")
	s.stop(syscall.SIGKILL)
	redis.Crash()
	s.start()
	until(t, "it says that it waits", func() bool { return strings.Contains(s.run("a").Error, "waits for Redis") })
	s.shop.held.Store(false)
	schedule := decode[records.Schedule](t, s.want("POST /api/v1/schedules", `{"project":"shop","spider":"shop","cron":"0 3 29 2 *"}`, 201, ""))
	if r := s.await(decode[records.Run](t, s.want("POST /api/v1/schedules/"+schedule.ID+"/run", "", 201, "")).ID, records.Finished); r.Redis {
		t.Errorf("a schedule's run is kept in Redis: %+v", r.Run)
	}
	redis.Start(t)
	s.submit("b", "")
	if r := s.await("a", records.Finished); r.Error != "" {
		t.Errorf("got %+v", r.Run)
	}
	wantEachOnce(t, s.export("a"), products)
	s.await("b", records.Finished)

	for _, id := range []string{"a", "b"} {
		until(t, "it is deleted", func() bool { status, _, _ := s.send("DELETE /api/v1/runs/"+id, ""); return status == 204 })
	}
	if left := redis.Command(t, "DBSIZE"); left != "0" {
		t.Errorf("%s keys are left", left)
	}
	command(t, 2, "no parameter", "serve", "--addr", "127.0.0.1:0", "-s", "REDIS_URL="+redis.URL+"?jbo=a")
}

func TestJobsOfOutsideWorkersAreShown(t *testing.T) {
	t.Parallel()
	redis := testenv.Redis(t)
	s := serve(t, "-s", "REDIS_URL="+redis.URL+"?job=named")
	crawl := func(url string, more ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), testenv.Binary(t), append([]string{"crawl", "shop", "-s", "REDIS_URL=" + url}, more...)...)
		cmd.Dir = s.dir
		must(t, cmd.Start())
		return cmd
	}
	newest := func(n int) string {
		until(t, "the run is listed", func() bool { return len(s.runs("project=shop")) == n })
		return s.runs("")[0].ID
	}
	s.shop.held.Store(true)
	worker := crawl(redis.URL)
	id := newest(1)
	path := "/api/v1/runs/" + id
	s.awaitItems(id)
	s.stop(syscall.SIGKILL)
	s.start()
	until(t, "its worker is listed", func() bool { r := s.run(id); return len(r.Workers) == 1 && r.Workers[0].PID == worker.Process.Pid })
	s.want("POST "+path+"/pause", "", 200, `"status":"paused"`)
	s.want("POST "+path+"/cancel", "", 409, "stop its workers")
	s.want("POST "+path+"/resume", "", 200, `"status":"running"`)
	s.shop.held.Store(false)
	must(t, worker.Wait())
	if r := s.await(id, records.Finished); !r.Outside || r.Job != "shop" || r.Progress.Items != products || r.Ended.Before(r.Started) {
		t.Errorf("got %+v", r.Run)
	}
	wantEachOnce(t, s.export(id), products)
	s.want("POST "+path+"/rerun", "", 409, "--again")
	s.want("DELETE "+path, "", 409, "skitter job delete")

	must(t, crawl(redis.URL+"?job=named").Wait())
	s.await(newest(2), records.Finished)
	command(t, 0, "deleted", "job", "delete", redis.URL+"?job=shop")
	must(t, crawl(redis.URL).Wait())
	s.await(newest(3), records.Finished)
	s.want("GET "+path+"/items", "", 410, "another has its name")
	s.want("DELETE "+path, "", 204, "")
}

//go:build unix

package server_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/skitter/skitter/internal/server/records"
	"github.com/skitter/skitter/internal/test/testenv"
)

func TestADeployedSpiderRendersOnASchedule(t *testing.T) {
	t.Parallel()
	testenv.Chromium(t)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<html><body><script>document.body.innerHTML = "<h1>" + 6 * 7</script>`)
	}))
	defer site.Close()
	s := serve(t)
	s.write("skitter.yaml", "FEEDS: {'sqlite:jobs.db?table=jobs&atomic=true': {}}\n")
	s.write("spiders/jobs.yaml", "name: jobs\nstart_urls: ['"+site.URL+"']\nkey: [id]\npages: {job: {render: {wait_for: h1}, fields: {id: h1}}}\n")
	command(t, 0, "Deployed board", "deploy", s.dir, "--server", s.url, "-p", "board")

	schedule := decode[records.Schedule](t, s.want("POST /api/v1/schedules", `{"project":"board","spider":"jobs","cron":"0 3 29 2 *"}`, 201, ""))
	id := decode[records.Run](t, s.want("POST /api/v1/schedules/"+schedule.ID+"/run", "", 201, "")).ID
	s.await(id, records.Finished)
	s.want("GET /api/v1/runs/"+id+"/items", "", 200, `[{"id":"42"}]`)
	s.want("GET /api/v1/runs/"+id+"/changes", "", 200, `"change":"new"`)
}

// Batches runs two batches of spiders, one after the other, inside an HTTP handler.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/examples/internal/bookshop"
)

// refresh may serve many requests at once: they share the runner, and so each
// host's limits. A client that goes away stops its own crawls.
func refresh(runner *crawl.Runner, base string) http.HandlerFunc {
	spider := func(name string) skitter.Spider { return &bookshop.Spider{Label: name, Base: base} }
	return func(w http.ResponseWriter, r *http.Request) {
		var report strings.Builder
		for i, batch := range [][]skitter.Spider{{spider("north"), spider("south")}, {spider("outlet")}} {
			results, err := runner.Run(r.Context(), batch...)
			if err != nil {
				http.Error(w, err.Error(), http.StatusBadGateway)
				return
			}
			for _, result := range results {
				fmt.Fprintf(&report, "batch %d: %s has %d books\n", i+1, result.Spider, result.Items)
			}
		}
		fmt.Fprint(w, report.String())
	}
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	shop := bookshop.Open()
	defer shop.Close()
	runner := crawl.NewRunner()
	service := httptest.NewServer(refresh(runner, shop.URL))
	defer service.Close()

	answer, err := service.Client().Post(service.URL, "", nil)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	_, err = io.Copy(os.Stdout, answer.Body)
	return errors.Join(err, runner.Close(ctx))
}

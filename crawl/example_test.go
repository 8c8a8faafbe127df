package crawl_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
)

// Headlines reads the heading of one page.
type Headlines struct{ Paper, URL string }

type Headline struct {
	Text string `json:"text"`
}

func (s *Headlines) Name() string                 { return s.Paper }
func (s *Headlines) Start(c *skitter.Start) error { return c.Visit(s.URL, s.Front) }

func (*Headlines) Front(p *skitter.Page) error {
	p.Emit(Headline{p.CSS("h1").Text()})
	return nil
}

func newspaper() *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<h1>Rain at last</h1>") }))
}

func ExampleRun() {
	site := newspaper()
	defer site.Close()

	result, err := crawl.Run(context.Background(), &Headlines{"daily", site.URL}, crawl.Overwrite("-:jsonl"), crawl.Set("RETRY_TIMES", 5))
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(result.Reason, result.Items)
	// Output:
	// {"text":"Rain at last"}
	// finished 1
}

func ExampleItems() {
	site := newspaper()
	defer site.Close()

	for headline, err := range crawl.Items[Headline](context.Background(), &Headlines{"daily", site.URL}) {
		if err != nil {
			fmt.Println(err)
			return
		}
		fmt.Println(headline.Text)
	}
	// Output: Rain at last
}

func ExampleRunner() {
	site := newspaper()
	defer site.Close()

	ctx, runner := context.Background(), crawl.NewRunner()
	results, err := runner.Run(ctx, &Headlines{"daily", site.URL}, &Headlines{"weekly", site.URL})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(results[0].Spider, results[0].Items, results[1].Spider, results[1].Items)
	fmt.Println(runner.Close(ctx))
	// Output:
	// daily 1 weekly 1
	// <nil>
}

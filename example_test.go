package skitter_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/skittertest"
)

// Greetings reads data: URLs, which need no server.
type Greetings struct {
	Who string `arg:"who"`
}

func (*Greetings) Name() string { return "greetings" }

func (s *Greetings) Start(c *skitter.Start) error {
	return c.Visit("data:text/html,<h1>Hello</h1>", s.Greet)
}

func (s *Greetings) Greet(p *skitter.Page) error {
	p.Emit(map[string]string{"text": p.CSS("h1").Text() + ", " + s.Who})
	return nil
}

func ExampleSpider() {
	result, err := crawl.Run(context.Background(), &Greetings{Who: "world"}, crawl.Overwrite("-:jsonl"))
	fmt.Println(result.Items, err)
	// Output:
	// {"text":"Hello, world"}
	// 1 <nil>
}

type Forum struct{}

func (*Forum) Name() string               { return "forum" }
func (*Forum) Start(*skitter.Start) error { return nil }

func (s *Forum) Board(p *skitter.Page) error {
	p.Follow(p.CSS("a.topic"), s.Topic, skitter.WithData(p.CSS("h1").Text()), skitter.WithErrback(s.Lost))
	return nil
}

func (s *Forum) Topic(p *skitter.Page) error {
	if p.CSS("#captcha").Len() > 0 {
		return p.Retry("asked for a captcha")
	}
	var board string
	if err := p.Data(&board); err != nil {
		return err
	}
	p.State.Add("topics", 1)
	p.Emit(map[string]string{"board": board, "topic": p.CSS("h1").Text()})
	return nil
}

func (s *Forum) Lost(p *skitter.Page) error {
	p.Emit(map[string]string{"lost": p.Request.URL, "why": p.Failure.Error()})
	return nil
}

func ExamplePage() {
	forum := &Forum{}
	h := skittertest.New(forum)
	board, _ := h.Call(forum.Board, skittertest.HTML("https://forum.example/", `<h1>Tea</h1><a class="topic" href="/t/1">…</a>`))
	request := board.Requests[0]

	topic, _ := h.Answer(request, skittertest.HTML(request.URL, "<h1>Oolong</h1>"))
	_, banned := h.Answer(request, skittertest.HTML(request.URL, `<div id="captcha">`))
	lost, _ := h.Fail(request, context.DeadlineExceeded)
	fmt.Println(topic.Items, banned)
	fmt.Println(lost.Items)
	// Output:
	// [map[board:Tea topic:Oolong]] retry: asked for a captcha
	// [map[lost:https://forum.example/t/1 why:context deadline exceeded]]
}

func ExampleResponse_Scan() {
	type Offer struct {
		Seller string  `css:"a"`
		Link   string  `css:"a" skitter:"url"`
		Price  float64 `css:".price" format:"1.234,56" skitter:"required"`
	}
	var product struct {
		ID     int       `from:"url" re:"/p/(\\d+)"`
		Since  time.Time `css:"time" format:"%d.%m.%Y"`
		Rating float64   `css:"script" jsonpath:"$.rating" default:"-1"`
		Offers []Offer   `css:"li.offer"`
	}
	p := skittertest.HTML("https://shop.example/p/42", `<time>01.03.2025</time><script>{"rating": 4.5}</script>
		<li class="offer"><a href="/s/north">North</a> <b class="price">1.299,90 €</b>`)
	err := p.Scan(&product)
	fmt.Println(product.ID, product.Since.Month(), product.Rating, product.Offers, err)
	// Output: 42 March 4.5 [{North https://shop.example/s/north 1299.9}] <nil>
}

func ExampleResponse_FormRequest() {
	p := skittertest.HTML("https://shop.example/", `<form action="/find" method="post">
		<input type="hidden" name="token" value="t1"><input name="q"><button name="in" value="books">Find</button></form>`)
	r, _ := p.FormRequest(skitter.Form{Values: url.Values{"q": {"green tea"}}}, nil)
	fmt.Println(r.Method, r.URL, string(r.Body))
	// Output: POST https://shop.example/find token=t1&q=green+tea&in=books
}

func ExampleResponse_CSVRows() {
	p := skittertest.Response("https://bank.example/rates.csv", "text/csv", "Rates\n\nCode;Mid Rate\nUSD;1,08\n")
	for row, err := range p.CSVRows(skitter.CSVFormat{}) {
		fmt.Println(row.Get("code"), row.Get("mid_rate"), err)
	}
	// Output: USD 1,08 <nil>
}

func ExampleResponse_XMLRecords() {
	p := skittertest.Response("https://news.example/rss", "text/xml", "<rss><item><title>One</title></item><item><title>Two</title></item></rss>")
	for record := range p.XMLRecords("item") {
		fmt.Println(record.CSS("title").Text())
	}
	// Output:
	// One
	// Two
}

func ExampleNewRequest() {
	r := skitter.NewRequest("https://api.example/search", nil, skitter.WithJSON(map[string]int{"page": 2}), skitter.WithSession("eu"))
	fmt.Println(r.Method, string(r.Body), r.Session)
	// Output: POST {"page":2} eu
}

func ExampleCurlRequest() {
	r, err := skitter.CurlRequest(`curl 'https://api.example/search' -H 'x-region: eu' -b 'id=7' --data-raw 'q=tea' --compressed`, nil)
	fmt.Println(r.Method, r.Header.Get("X-Region"), r.Cookies, string(r.Body), err)
	// Output: POST eu map[id:7] q=tea <nil>
}

type signer struct{ token string }

func (s *signer) Download(ctx context.Context, r *skitter.Request, next skitter.Downloader) (*skitter.Response, error) {
	skitter.WithHeader("X-Token", s.token)(r)
	resp, err := next(ctx, r)
	if err == nil && len(resp.Body) == 0 && r.Retries < 3 {
		return nil, &skitter.Retry{Reason: "empty page", After: time.Second}
	}
	return resp, err
}

func ExampleDownloaderMiddleware() {
	sign := skitter.NewDownloaderMiddleware("sign", 450, func(skitter.Crawler) (*signer, error) { return &signer{"t1"}, nil })
	show := crawl.On(func(s skitter.RequestReachedDownloader) { fmt.Println(s.Request.Header.Get("X-Token")) })
	_, err := crawl.Run(context.Background(), &Greetings{}, crawl.Use(sign), show)
	fmt.Println(err)
	// Output:
	// t1
	// <nil>
}

type mustYield struct{}

func (mustYield) Call(p *skitter.Page, next skitter.Callback) error {
	if err := next(p); err != nil {
		return err
	}
	if out := p.Output(); len(out.Items)+len(out.Requests) == 0 {
		return fmt.Errorf("%s found nothing; has the layout changed?", p.Request.CallbackName)
	}
	return nil
}

func ExampleSpiderMiddleware() {
	check := skitter.NewSpiderMiddleware("mustyield", 950, func(skitter.Crawler) (mustYield, error) { return mustYield{}, nil })
	result, err := crawl.Run(context.Background(), &Greetings{}, crawl.Use(check))
	fmt.Println(result.Fates, err)
	// Output: map[done:1] <nil>
}

func ExampleConnect() {
	signals := skitter.NewSignals(nil, slog.Default())

	type PriceFell struct{ SKU string }
	disconnect := skitter.Connect(signals, func(s PriceFell) { fmt.Println(s.SKU, "is cheaper") })
	skitter.Send(signals, PriceFell{SKU: "B-1"})
	disconnect()

	skitter.Send(signals, PriceFell{SKU: "B-2"})
	// Output: B-1 is cheaper
}

func ExampleStats() {
	var stats skitter.Stats
	stats.Inc("books/count", 2)
	stats.Max("books/most_pages", 320)
	stats.Max("books/most_pages", 96)
	fmt.Println(stats.Snapshot())
	// Output: map[books/count:2 books/most_pages:320]
}

func ExampleRecord() {
	var r skitter.Record
	r.Set("title", "Tea at Home")
	r.Set("price", 12.5)
	line, _ := r.MarshalJSON()
	fmt.Println(string(line))
	// Output: {"title":"Tea at Home","price":12.5}
}

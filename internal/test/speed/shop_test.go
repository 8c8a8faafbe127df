package speed

import (
	"bytes"
	"compress/gzip"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/app/demo"
)

// Shop is the demo's rule spider, in Go.
type Shop struct {
	Base string `arg:"base"`
}

type product struct {
	SKU   string   `json:"sku" css:"p.sku" skitter:"key,required"`
	Name  string   `json:"name" css:"h1"`
	Price float64  `json:"price" css:"p.price"`
	Stock int      `json:"stock" xpath:"//th[.='In stock']/following-sibling::td"`
	Tags  []string `json:"tags" css:"ul.tags li"`
}

func (*Shop) Name() string { return "shop" }

func (s *Shop) Start(c *skitter.Start) error { return c.Visit(s.Base+"/", s.List) }

func (s *Shop) List(p *skitter.Page) error {
	p.Follow(p.CSS("nav.pages a"), s.List)
	p.Follow(p.CSS("li.product a"), s.Product)
	return nil
}

func (s *Shop) Product(p *skitter.Page) error {
	var item product
	if err := p.Scan(&item); err != nil {
		return err
	}
	p.Emit(item)
	return nil
}

// furniture is the menus and scripts that, twice over, bring a page to a usual 34 KB.
var furniture = sync.OnceValue(func() []byte {
	var page bytes.Buffer
	for section := 0; page.Len() < 16_500; section++ {
		fmt.Fprintf(&page, `<section class="menu menu-%d"><h3>Ranges &amp; rooms %[1]d</h3><ul>`, section)
		for n := range 10 {
			fmt.Fprintf(&page, `<li class="entry"><a href="/range/%d/%d" data-track="%x">Range %[2]d</a></li>`, section, n, uint32(section*10+n)*2654435761)
		}
		fmt.Fprintf(&page, `</ul><p>Orders placed before noon leave on the same day, and <b>returns</b> are free for %d days.</p></section>`, section)
		fmt.Fprintf(&page, `<script>track({"section": %d, "seen": false, "next": "<li>"})</script>`, section)
	}
	return page.Bytes()
})

// serveShop returns the flags that lead a crawl to a new shop.
func serveShop(b *testing.B, products int, secure bool) (args []string) {
	shop := demo.Handler(products)
	writers := sync.Pool{New: func() any { return gzip.NewWriter(nil) }}
	site := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page := httptest.NewRecorder()
		shop.ServeHTTP(page, r)
		// Half of it comes first, so that no query finds its answer early.
		head, content, _ := bytes.Cut(page.Body.Bytes(), []byte("</header>"))
		body := slices.Concat(head, furniture(), []byte("</header>"), content, furniture())
		if secure {
			var packed bytes.Buffer
			packer := writers.Get().(*gzip.Writer)
			defer writers.Put(packer)
			packer.Reset(&packed)
			_, _ = packer.Write(body)
			packer.Close()
			w.Header().Set("Content-Encoding", "gzip")
			body = packed.Bytes()
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Length", fmt.Sprint(len(body)))
		w.WriteHeader(page.Code)
		_, _ = w.Write(body)
	}))
	b.Cleanup(site.Close)
	if !secure {
		site.Start()
		return []string{"-a", "base=" + site.URL}
	}
	site.StartTLS()
	authority := filepath.Join(b.TempDir(), "ca.pem")
	if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: site.Certificate().Raw}), 0o600); err != nil {
		b.Fatal(err)
	}
	return []string{"-a", "base=" + site.URL, "-s", "DOWNLOAD_CA_FILE=" + authority}
}

// BenchmarkShop runs the rule spider and the Go spider in turn, so that their ratio holds on a noisy machine.
func BenchmarkShop(b *testing.B) {
	for _, c := range []struct {
		name     string
		products int
		secure   bool
	}{{"5000", 5000, false}, {"50000", 50_000, false}, {"tls+gzip", 5000, true}} {
		b.Run(c.name, func(b *testing.B) {
			args := append(serveShop(b, c.products, c.secure), "-s", "CONCURRENT_REQUESTS=32", "-s", "CONCURRENT_REQUESTS_PER_DOMAIN=32")
			self, err := os.Executable()
			if err != nil {
				b.Fatal(err)
			}
			var ofRules, ofGo time.Duration
			for b.Loop() {
				ofGo += crawl(b, self, "", c.products, append([]string{"crawl", "shop"}, args...)...)
				ofRules += crawl(b, self, string(demo.Rules), c.products, append([]string{"runspider", "spider.yaml"}, args...)...)
			}
			pages := b.N * (c.products + c.products/20)
			b.ReportMetric(float64(ofRules.Microseconds())/float64(pages), "cpu-µs/page")
			b.ReportMetric(ofGo.Seconds()/ofRules.Seconds(), "go/rules")
		})
	}
}

package skittertest_test

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/skittertest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type prices struct {
	Base string `arg:"base,required"`
}

type price struct {
	Name  string
	Value float64
}

func (*prices) Name() string                   { return "prices" }
func (s *prices) Start(c *skitter.Start) error { return c.Visit(s.Base+"/tea", s.Parse) }

func (*prices) Parse(p *skitter.Page) error {
	item := &price{Name: p.CSS("h1").Text()}
	p.Emit(item)
	p.Emit(price{Value: math.NaN()})
	answer, err := p.Fetch(&skitter.Request{URL: "/price"})
	if err != nil {
		return err
	}
	return answer.ScanFrom(answer.JSON("$.value"), &item.Value)
}

const base = "https://shop.test"

func TestASpiderFromStartToItem(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "tea.html")
	if err := os.WriteFile(saved, []byte("<meta charset=gbk><h1>\xb2\xe8"), 0o600); err != nil {
		t.Fatal(err)
	}
	h := skittertest.New(&prices{}, crawl.Args(map[string]string{"base": base})).Serve(skittertest.JSON(base+"/price", `{"value": 2.5}`))
	requests, err := h.Start()
	if err != nil || len(requests) != 1 {
		t.Fatal(requests, err)
	}
	out, err := h.Answer(requests[0], skittertest.File(t, requests[0].URL, saved))
	if got := fmt.Sprint(skittertest.Items[price](out), len(out.Invalid), err); got != "[{茶 2.5}] 1 <nil>" {
		t.Errorf("got %s", got)
	}
}

func TestFailuresLeaveNoOutput(t *testing.T) {
	s, page := &prices{Base: base}, skittertest.HTML(base, "")
	h := skittertest.New(s)
	if out, err := h.Call(s.Parse, page); !strings.Contains(fmt.Sprint(err), "give Serve a response for "+base+"/price") || len(out.Items) > 0 {
		t.Errorf("an unserved fetch gives %v, %v", out.Items, err)
	}
	_, err := h.Serve(&skitter.Response{URL: base + "/price", Status: http.StatusGone}).Call(s.Parse, page)
	if _, ok := errors.AsType[*skitter.HTTPError](err); !ok {
		t.Errorf("an unwanted status gives %v", err)
	}
	if _, err := skittertest.New(&prices{}).Call(s.Parse, page); !errors.Is(err, crawl.ErrUsage) {
		t.Errorf("a missing argument gives %v", err)
	}
}

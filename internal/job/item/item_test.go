package item

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/skitter/skitter"
)

type book struct {
	SKU   string  `json:"sku,omitempty" skitter:"required,key"`
	Price float64 `json:"price"`
}

type pen struct{ book }

type hiddenKey struct {
	ID   string `json:"-" skitter:"key"`
	Name string
}

type panicky struct{}

func (panicky) MarshalJSON() ([]byte, error) { panic("oops") }

func TestEncode(t *testing.T) {
	record := &skitter.Record{Type: "offer"}
	record.Set("z", "<&>")
	record.Set("id", 1)
	e := Encoder{Key: []string{"id"}}
	for want, value := range map[string]any{
		`book {"sku":"a","price":1.5} {"sku":"a"}`: &book{"a", 1.5},
		`pen {"sku":"a","price":0} {"sku":"a"}`:    pen{book{SKU: "a"}},
		`offer {"z":"<&>","id":1} {"id":1}`:        record,
		`item {"no":"key"} `:                       map[string]string{"no": "key"},
		`item {"id":2} {"id":2}`:                   json.RawMessage("{\n\"id\": 2}"),
	} {
		if got, err := e.Encode(value); err != nil || fmt.Sprintf("%s %s %s", got.Type, got.JSON, got.Key) != want {
			t.Errorf("got %s %s %s, %v; want %s", got.Type, got.JSON, got.Key, err, want)
		}
	}
}

func TestIdentity(t *testing.T) {
	e := Encoder{Key: []string{"id"}}
	same := func(a, b any) bool {
		first, _ := e.Encode(a)
		second, _ := e.Encode(b)
		return first.Identity == second.Identity
	}
	if !same(book{"a", 1}, &book{"a", 2}) || same(book{"a", 1}, book{"b", 1}) || same(book{SKU: "a"}, pen{book{SKU: "a"}}) {
		t.Error("a tagged key must be unique within its type")
	}
	type offer struct {
		ID int `json:"id"`
	}
	if !same(map[string]int{"id": 1}, offer{1}) {
		t.Error("the spider's key must be unique across types")
	}
}

func TestErrorsNameTheTypeAndField(t *testing.T) {
	for want, value := range map[string]any{
		"item.book: field Price: json: unsupported value: NaN": book{"a", math.NaN()},
		"field f: json: unsupported type: func()":              map[string]any{"f": func() {}},
		"field p: panic: oops":                                 map[string]any{"p": panicky{}},
		"its key (sku) is empty":                               book{},
		"its key field ID is not in its JSON":                  hiddenKey{ID: "a"},
		"it is [1], not a JSON object":                         []int{1},
		"<nil>: it is null":                                    nil,
		"*skitter.Record: it is null":                          (*skitter.Record)(nil),
	} {
		if _, err := new(Encoder).Encode(value); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

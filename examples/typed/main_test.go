package main

import (
	"testing"

	"github.com/skitter/skitter/skittertest"
)

func Example() {
	main()
	// Unordered output:
	// B-1 12.5 [food drink]
	// B-2 1040 [maps]
	// B-3 0 []
}

func TestDetail(t *testing.T) {
	spider := &Books{}
	page := skittertest.HTML("https://shop.example/book/9", `<p class="sku">B-9</p><p class="price">€7.20</p>`)
	out, err := skittertest.New(spider).Call(spider.Detail, page)
	if err != nil {
		t.Fatal(err)
	}
	if books := skittertest.Items[Book](out); len(books) != 1 || books[0].Price != 7.2 {
		t.Errorf("got %v", books)
	}
}

// Package demo is a small shop to crawl, and the rule file that crawls it. Its pages are
// computed from their numbers, so it has no state and is the same on every run.
package demo

import (
	_ "embed"
	"fmt"
	"html/template"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Address is where Rules looks for the shop unless told otherwise.
const Address = "127.0.0.1:8642"

// Rules is a spider for every product.
//
//go:embed shop.yaml
var Rules []byte

//go:embed shop.html
var templates string

const perPage = 20

// Serve opens a shop of so many products, until stop is called.
func Serve(listener net.Listener, products int) (stop func()) {
	server := &http.Server{Handler: Handler(products), ReadHeaderTimeout: time.Minute}
	go server.Serve(listener) //nolint:errcheck // it ends when it is closed
	return func() { _ = server.Close() }
}

// Handler serves a shop of so many products, the same each time.
func Handler(products int) http.Handler {
	s := &shop{products: products, pages: template.Must(template.New("").Parse(templates))}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { s.listing(w, 1) })
	mux.HandleFunc("GET /page/{n}", numbered(s.lastPage(), s.listing))
	mux.HandleFunc("GET /product/{n}", numbered(products, func(w http.ResponseWriter, id int) { s.render(w, "product", ProductNumber(id)) }))
	return mux
}

func numbered(last int, serve func(http.ResponseWriter, int)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if n, err := strconv.Atoi(r.PathValue("n")); err == nil && n >= 1 && n <= last {
			serve(w, n)
		} else {
			http.NotFound(w, r)
		}
	}
}

type shop struct {
	products int
	pages    *template.Template
}

func (s *shop) lastPage() int { return (s.products + perPage - 1) / perPage }

func (s *shop) listing(w http.ResponseWriter, number int) {
	page := struct {
		Number   int
		Products []Product
		Pages    []int
	}{Number: number}
	for id := (number-1)*perPage + 1; id <= min(number*perPage, s.products); id++ {
		page.Products = append(page.Products, ProductNumber(id))
	}
	for n := max(1, number-5); n <= min(number+5, s.lastPage()); n++ {
		page.Pages = append(page.Pages, n)
	}
	s.render(w, "listing", page)
}

func (s *shop) render(w http.ResponseWriter, name string, data any) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_ = s.pages.ExecuteTemplate(w, name, data) // fails only if the visitor has left
}

// A Product is what one page of the shop shows.
type Product struct {
	ID, Stock        int
	SKU, Name, Price string
	Tags             []string
}

var (
	materials = []string{"Copper", "Oak", "Linen", "Slate", "Glass", "Wool", "Cork"}
	things    = []string{"kettle", "lamp", "stool", "tray", "basket", "clock", "vase", "shelf", "bowl", "mirror", "doorstop"}
	rooms     = []string{"kitchen", "hall", "study"}
)

// ProductNumber returns the product at /product/id.
func ProductNumber(id int) Product {
	material, thing := materials[id%len(materials)], things[id%len(things)]
	return Product{
		ID: id, Stock: id * 7 % 40, SKU: fmt.Sprintf("D-%04d", id), Name: fmt.Sprintf("%s %s no. %d", material, thing, id),
		Price: fmt.Sprintf("$%d.%02d", 5+id*37%190, id*15%100), Tags: []string{strings.ToLower(material), rooms[id%len(rooms)]},
	}
}

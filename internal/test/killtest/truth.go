package killtest

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// Rules is a rule spider for a [Site], whose URL is its argument "base". It has no
// key, which would hide a repeated item.
const Rules = `name: shop
args:
  base: {required: true}
start_urls: ["${base}/login"]
pages:
  listing:
    follow:
      - css: a.page
      - {css: a.product, to: product}
  product:
    fields:
      sku: p.sku
      name: h1
      price: p.price
`

// A Product is an item of [Rules].
type Product struct {
	SKU   string `json:"sku" xml:"sku" css:"p.sku"`
	Name  string `json:"name" xml:"name" css:"h1"`
	Price string `json:"price" xml:"price" css:"p.price"`
}

// product has a name that every format must escape.
func product(n int) Product {
	return Product{
		SKU:   fmt.Sprintf("S%05d", n),
		Name:  fmt.Sprintf(`Tea, "nº %d" <緑> & \%s`, n, strings.Repeat("more", n%40)),
		Price: fmt.Sprintf("%d.%02d", n, n%100),
	}
}

// Check fails the test unless got has each of the site's products once, in any
// order, and no request came without its cookie.
func (s *Site) Check(t testing.TB, got []Product) {
	t.Helper()
	surplus := map[Product]int{}
	for _, p := range got {
		surplus[p]++
	}
	for n := 1; n <= s.products; n++ {
		surplus[product(n)]--
	}
	var faults []string
	for p, n := range surplus {
		if n != 0 {
			faults = append(faults, fmt.Sprintf("%+v: %+d", p, n))
		}
	}
	slices.Sort(faults)
	if len(faults) > 0 {
		t.Errorf("%d items for %d products, of which %d are lost or extra:\n%s",
			len(got), s.products, len(faults), strings.Join(faults[:min(len(faults), 10)], "\n"))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lockedOut > 0 {
		t.Errorf("%d requests came without the login's cookie", s.lockedOut)
	}
}

// Read returns the products in a .jsonl, .json, .csv or .xml file, perhaps with .gz
// or .zst after that. It uses none of skitter's code, and fails on an invalid file.
func Read(t testing.TB, path string) []Product {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	products, err := decode(path, data)
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return products
}

func decode(name string, data []byte) (products []Product, err error) {
	switch extension := filepath.Ext(name); extension {
	case ".gz", ".zst":
		if data, err = decompress(extension, data); err != nil {
			return nil, err
		}
		return decode(strings.TrimSuffix(name, extension), data)
	case ".json":
		err = json.Unmarshal(data, &products)
	case ".jsonl":
		for line := range bytes.Lines(data) {
			var p Product
			if err := json.Unmarshal(line, &p); err != nil {
				return nil, err
			}
			products = append(products, p)
		}
	case ".csv":
		return decodeCSV(data)
	case ".xml":
		var document struct {
			Items []Product `xml:"item"`
		}
		decoder := xml.NewDecoder(bytes.NewReader(data))
		if err = decoder.Decode(&document); err == nil && len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0 {
			err = errors.New("there is more after the document")
		}
		products = document.Items
	default:
		err = errors.New("unknown format")
	}
	return products, err
}

func decodeCSV(data []byte) (products []Product, err error) {
	rows, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	if !slices.Equal(rows[0], []string{"sku", "name", "price"}) {
		return nil, fmt.Errorf("the header is %q", rows[0])
	}
	for _, row := range rows[1:] {
		products = append(products, Product{row[0], row[1], row[2]})
	}
	return products, nil
}

func decompress(extension string, data []byte) ([]byte, error) {
	if extension == ".gz" {
		reader, err := gzip.NewReader(bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		return io.ReadAll(reader)
	}
	reader, err := zstd.NewReader(nil)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return reader.DecodeAll(data, nil)
}

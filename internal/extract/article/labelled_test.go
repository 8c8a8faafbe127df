package article_test

import (
	"hash/crc32"
	"net/url"
	"strings"
	"testing"
	"unicode"

	"github.com/skitter/skitter/internal/extract/article"
	"github.com/skitter/skitter/internal/test/testenv"
	"github.com/skitter/skitter/selector"
)

type answer struct {
	URL         string
	ArticleBody string
	MainContent string `json:"main_content"`
}

// isHeldBack picks a third of the sites. Do not look at their pages: they tell whether a change helps elsewhere.
func (a answer) isHeldBack() bool {
	u, err := url.Parse(a.URL)
	return err == nil && crc32.ChecksumIEEE([]byte(strings.TrimPrefix(u.Hostname(), "www.")))%3 == 0
}

// overlap counts the units of one page: those in both texts, in ours, and in the answer.
type overlap struct{ both, got, want float64 }

func compare(got, want []string) overlap {
	o, left := overlap{got: float64(len(got)), want: float64(len(want))}, map[string]int{}
	for _, unit := range want {
		left[unit]++
	}
	for _, unit := range got {
		left[unit]--
		if left[unit] >= 0 {
			o.both++
		}
	}
	return o
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) && r != '_' })
}

func lowerWords(text string) []string { return words(strings.ToLower(text)) }

// shingles returns each run of four words.
func shingles(text string) (runs []string) {
	all := words(text)
	for i := range max(len(all)-3, min(len(all), 1)) {
		runs = append(runs, strings.Join(all[i:min(i+4, len(all))], " "))
	}
	return runs
}

// f1OfMeans is the measure of Zyte's article extraction benchmark.
func f1OfMeans(pages []overlap) float64 {
	var precision, given, recall, wanted float64
	for _, o := range pages {
		if o.got > 0 {
			precision, given = precision+o.both/o.got, given+1
		}
		if o.want > 0 {
			recall, wanted = recall+o.both/o.want, wanted+1
		}
	}
	precision, recall = precision/given, recall/wanted
	return 2 * precision * recall / (precision + recall)
}

// meanF1 is the measure of WCXB.
func meanF1(pages []overlap) (mean float64) {
	for _, o := range pages {
		if o.got+o.want == 0 {
			o = overlap{1, 1, 1}
		}
		mean += 2 * o.both / (o.got + o.want) / float64(len(pages))
	}
	return mean
}

func TestLabelledSets(t *testing.T) {
	for _, set := range []struct {
		name             string
		units            func(string) []string
		score            func([]overlap) float64
		floor, heldFloor float64
	}{
		{"articles", shingles, f1OfMeans, 0.97, 0.96},
		{"content", lowerWords, meanF1, 0.89, 0.875},
	} {
		t.Run(set.name, func(t *testing.T) {
			t.Parallel()
			pages := testenv.Pages(t, set.name)
			var tuned, held []overlap
			for id, want := range testenv.Answers[answer](t, set.name) {
				got := article.Find(selector.ParseHTML(pages[id]), "").Text()
				if o := compare(set.units(got), set.units(want.ArticleBody+want.MainContent)); want.isHeldBack() {
					held = append(held, o)
				} else {
					tuned = append(tuned, o)
				}
			}
			all := set.score(append(held, tuned...))
			t.Logf("F1 %.3f: %.3f on %d pages tuned on, %.3f on %d held back", all, set.score(tuned), len(tuned), set.score(held), len(held))
			if !(all >= set.floor && set.score(held) >= set.heldFloor) {
				t.Errorf("want at least %.2f, and %.2f on those held back", set.floor, set.heldFloor)
			}
		})
	}
}

// BenchmarkText parses real pages and finds their text. One operation is one page.
func BenchmarkText(b *testing.B) {
	var pages []string
	for _, page := range testenv.Pages(b, "articles") {
		pages = append(pages, page)
	}
	for i := 0; b.Loop(); i++ {
		article.Find(selector.ParseHTML(pages[i%len(pages)]), "").Text()
	}
}

// Package datewords knows the words of dates in some eighty languages: months,
// weekdays, and those of phrases such as "3 days ago". The data is Unicode CLDR's,
// with everyday additions. A language is loaded when it is first asked for, so
// the package costs nothing at start. All of it is safe for concurrent use.
package datewords

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

//go:generate sh -c "node generate.mjs > cldr.txt"

// Both files have a section for each language, with lines of "meaning: phrase|phrase".
var (
	//go:embed cldr.txt
	cldr string
	//go:embed extra.txt
	extra string
)

// A Unit is a length of time. The finer it is, the larger its value.
type Unit int

// The units.
const (
	Year Unit = iota + 1
	Month
	Week
	Day
	Hour
	Minute
	Second
)

var unitNames = []string{Year: "year", "month", "week", "day", "hour", "minute", "second"}

// A Meaning is all that a word or phrase can stand for in one language. Spanish
// "mar", for one, is both a month and a weekday.
type Meaning struct {
	Month     time.Month
	Weekday   bool
	Filler    bool // "of", "at"
	AM, PM    bool
	Clock     string // "12:00" for "noon"
	Number    int    // 3 for "three"
	Direction int    // -1 for "ago", 1 for "in"
	Unit      Unit
	Count     int  // of Unit, if the word says so without a number, as a singular does
	Named     Unit // Day for "yesterday"
	Offset    int  // of Named: -1 for "yesterday"
	Unclear   bool // it has two meanings of one kind, as Hindi's word for yesterday and tomorrow
}

// A Language is one vocabulary.
type Language struct {
	Code string
	// phrases is keyed by tokens, each after a space. The start of a longer phrase has a nil entry.
	phrases func() map[string]*Meaning
}

// All returns every language. The caller must not change the list.
var All = sync.OnceValue(func() (all []*Language) {
	for _, part := range strings.Split(cldr, "\n[")[1:] {
		code, lines, _ := strings.Cut(part, "]")
		all = append(all, &Language{code, sync.OnceValue(func() map[string]*Meaning {
			return load(lines + section(extra, code) + section(extra, "*"))
		})})
	}
	return all
})

// Of returns the language with this ISO 639 code, or nil.
func Of(code string) *Language {
	switch code {
	case "no":
		code = "nb"
	case "tl":
		code = "fil"
	}
	all := All()
	if i := slices.IndexFunc(all, func(l *Language) bool { return l.Code == code }); i >= 0 {
		return all[i]
	}
	return nil
}

func section(file, code string) string {
	_, rest, _ := strings.Cut(file, "\n["+code+"]")
	lines, _, _ := strings.Cut(rest, "\n[")
	return lines
}

func load(lines string) map[string]*Meaning {
	phrases := map[string]*Meaning{}
	for line := range strings.Lines(lines) {
		meaning, list, _ := strings.Cut(line, ": ")
		for phrase := range strings.SplitSeq(list, "|") {
			key := ""
			for _, token := range Split(phrase) {
				if _, known := phrases[key]; !known {
					phrases[key] = nil
				}
				key = extend(key, token)
			}
			if key == "" {
				continue
			}
			if phrases[key] == nil {
				phrases[key] = &Meaning{}
			}
			phrases[key].add(strings.Fields(meaning))
		}
	}
	addShortMonths(phrases)
	return phrases
}

// add takes a meaning as the files write it, such as "unit day 1 past".
func (m *Meaning) add(meaning []string) {
	number := func(i int) int {
		n, _ := strconv.Atoi(meaning[i])
		return n
	}
	switch meaning[0] {
	case "month":
		m.Unclear = m.Unclear || m.Month != 0 && int(m.Month) != number(1)
		m.Month = time.Month(number(1))
	case "unit":
		unit := Unit(slices.Index(unitNames, meaning[1]))
		m.Unclear = m.Unclear || m.Unit != 0 && m.Unit != unit
		m.Unit, m.Count = unit, max(m.Count, number(2))
		if len(meaning) > 3 {
			m.Direction = directions[meaning[3]]
		}
	case "named":
		unit := Unit(slices.Index(unitNames, meaning[1]))
		m.Unclear = m.Unclear || m.Named != 0 && (m.Named != unit || m.Offset != number(2))
		m.Named, m.Offset = unit, number(2)
	case "past", "future":
		m.Unit, m.Direction = 0, directions[meaning[0]]
	case "number":
		m.Number = number(1)
	case "hour":
		m.Clock = meaning[1] + ":00"
	case "weekday":
		m.Weekday = true
	case "filler":
		m.Filler = true
	case "am":
		m.AM = true
	case "pm":
		m.PM = true
	}
}

var directions = map[string]int{"past": -1, "future": 1}

// addShortMonths adds each start of a month's name that has four letters or more, such as "Sept".
func addShortMonths(phrases map[string]*Meaning) {
	starts := map[string]*Meaning{}
	for name, meaning := range phrases {
		if meaning == nil || meaning.Month == 0 || strings.Count(name, " ") > 1 {
			continue
		}
		for letters := []rune(name); len(letters) > len(" sept"); {
			letters = letters[:len(letters)-1]
			start := string(letters)
			if starts[start] == nil {
				starts[start] = &Meaning{}
			}
			starts[start].add([]string{"month", strconv.Itoa(int(meaning.Month))})
		}
	}
	for start, meaning := range starts {
		if phrases[start] == nil {
			phrases[start] = meaning
		}
	}
}

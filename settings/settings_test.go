package settings_test

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skitter/skitter/settings"
)

var definitions = []settings.Definition{
	{Name: "ENABLED", Default: false},
	{Name: "COUNT", Default: 16, Max: 1e6},
	{Name: "ADJUST", Default: 0, Signed: true},
	{Name: "SHARE", Default: 0.01, Max: 1},
	{Name: "DOWNLOAD_DELAY", Default: time.Duration(0), Max: 3600},
	{Name: "AGENT", Default: "skitter"},
	{Name: "LEVEL", Default: "INFO", Choices: []string{"DEBUG", "INFO"}},
	{Name: "FIELDS", Default: []string(nil)},
	{Name: "CODES", Default: []int{500}},
	{Name: "TABLE", Default: map[string]any{"retry": 550}},
	{Name: "PIN", Default: 0, Secret: true},
}

func value(s *settings.Settings, name string) any {
	for _, e := range s.All() {
		if e.Name == name {
			return e.Value
		}
	}
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want %q in it", err, part)
		}
	}
}

func TestValuesAreConvertedWhetherSetBeforeOrAfterDeclare(t *testing.T) {
	for _, c := range []struct {
		name        string
		given, want any
	}{
		{"ENABLED", "True", true}, {"ENABLED", "no", false}, {"ENABLED", 1, true},
		{"COUNT", " 010 ", 10}, {"COUNT", "1e3", 1000}, {"COUNT", uint64(3), 3}, {"COUNT", nil, 16}, {"ADJUST", "-1", -1},
		{"SHARE", 1, 1.0}, {"DOWNLOAD_DELAY", 0.25, 250 * time.Millisecond}, {"DOWNLOAD_DELAY", "2", 2 * time.Second},
		{"DOWNLOAD_DELAY", "1m30s", 90 * time.Second}, {"DOWNLOAD_DELAY", time.Minute, time.Minute},
		{"AGENT", 7, "7"}, {"LEVEL", "debug", "DEBUG"},
		{"FIELDS", "a, b,", []string{"a", "b"}}, {"FIELDS", `["a,b"]`, []string{"a,b"}},
		{"CODES", "404,500", []int{404, 500}}, {"CODES", 404, []int{404}}, {"CODES", "", []int{}},
		{"TABLE", `{"a": 1.5, "retry": null}`, map[string]any{"a": 1.5, "retry": nil}},
		{"TABLE", map[string]int{"a": 1}, map[string]any{"a": 1, "retry": 550}},
	} {
		early, late := settings.New(), settings.New(definitions...)
		for _, s := range []*settings.Settings{early, late} {
			must(t, s.Set(c.name, c.given, settings.Project))
			s.Declare(definitions...)
			if got := value(s, c.name); !reflect.DeepEqual(got, c.want) {
				t.Errorf("%s = %#v: got %#v, want %#v", c.name, c.given, got, c.want)
			}
		}
	}
}

func TestMisfitsAreRefusedBySetOrByCheck(t *testing.T) {
	for _, c := range [][3]string{
		{"ENABLED", "maybe", `command line settings: ENABLED: want true or false, got "maybe"`},
		{"COUNT", "1.5", "whole number"}, {"COUNT", "-1", "0 or more"}, {"COUNT", "2e6", "at most 1000000"},
		{"SHARE", "NaN", "a number"}, {"SHARE", "0,5", "such as 0.5"},
		{"DOWNLOAD_DELAY", "2h", "at most 3600"}, {"DOWNLOAD_DELAY", "1e30", "seconds"},
		{"LEVEL", "DEBG", `did you mean "DEBUG"`}, {"CODES", "404,x", `got "x"`}, {"TABLE", "{a: 1}", "not valid JSON at character 2"},
	} {
		s := settings.New(definitions...)
		wantError(t, s.Set(c[0], c[1], settings.CommandLine), c[2])
		if s.Source(c[0]) != settings.Default {
			t.Errorf("%s changed", c[0])
		}
		s = settings.New()
		must(t, s.Set(c[0], c[1], settings.CommandLine))
		s.Declare(definitions...)
		_, err := s.Check()
		wantError(t, err, c[2])
	}
	loop := map[string]any{}
	loop["self"] = loop
	wantError(t, settings.New().Set("TABLE", loop, settings.Project), "nested more than")
	nested := func(depth int) string { return strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth) }
	must(t, settings.New(definitions...).Set("TABLE", nested(32), settings.CommandLine))
	wantError(t, settings.New(definitions...).Set("TABLE", nested(33), settings.CommandLine), "nested more than 32")
}

func TestPrioritiesDecideWhateverTheOrder(t *testing.T) {
	s := settings.New(definitions...)
	must(t, s.SetMap(map[string]any{"COUNT": 1, "TABLE": `{"b": 3, "retry": null}`}, settings.Spider))
	must(t, s.Set("COUNT", 2, settings.Spider))
	must(t, s.SetMap(map[string]any{"COUNT": 3, "TABLE": `{"a": 1, "b": 2}`}, settings.Project))
	if s.Int("COUNT") != 2 || s.Source("COUNT") != settings.Spider {
		t.Errorf("COUNT is %d from %s", s.Int("COUNT"), s.Source("COUNT"))
	}
	if got := fmt.Sprint(value(s, "TABLE")); got != "map[a:1 b:3 retry:<nil>]" {
		t.Errorf("TABLE is %s", got)
	}
}

func TestCheckNamesThePlaceAndTheFix(t *testing.T) {
	s := settings.New(definitions...)
	s.SetEnvironment([]string{"HOME=/x", "SKITTER_AGENT=a=b", "SKITTER_ENABLED=", "SKITTER_COUTN=1", "SKITTER_SHARE=x"})
	must(t, s.Set("TWISTED_REACTOR", "x", settings.Project))
	must(t, s.Set("download_deley", settings.Located{Value: 1, Where: "shop.yaml:3:5"}, settings.Spider))
	must(t, s.SetMap(map[string]any{"FEED_URI": "a.csv", "SCHEDULER": "mine", "HTTPCACHE_STORAGE": "dbm"}, settings.Project))
	warnings, err := s.Check()
	wantError(t, err, "FEED_URI; use FEEDS", "SCHEDULER; Scrapy has it", "HTTPCACHE_STORAGE; remove it: the cache is always files")
	wantError(t, err, "shop.yaml:3:5: unknown setting download_deley; did you mean DOWNLOAD_DELAY?", "SKITTER_SHARE: SHARE: want a number")
	want := []string{
		"environment variable SKITTER_COUTN is ignored: there is no setting COUTN; did you mean COUNT?",
		"project settings: TWISTED_REACTOR is ignored: only Python needs it",
	}
	if !reflect.DeepEqual(warnings, want) || s.String("AGENT") != "a=b" {
		t.Errorf("warnings %q, AGENT %q", warnings, s.String("AGENT"))
	}
}

func TestSecretsStayHidden(t *testing.T) {
	s := settings.New(definitions...)
	err := s.Set("PIN", "hunter2", settings.Project)
	wantError(t, err, "whole number")
	must(t, s.SetMap(map[string]any{
		"PIN": 4321, "AGENT": "http://u:hunter2@h/?api_key=hunter2",
		"TABLE": `{"redis://:hunter2@h": {"headers": {"Authorization": "hunter2"}}}`,
	}, settings.Project))
	shown := fmt.Sprint(err, s.All(), s.Decode("TABLE", new(map[string]map[string]map[string]int)))
	if strings.Contains(shown, "hunter2") || strings.Contains(shown, "4321") || s.Int("PIN") != 4321 {
		t.Error(shown)
	}
}

func TestASecretValueMakesItsSettingSecret(t *testing.T) {
	secret := settings.Located{Value: "hunter2", Where: "s.yaml:1:1", Secret: true}
	early, late := settings.New(definitions...), settings.New()
	must(t, late.SetMap(map[string]any{"AGENT": secret, "COUNT": secret}, settings.Spider))
	late.Declare(definitions...)
	_, checked := late.Check()
	refused := early.SetMap(map[string]any{"AGENT": secret, "COUNT": secret}, settings.Spider)
	wantError(t, checked, "whole number")
	wantError(t, refused, "whole number")
	if shown := fmt.Sprint(checked, refused, early.All(), late.All()); strings.Contains(shown, "hunter2") || late.String("AGENT") != "hunter2" {
		t.Error(shown)
	}
}

func TestCopiesAreIndependentAndReadersSafe(t *testing.T) {
	s, codes := settings.New(definitions...), []int{404}
	must(t, s.Set("CODES", codes, settings.Project))
	s.Freeze()
	codes[0] = 0
	if err := s.Set("COUNT", 1, settings.CommandLine); !errors.Is(err, settings.ErrFrozen) {
		t.Errorf("frozen: %v", err)
	}
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			s.Ints("CODES")[0] = 0
			s.Declare(settings.Definition{Name: fmt.Sprint("OWN_", i), Default: i})
			c := s.Copy()
			if err := c.Set("CODES", i, settings.Spider); err != nil || c.Ints("CODES")[0] != i || s.Ints("CODES")[0] != 404 {
				t.Errorf("copy has %v, original %v: %v", c.Ints("CODES"), s.Ints("CODES"), err)
			}
		})
	}
	group.Wait()
}

func TestProgrammingMistakesPanic(t *testing.T) {
	s := settings.New(definitions...)
	for want, mistake := range map[string]func(){
		`did you mean "COUNT"`:   func() { s.Int("COUTN") },
		"as int but read as":     func() { s.Float("COUNT") },
		"both as int and as":     func() { s.Declare(settings.Definition{Name: "COUNT", Default: ""}) },
		"default of X is of typ": func() { s.Declare(settings.Definition{Name: "X"}) },
	} {
		t.Run(want, func(t *testing.T) {
			defer func() { wantError(t, fmt.Errorf("%v", recover()), want) }()
			mistake()
		})
	}
}

func TestDecode(t *testing.T) {
	type slot struct {
		Delay  time.Duration
		Limit  uint8 `json:"max_requests"`
		Fields []string
		Level  slog.Level
	}
	decode := func(text string, into any) error {
		s := settings.New(definitions...)
		must(t, s.Set("TABLE", `{"retry": null, `+text+"}", settings.Project))
		return s.Decode("TABLE", into)
	}
	slots := map[string]slot{"retry": {}}
	must(t, decode(`"a": {"delay": 1.5, "max_requests": "2", "fields": "x,y", "level": "warn"}`, &slots))
	if want := (map[string]slot{"a": {1500 * time.Millisecond, 2, []string{"x", "y"}, slog.LevelWarn}}); !reflect.DeepEqual(slots, want) {
		t.Errorf("got %v", slots)
	}
	var orders map[string]*int
	must(t, decode(`"a": 3`, &orders))
	if order, kept := orders["retry"]; !kept || order != nil || *orders["a"] != 3 {
		t.Errorf("got %v", orders)
	}
	wantError(t, decode(`"a": {"deley": 1}`, &slots), `setting TABLE: a: deley: unknown key; did you mean "delay"?`)
	wantError(t, decode(`"a": {"max_requests": 300}`, &slots), "range of uint8")
}

func fromFile(t *testing.T, text string) (*settings.Settings, error) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("s.yaml", []byte(text), 0o600))
	s := settings.New(definitions...)
	if err := s.SetFile("s.yaml", settings.Project); err != nil {
		return s, err
	}
	_, err := s.Check()
	return s, err
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, c := range [][3]string{
		{"", "COUNT", "16"}, {"# nothing yet\n", "COUNT", "16"}, {"---\nCOUNT: 010\n...\n", "COUNT", "10"},
		{"\ufeffAGENT: 1.10\r\nCOUNT: 1\r\n", "AGENT", "1.10"}, {"AGENT: 01234", "AGENT", "01234"}, {"AGENT: 爬虫 # c", "AGENT", "爬虫"},
		{"AGENT: a\u00a0b # c:\u00a0d", "AGENT", "a\u00a0b"}, {"AGENT: 'a:\u00a0'", "AGENT", "a:\u00a0"}, {"AGENT: |- # c\n  a:\u00a0b", "AGENT", "a:\u00a0b"},
		{"AGENT: True", "AGENT", "True"}, {"COUNT: 10_000", "COUNT", "10000"},
		{"AGENT: >-\n  a\n  b\n", "AGENT", "a b"}, {"ENABLED: yes", "ENABLED", "true"}, {"CODES:\n  - 404\n  - 410", "CODES", "[404 410]"},
		{"{\n\t\"CODES\": [404],\n\t\"AGENT\":\"\\u00e9\"\n}", "AGENT", "é"}, {"TABLE:\n  retry: None", "TABLE", "map[retry:<nil>]"},
		{"TABLE:\n  a: &x {k: 1, l: true}\n  b: {<<: *x, k: 2}", "TABLE", "map[a:map[k:1 l:true] b:map[k:2 l:true] retry:550]"},
	} {
		if s, err := fromFile(t, c[0]); err != nil || fmt.Sprint(value(s, c[1])) != c[2] {
			t.Errorf("%q: got %v, %v; want %s", c[0], value(s, c[1]), err, c[2])
		}
	}
}

func TestBadFiles(t *testing.T) {
	bomb := []byte("TABLE:\n  a0: &a0 [x]\n")
	for i := range 9 {
		bomb = fmt.Appendf(bomb, "  a%d: &a%[1]d [%sx]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	for text, want := range map[string]string{
		"AGENT: x\nCOUNT: many":                 "s.yaml:2:1: COUNT: want a whole number",
		`{"AGENT": "x", "COUTN": 1}`:            "s.yaml:1:16: unknown setting COUTN; did you mean COUNT?",
		"PIN: 4321\nPIN: 4321":                  "s.yaml:2:1: ",
		"PIN: 4321\nCODES: [1":                  "s.yaml:2:8: ",
		"COUNT = 3":                             "s.yaml:1:1: want lines of NAME: value",
		"COUNT: 1\n---\nCOUNT: 2":               "one document",
		"AGENT: x\nCOUNT:\u00a03":               "s.yaml:2:1: this has a no-break space",
		"AGENT\u00a0: x":                        "s.yaml:1:1: this has a no-break space",
		"AGENT: x\u00a0\n":                      "s.yaml:1:8: this has a no-break space",
		"TABLE:\n\u00a0\u00a0a: 1":              "s.yaml:2:1: this has a no-break space",
		"CODES:\n  -\u00a0404":                  "s.yaml:2:3: this has a no-break space",
		"CODES: [404,\u00a0410]":                "this has a no-break space",
		"AGENT: *x":                             "put quotes",
		"C\x00O\x00":                            "save it as UTF-8",
		"TABLE: " + strings.Repeat("[", 50_000): "nested up to 32 deep",
		strings.Repeat("#", 1<<20+1):            "1 MiB",
		string(bomb):                            "up to 200000 values",
	} {
		_, err := fromFile(t, text)
		wantError(t, err, want)
		if strings.Contains(fmt.Sprint(err), "4321") {
			t.Errorf("a secret is in %q", err)
		}
	}
}

func TestValuesAsPeopleTypeThem(t *testing.T) {
	t.Setenv("HOME", "/home/ann")
	t.Setenv("USERPROFILE", "/home/ann")
	s := settings.New(
		settings.Definition{Name: "JOBDIR", Default: ""}, settings.Definition{Name: "PREFIX", Default: ""},
		settings.Definition{Name: "COUNT", Default: 0}, settings.Definition{Name: "SHARE", Default: 0.0},
	)
	path := filepath.Join(t.TempDir(), "notepad.yaml")
	utf16 := []byte("\xff\xfe")
	for _, c := range []byte("JOBDIR: ~/jobs\r\nPREFIX: ~/x\r\nCOUNT: 10.0\r\nSHARE: 1.500\r\n") {
		utf16 = append(utf16, c, 0)
	}
	if err := errors.Join(os.WriteFile(path, utf16, 0o600), s.SetFile(path, settings.Project)); err != nil {
		t.Fatal(err)
	}
	if s.String("JOBDIR") != "/home/ann/jobs" || s.String("PREFIX") != "~/x" || s.Int("COUNT") != 10 || s.Float("SHARE") != 1.5 {
		t.Errorf("%+v", s.All())
	}
	for _, count := range []string{"10.000", "1.500", "1.000.000", "10,000", "10 000"} {
		if err := s.Set("COUNT", count, settings.CommandLine); err == nil {
			t.Errorf("%s was read as %d", count, s.Int("COUNT"))
		}
	}
}

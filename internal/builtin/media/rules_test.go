package media_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/rules"
)

func writeRules(t testing.TB, dir, url, pages string) string {
	path := filepath.Join(dir, "spider.yaml")
	if err := os.WriteFile(path, []byte("name: media\nstart_urls: ["+url+"]\npages:"+pages), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestRuleSpider(t *testing.T) {
	s, dir := newSite(t), t.TempDir()
	s.serve("/list", []byte(`<li><a href=/one/>1</a><a class=doc href=a.txt></a><a class=doc href=gone></a></li><li><a href=/two/>2</a></li><li><a href=/three/>3</a></li>`))
	s.serve("/one/", []byte(`<img src=../a.png>`))
	s.serve("/two/", []byte(`<img src=/gone>`))
	s.serve("/three/", []byte(`<img src=/a.png><a class=more href=/b.txt></a>`))
	s.serve("/a.png", pngOf(30, 20))
	s.HandleFunc("/gone", http.NotFound)
	file, err := rules.Load(writeRules(t, t.TempDir(), s.url+"/list", `
  list:
    each: li
    fields:
      name: a
      docs: {css: a.doc, type: file, all: true}
    then: {css: a, to: detail}
  detail:
    fields:
      photo: {css: img, type: image, required: true}
      extra: {css: a.more, type: file}
      file_urls: {css: a.more, type: url, all: true}
`))
	if err != nil {
		t.Fatal(err)
	}
	type item struct {
		Name        string
		Docs, Files []skitter.File
		Photo       skitter.Image
		Extra       *skitter.File
	}
	_, _, err = try[item](t, file.Spider(), config{"FILES_STORE": dir})
	if !errors.Is(err, crawl.ErrUsage) || !strings.Contains(err.Error(), "photo has type image, so set IMAGES_STORE") || s.count("") > 0 {
		t.Errorf("without a store: %v", err)
	}
	items, _, err := try[item](t, file.Spider(), config{"FILES_STORE": dir, "IMAGES_STORE": dir})
	if len(items) != 2 || !errors.Is(err, crawl.ErrSpider) || !strings.Contains(err.Error(), "photo is required, but its image failed: HTTP 404") {
		t.Fatalf("%+v, %v", items, err)
	}
	for _, got := range items {
		stored(t, dir, got.Photo.File)
		if got.Name == "1" {
			stored(t, dir, got.Docs[0])
			wantFailed(t, got.Docs[1], "404")
		} else if stored(t, dir, *got.Extra); got.Files[0] != *got.Extra || len(got.Docs) > 0 {
			t.Errorf("%+v", got)
		}
		if got.Photo.Width != 30 || got.Name == "1" && got.Extra != nil {
			t.Errorf("%+v", got)
		}
	}
}

// A club's login lasts for three files. Its form sends on whoever is logged in.
type club struct {
	*site
	sync.Mutex
	logins, left, mostLogins int
}

func newClub(t *testing.T) *club {
	c := &club{site: newSite(t), mostLogins: 1000}
	isMember := func(r *http.Request) bool {
		return r.Header.Get("Cookie") == fmt.Sprint("login=", c.logins) && c.left > 0
	}
	const form = "<html><form method=post action=/login><input type=password name=p></form>"
	c.HandleFunc("/login", func(w http.ResponseWriter, r *http.Request) {
		c.Lock()
		defer c.Unlock()
		switch {
		case r.Method == http.MethodPost && c.logins < c.mostLogins:
			c.logins, c.left = c.logins+1, 3
			w.Header().Set("Set-Cookie", fmt.Sprint("login=", c.logins))
		case isMember(r):
			http.Redirect(w, r, "/home", http.StatusFound)
		default:
			_, _ = io.WriteString(w, form)
		}
	})
	c.HandleFunc("/doc/{n}", func(w http.ResponseWriter, r *http.Request) {
		c.Lock()
		defer c.Unlock()
		switch {
		case isMember(r):
			c.left--
			_, _ = io.WriteString(w, r.URL.Path)
		case r.PathValue("n") < "5":
			http.Redirect(w, r, "/login", http.StatusFound)
		default:
			w.WriteHeader(http.StatusForbidden)
			_, _ = io.WriteString(w, form)
		}
	})
	c.serve("/list", []byte("<html><a href=/doc/1></a><a href=/doc/2></a><a href=/doc/3></a><a href=/doc/4></a><a href=/doc/5></a><a href=/doc/6></a><a href=/doc/7></a>"))
	return c
}

func TestFilesOutlastALogin(t *testing.T) {
	c, dir := newClub(t), t.TempDir()
	file, err := rules.Load(writeRules(t, t.TempDir(), c.url+"/list", `
  list: {fields: {files: {css: a, type: file, all: true}}}
login: {url: `+c.url+`/login, form: {p: x}, expired: "input[type=password]"}
`))
	if err != nil {
		t.Fatal(err)
	}
	settings := config{"FILES_STORE": dir, "JOBDIR": filepath.Join(t.TempDir(), "job")}
	c.mostLogins = 1
	items, result, err := try[goods](t, file.Spider(), settings)
	if !errors.Is(err, crawl.ErrSpider) || items != nil || result.Pending != 1 {
		t.Fatalf("when the second login fails: %v, %+v, %+v", err, items, result)
	}
	c.Lock()
	c.mostLogins = 1000
	c.Unlock()
	for i, f := range run(t, file.Spider(), settings)[0].Files {
		if content := string(stored(t, dir, f)); content != fmt.Sprint("/doc/", i+1) {
			t.Errorf("%s holds %q", f.URL, content)
		}
	}
}

func TestALoginFormIsNotTakenForAFile(t *testing.T) {
	c := newClub(t)
	wantFailed(t, run(t, c.emitting(filesAt("/doc/1")), config{"FILES_STORE": t.TempDir()})[0].Files[0], "login form")
}

func TestDeltaFetchComesBackForAFileThatFailed(t *testing.T) {
	s := newSite(t)
	s.serve("/list", []byte("<a href=/page/busy></a><a href=/page/gone></a>"))
	s.HandleFunc("/page/{file}", func(w http.ResponseWriter, r *http.Request) { fmt.Fprintf(w, "<a href=/%s></a>", r.PathValue("file")) })
	s.HandleFunc("/gone", http.NotFound)
	s.HandleFunc("/busy", func(w http.ResponseWriter, _ *http.Request) {
		if s.count("/busy") == 1 {
			w.WriteHeader(http.StatusInternalServerError)
		}
		_, _ = io.WriteString(w, "content")
	})
	file, err := rules.Load(writeRules(t, t.TempDir(), s.url+"/list", " {list: {follow: {css: a, to: page}}, page: {fields: {files: {css: a, type: file, all: true}}}}"))
	if err != nil {
		t.Fatal(err)
	}
	settings := config{"FILES_STORE": t.TempDir(), "JOBDIR": filepath.Join(t.TempDir(), "job"), "DELTAFETCH_ENABLED": true, "RETRY_TIMES": 0}
	for night, want := range []int{2, 1, 0} {
		if items, _, err := try[goods](t, file.Spider(), settings, crawl.Again()); err != nil || len(items) != want {
			t.Errorf("run %d: %+v, %v", night+1, items, err)
		}
	}
}

func TestAFailedDownloadDoesNotFillItsField(t *testing.T) {
	s := newSite(t)
	s.serve("/list", []byte(`<li><img src=/a.png><a href=/gone></a><a href=/a.png></a><li><img src="data:image/gif;base64,R0lG"><a href=/gone></a>`))
	s.serve("/a.png", pngOf(30, 20))
	s.HandleFunc("/gone", http.NotFound)
	file, err := rules.Load(writeRules(t, t.TempDir(), s.url+"/list", `
  list: {each: li, fields: {photo: {css: img, type: image}, docs: {css: a, type: file, all: true}}}`))
	if err != nil {
		t.Fatal(err)
	}
	items, result, err := try[struct{ Photo skitter.Image }](t, file.Spider(), config{"FILES_STORE": t.TempDir(), "IMAGES_STORE": t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	wantFailed(t, items[1].Photo.File, "img::attr(data-src)")
	if f := result.Checks.Types[0].Fields; f[0].Rate != 0.5 || f[1].Rate != 0.5 {
		t.Errorf("%+v", f)
	}
}

func TestEachRowsLoginHasItsOwnFiles(t *testing.T) {
	s, dir := newSite(t), t.TempDir()
	s.serve("/account", []byte(`<a href=/latest.pdf></a>`))
	s.HandleFunc("/login", func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			fmt.Fprint(w, `<html><form method=post><input name=user><input type=password name=pin></form>`)
			return
		}
		http.SetCookie(w, &http.Cookie{Name: "user", Value: r.FormValue("user")})
	})
	var expired sync.Map
	s.HandleFunc("/latest.pdf", func(w http.ResponseWriter, r *http.Request) {
		user, _ := r.Cookie("user")
		if _, renewed := expired.LoadOrStore(user.Value, true); !renewed {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		fmt.Fprint(w, user.Value)
	})
	file, err := rules.Parse("accounts.yaml", []byte(`
name: accounts
args: {source: "", link: ""}
login: {url: `+s.url+`/login, form: {user: "${source}", pin: 1}, expired: 401}
start_urls: [`+s.url+`/account]
pages:
  account: {fields: {invoice: {css: "${link}", type: file}}}`))
	if err != nil {
		t.Fatal(err)
	}
	items, _, err := try[struct {
		Source  string
		Invoice *skitter.File
	}](t, file.Table("rows", []rules.Row{
		{Cells: map[string]string{"source": "none"}},
		{Cells: map[string]string{"source": "north", "link": "a"}},
		{Cells: map[string]string{"source": "south", "link": "a"}},
	}), config{"FILES_STORE": dir})
	if err != nil || len(items) != 3 {
		t.Fatalf("%+v, %v", items, err)
	}
	for _, item := range items {
		if item.Source != "none" && string(stored(t, dir, *item.Invoice)) != item.Source {
			t.Errorf("%s has another row's file", item.Source)
		}
	}
}

func TestScriptsAskForFilesByPostbackAndWithHeaders(t *testing.T) {
	s, dir := newSite(t), t.TempDir()
	s.serve("/list", []byte(`<form method=post action=get.aspx><input type=hidden name=__VIEWSTATE value=v>
		<a href="javascript:__doPostBack('one','')">1</a><a href="javascript:__doPostBack('two','')">2</a><a href="javascript:__doPostBack('error','')">3</a></form>`))
	s.HandleFunc("/get.aspx", func(w http.ResponseWriter, r *http.Request) {
		if r.PostFormValue("__EVENTTARGET") == "error" {
			fmt.Fprint(w, "<html>")
		}
		fmt.Fprint(w, r.PostFormValue("__VIEWSTATE"), r.PostFormValue("__EVENTTARGET"), " ", r.Header.Get("Accept"))
	})
	file, err := rules.Load(writeRules(t, t.TempDir(), s.url+"/list", `
  list: {call: f}
script: |
  def f(page):
      plain = page.file("get.aspx", headers={"accept": "application/pdf"})
      page.emit({"docs": [page.file(a) for a in page.css("a")], "plain": plain, "absent": page.file(page.css("b"))})
`))
	if err != nil {
		t.Fatal(err)
	}
	type item struct {
		Docs   []skitter.File
		Plain  skitter.File
		Absent *skitter.File
	}
	items, _, err := try[item](t, file.Spider(), config{"FILES_STORE": dir})
	if err != nil || len(items) != 1 || len(items[0].Docs) != 3 || items[0].Absent != nil {
		t.Fatalf("%+v, %v", items, err)
	}
	got := items[0]
	for want, file := range map[string]skitter.File{"vone */*": got.Docs[0], "vtwo */*": got.Docs[1], " application/pdf": got.Plain} {
		if content, err := os.ReadFile(filepath.Join(dir, file.Path)); string(content) != want {
			t.Errorf("%+v has %q, %v; want %q", file, content, err, want)
		}
	}
	wantFailed(t, got.Docs[2], "web page")
}

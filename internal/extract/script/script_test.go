package script

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/skitter/skitter/internal/extract/field"
	"github.com/skitter/skitter/selector"
)

const samplePage = `<title>Tom &amp; Jerry</title><ul><li class=a><a href="/p/1?x=1&amp;y=2">One <b>£5</b></a><li><a href=/p/2>Two</a><li id=c>Three</ul>
<script>var shop = {name: 'Ely', stock: [1, 2.50]};</script>`

type sampleDocument struct{ field.Document }

func (sampleDocument) Text() string { return samplePage }

func (sampleDocument) Parsed(language field.Language) selector.Selection {
	if language == field.JSONPath {
		return selector.ParseJSON(`{"items": [{"id": 1, "price": 2.50}], "big": 12345678901234567890123, "next": null}`)
	}
	return selector.ParseHTML(samplePage)
}

func (sampleDocument) Resolve(href string) (string, error) { return "https://shop.test" + href, nil }

// evaluate returns an expression's result as JSON, or its error.
func evaluate(scriptText, text string) string {
	var s *Script
	var mistakes []Mistake
	if scriptText != "" {
		s, mistakes = Compile(FileSource("s", scriptText))
	}
	var e *Expr
	if mistakes == nil {
		e, mistakes = s.CompileExpr(FileSource("e", text))
	}
	var in *Instance
	if mistakes == nil {
		in, mistakes = s.Start(map[string]string{"region": "north"})
	}
	if mistakes != nil {
		return "load: " + mistakes[0].Error()
	}
	env := &field.Env{Document: sampleDocument{}, URL: "https://shop.test/list?page=2", Header: http.Header{"X-Total": {"7"}}}
	r := NewRun(Page{Env: env, Status: 200})
	r.thread.Steps, r.maxMemory = maxSteps-5_000_000, 16<<20 // so that limits are soon reached
	data, err := in.Bind(e).Eval(r, field.Data(json.Number("19.90")))
	if err != nil {
		return "run: " + err.Error()
	}
	return string(field.JSON(data))
}

// checkLines takes lines of "expression => JSON".
func checkLines(t *testing.T, lines string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		text, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		if got := evaluate("", text); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestDecimalsStayExact(t *testing.T) {
	checkLines(t, `
		0.1 + 0.2 => 0.3
		value - 0.90 => 19.00
		value * 3 => 59.70
		value * 1.2 => 23.88
		1999 / 100 => 19.99
		10 / 4 => 2.5
		value / 2 => 9.95
		2 / 3 => 0.6666666666666666666666666667
		[-7.5 // 2, -7.5 % 2, divmod(7, 2)] => [-4,0.5,[3,1]]
		[value > 19, value == 19.9, 1.0 == 1, 2 in [2.0], [1.0] == [1], -value < 0] => [true,true,true,true,true,true]
		[round(2.675, 2), round(2.5), round(3.5), round(1234, -2), round(5, 2), round(-1.26, 1)] => [2.68,2,4,1200,5,-1.3]
		[float(" 1.10 "), float("-.5"), float("1e3"), int(-2.9), int(" 012 "), int("ff", 16), abs(-1.50)] => [1.10,-0.5,1000,-2,12,255,1.50]
		[sum([0.1, 0.2, 1]), max(1, 2.5), min([3, 2.5, float("inf")]), sorted([2.5, 1, 3])] => [1.3,2.5,2.5,[1,2.5,3]]
		[math.ceil(101 / 20), math.floor(-0.5), math.sqrt(2.25), pow(10, 3), pow(2, -2), pow(1.5, 2)] => [6,-1,1.5,1000,0.25,2.25]
		[page.json()["big"] + 1, 1_000, sum(x > 1 for x in [1, 2, 3])] => [12345678901234567890124,1000,2]
	`)
}

func TestStringsAreAsInPython(t *testing.T) {
	checkLines(t, `
		["£51.77"[1:], len("né"), "né"[-1], "añb"[::-1], "añb".find("b"), "añbñ".rindex("ñ"), "abc"[5:], "abc"[2:1]] => ["51.77",2,"é","bña",2,3,"",""]
		["".join(c for c in "a1ñ2" if c.isdigit()), list("añ"), "a\xa0b".replace("\xa0", " "), "\d" == r"\d"] => ["12",["a","ñ"],"a b",true]
		["%02d/%s/%.2f/%5s/%-3d|100%%" % (3, None, 2.5, "é", 7), "%(a)s" % {"a": 1}, "%d" % 2.9] => ["03/None/2.50/    é/7  |100%","1","2"]
		"{:02d} {n:,.2f} {:>4} {{}} {:.0%} {!r}".format(3, "é", 0.25, "a", n=1234567.891) => "03 1,234,567.89    é {} 25% 'a'"
		"{.year} {d.day:02d} {m[a][1]} {0.month}".format(date(2024, 3, 5), d=date(2024, 3, 5), m={"a": [1, 2]}) => "2024 05 2 3"
		[list(dict.fromkeys([2, 1, 2])), dict.fromkeys("a", 0)] => [[2,1],{"a":0}]
		["7".zfill(3), "-7".zfill(3), "a".ljust(3, "."), "a b c".split(" ", maxsplit=1), " a\xa0b ".split(), "a\r\nb".splitlines()] => ["007","-07","a..",["a","b c"],["a","b"],["a","b"]]
		[str([1, "a", (2,), {"k": 1.50}]), "a" "b".upper(), u"x" + b"y".decode()] => ["[1, 'a', (2,), {'k': 1.50}]","AB","xy"]
		[map(str.strip, [" a "]), filter(None, ["", "b"]), sorted(["b", "A"], key=str.lower, reverse=True)] => [["a"],["b"],["b","A"]]
		[None is None, 1 is not None, 2 in {1, 2}, sorted({x % 2 for x in range(4)}), {}] => [true,true,true,[0,1],{}]
		[next((x for x in [1, 2] if x > 5), None), isinstance(1.5, (int, float)), isinstance("", dict), enumerate("a", start=1)] => [null,true,false,[[1,"a"]]]
		[attempt(int, "n/a", default=-1), attempt(lambda: [][0]), {"items": 1}.items, {"from": 2}.from, {}.other, args.region] => [-1,null,1,2,null,"north"]
	`)
}

func TestModules(t *testing.T) {
	checkLines(t, `
		[re.sub(r"\s+", " ", "a\xa0\n b"), re.findall(r"\w+", "né à"), re.findall(r"(\d)(x)?", "1x2"), re.split(r"\s*(,)\s*", "a , b")] => ["a b",["né","à"],[["1","x"],["2",""]],["a",",","b"]]
		[re.match("b", "ab"), re.fullmatch("a|ab", "ab").group(), re.search(r"(\d+)$", "p12\n")[1], re.search("B", "ñb", re.I).span()] => [null,"ab","12",[1,2]]
		[re.sub(r"(?P<d>\d+)\.(\d+)", r"\2-\g<d>$1", "1.2"), re.sub(r"\d", lambda m: m[0] * 2, "1 2", count=1)] => ["2-1$1","11 2"]
		[re.compile(r"(?P<a>x) (y)? # c", re.X).search("x").groupdict(), re.findall(r"[^\W\d]+", "é1b"), re.findall(r"<([\s\S]*?)>", "<a\nb>")] => [{"a":"x"},["é","b"],["a\nb"]]
		[json.loads('{"a": [1.10, null]}'), json.dumps({"b": "é", "a": [1]}, sort_keys=True), json.encode([1, 2]), json.loads("<", default=0)] => [{"a":[1.10,null]},"{\"a\": [1], \"b\": \"é\"}","[1,2]",0]
		[datetime.strptime("5 March 2024", "%d %B %Y").date(), time.strptime("7:30 PM", "%I:%M %p").strftime("%H:%M")] => ["2024-03-05","19:30"]
		[date(2024, 2, 28) + timedelta(days=2), (date(2024, 3, 1) - date(2023, 3, 1)).days, date(2024, 1, 1).weekday(), date(2024, 1, 2) > date(2024, 1, 1)] => ["2024-03-01",366,0,true]
		[time.fromtimestamp(1700000000.5), datetime.fromisoformat("2024-01-02T03:04:05+01:00").astimezone("UTC").hour, "{:%Y/%m}".format(time.parse("2 May 2024"))] => ["2023-11-14T22:13:20.500000+00:00",2,"2024/05"]
		[urljoin(page.url, "../a b"), urlparse(page.url).path, parse_qs(urlparse(page.url).query)["page"][0], url.quote("a/é b"), unquote("%C3%A9%")] => ["https://shop.test/a%20b","/list","2","a/%C3%A9%20b","é%"]
		[urlencode({"q": "a b", "t": [1, 2], "n": None}), urlparse(page.url)._replace(query="").geturl(), add_or_replace_parameter("/l?page=1&a=%20", "page", 2)] => ["q=a+b&t=1&t=2","https://shop.test/list","/l?page=2&a=%20"]
		[html.unescape("a &amp; b"), base64.b64decode("w6k").decode(), base64.b64encode("é")] => ["a & b","é","w6k="]
	`)
}

func TestLookaroundsAndBackreferences(t *testing.T) {
	checkLines(t, `
		[re.split(r"(?<=[a-z]), (?=\d)", "é hall, 12 Road, Ely"), re.sub(r"(?<![\d:])(\d+)\s*-\s*(\d+)(?![\d:])", r"\1:00-\2:00", "é 9 - 17, 8:30-9")] => [["é hall","12 Road, Ely"],"é 9:00-17:00, 8:30-9"]
		[re.findall(r"(\w)\1", "ééa bb"), re.search(r"(?P<q>['|])(x)?(.*?)(?P=q)", "ñ|a'b|").groups(), re.search(r"(?<=é)(?P<n>\d)(\d)$", "é12\n").groupdict()] => [["é","b"],["|",null,"a'b"],{"n":"1"}]
		[re.match("(?=b)b", "ab"), re.fullmatch("(?!b)(a|ab)", "AB", re.I).span(), re.sub(r"(?<=[^\W\d])(?=\d)", " ", "é1b22")] => [null,[0,2],"é 1b 22"]
	`)
}

func TestTimesOfDayAndHashes(t *testing.T) {
	checkLines(t, `
		[datetime.combine(date(2024, 3, 5), time(13, 30)), datetime.time(hour=9), datetime.strptime("7:30 PM", "%I:%M %p").time()] => ["2024-03-05T13:30:00","09:00:00","19:30:00"]
		[time.parse("2 May 2024").replace(hour=9), date(2024, 5, 2).replace(day=1), time(9) < time(9, 1)] => ["2024-05-02T09:00:00","2024-05-01",true]
		[hashlib.md5("a".encode()).hexdigest(), hashlib.sha1("a").hexdigest()[:8], hashlib.sha256("a").hexdigest()[:8]] => ["0cc175b9c0f1b6a831c399e269772661","86f7e437","ca978112"]
	`)
}

func TestPageSpeaksParsel(t *testing.T) {
	checkLines(t, `
		[page.css("title::text").get(), page.css("h9").get(), page.css("h9").get(default=""), page.css("li a::text").getall()] => ["Tom & Jerry",null,"",["One ","Two"]]
		[li.xpath("./a/@href").get() for li in page.css("li")] => ["/p/1?x=1&y=2","/p/2",null]
		[page.css("li").attrib, page.css("li")[-1].attrib["id"], len(page.css("li")[1:].css("a")), bool(page.css("h9"))] => [{"class":"a"},"c",1,false]
		[page.css("a").re(r'href="/p/(\d)'), page.css("a").re_first(r'\?(.*?)"'), page.css("b::text").re_first("x", default=0)] => [["1","2"],"x=1&y=2",0]
		[page.xpath("//li[@id=$id]/text()", id="c").extract_first(), page.css("li").text(), Selector(text="<i>x</i>").css("i::text").extract()] => ["Three","One £5",["x"]]
		[page.json()["items"][0].price, page.jsonpath("$.items[*].id").getall(), page.js("shop").get().stock] => [2.50,[1],[1,2.50]]
		[page.status, page.headers["x-total"], page.headers.get("none", 0), "X-TOTAL" in page.headers, page.urljoin("/a")] => [200,"7",0,true,"https://shop.test/a"]
	`)
}

func TestStatements(t *testing.T) {
	const code = `
SIZES = {}
for i, name in enumerate(["S", "M"]):
    SIZES[name] = i

def depth(tree):
    return 1 + max([depth(t) for t in tree], default=0)

def f():
    a, counts, s = [3], {}, ""
    b = a
    a += [1, 2]
    b.sort()
    for word in "a b a".split():
        counts[word] = counts.get(word, 0)
        counts[word] += 1
    while len(s) < 1000000:
        s += "0123456789"
    t = s + "x"
    u = s + "y"
    return [a, counts, SIZES.M, t[-1] + u[-1], depth([[], [[]]])]
`
	if got, want := evaluate(code, "f()"), `[[1,2,3],{"a":2,"b":1},1,"xy",3]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestMistakesSayWhereAndWhatToWrite(t *testing.T) {
	for _, c := range []struct{ script, expr, want string }{
		{"import re", "1", "load: s:1:1: Starlark has no import"},
		{"def f(page):\n    yield 1", "1", "load: s:2:5: Starlark has no yield; write page.emit"},
		{"def f():\n  try:\n    pass", "1", "load: s:2:3: Starlark has no try"},
		{"class A:\n  pass", "1", "load: s:1:1: Starlark has no class"},
		{"", `"é" + f"{value}"`, "load: e:1:7: Starlark has no f-strings"},
		{"def f(x):\n  match x:\n    case 1: pass", "1", "Starlark has no match"},
		{"a, *b = [1, 2]", "1", "Starlark has * only in a call"},
		{"for a in []: pass\nelse: pass", "1", "a loop cannot have one"},
		{"def f(x: int): pass", "1", "type annotation"},
		{"", "2 ** 3", "load: e:1:3: Starlark has no **; write pow"},
		{"", "1 < value < 3", "comparisons cannot be chained"},
		{"", `any(x is not None for x in {"\xa0"}) and valeu`, `load: e:1:42: valeu is not defined; did you mean "value"?`},
		{"", "response.url", "load: e:1:1: response is not defined; write page"},
		{"", "value +", "load: e:1:8: the code ends too early"},
		{"", "len(value", "load: e:1:4: this ( is never closed"},
		{"", "value.stirp()", `load: e:1:7: no value has a method stirp; did you mean "strip"?`},
		{"", "re.serch('a', value)", `load: e:1:4: re has no .serch; did you mean "search"?`},
		{"", "re.search('(?<=a)(b', value)", "load: e:1:11: the pattern \"(?<=a)(b\": missing closing )"},
		{"", "page.auto('artcle')", "load: e:1:11: auto finds"},
		{"", "page.css('b').get(type='money')", "type must be one of int, "},
		{"", "hashlib.md5('" + SecretPrefix + "')", "cannot read a secret"},
		{"", "page.css('a[')", "load: e:1:10: "},
		{"", "page.meta", "load: e:1:6: a page has no .meta; what a request carries is in page.data"},
		{"", "page.emit({})", "load: e:1:6: an expression only reads"},
		{"", "open('/etc/passwd')", "a script reaches no file"},
		{"load('x', 'y')", "1", "load: s:1:1: Starlark has no import"},
		{"X = 1 / 0", "1", "load: s:1:7: division by zero"},
		{"def f(x):\n    return x.strip()", "f(None)", "run: s:2:14: None has no .strip"},
		{"SEEN = []\ndef f():\n    SEEN.append(1)", "f()", "keep it in page.state"},
		{"", "page.css('a')", "run: e:1:1: a SelectorList is not data; call .get()"},
		{"", "'a' + 1", "run: e:1:5: cannot work out string + int; convert one side"},
		{"", "datetime.strptime('30.02.2024', '%d.%m.%Y')", "run: e:1:10: strptime: "},
	} {
		if got := evaluate(c.script, c.expr); !strings.Contains(got, c.want) {
			t.Errorf("%q, %q:\n got %s\nwant %s", c.script, c.expr, got, c.want)
		}
	}
}

func TestLimits(t *testing.T) {
	const memory = "MiB of values"
	for body, want := range map[string]string{
		"while True: pass":                                            "million steps",
		"return f()":                                                  "nested up to 1000 deep",
		"return attempt(f)":                                           "nested up to 1000 deep",
		"return 'x' * 1000000000":                                     memory,
		"return [0] * 1000000000":                                     memory,
		"return list(range(2000000000))":                              memory,
		"return max(*range(2000000000))":                              memory,
		"[].extend(range(2000000000))":                                memory,
		"s = 'x' * 100000; return s.replace('x', s)":                  memory,
		"s = 'x' * 100000; return s.join([s] * 100000)":               memory,
		"s = 'x' * 100000; return re.sub('x', s, s)":                  memory,
		"s = 'x' * 100000; return [s] * 100000":                       memory,
		"return '%2000000000d' % 1":                                   memory,
		"s = 'x'\n while True: s += s":                                memory,
		"a = []\n while True: a.append({})":                           memory,
		"t = (1,)\n while True: t = (t, t)":                           memory,
		"a = ['x' * 10000]\n for _ in range(99): a = [a, a]\n str(a)": memory,
		"n = 3\n while True: n *= n":                                  "up to 4300 digits",
		"return float('1e999999999')":                                 "up to 4300 digits",
		"a = []; a.append(a); return a":                               "cannot contain itself",
	} {
		if got := evaluate("def f():\n "+body, "f()"); !strings.Contains(got, want) {
			t.Errorf("%q:\n got %.200s\nwant %s", body, got, want)
		}
	}
}

// FuzzExpr looks for code that panics, or whose mistake has no place.
func FuzzExpr(f *testing.F) {
	for _, seed := range []string{
		`"{:>5.2f}".format(value) + "%03d" % 7`, `{c for c in "añb"[::-1] if c is not "\xa0" "b"}`, `re.sub(r"[^\W]\s(é)", r"\g<1>", "a é")`,
		`date(2024, 1, 31) - timedelta(1.5)`, `urlparse("a://b:1/c?d#e")[1:]`, `page.css("li")[::2].re("(a)")`, `json.dumps({1: (2,)}, indent=1)`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := evaluate("", text); strings.HasPrefix(got, "load: :") || strings.Contains(got, "internal error") {
			t.Errorf("%q: %s", text, got)
		}
	})
}

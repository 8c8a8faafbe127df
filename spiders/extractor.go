package spiders

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/extract/outputlimit"
	"github.com/skitter/skitter/internal/web/weburl"
	"github.com/skitter/skitter/selector"
)

// A LinkExtractor picks links out of a page. The zero value takes the href of
// each <a> and <area> that leads to a web page, and not to a picture, an archive
// or the like.
type LinkExtractor struct {
	// Allow must be found in the absolute URL, and Deny must not. Either may be nil.
	Allow, Deny *regexp.Regexp
	// AllowDomains and DenyDomains include their subdomains, on any port.
	AllowDomains, DenyDomains []string
	// DenyExtensions, if not nil, replaces [IgnoredExtensions].
	DenyExtensions []string

	// RestrictCSS and RestrictXPath select the parts of the page to search.
	RestrictCSS, RestrictXPath string
	// RestrictText must be found in the link's text.
	RestrictText *regexp.Regexp
	// Tags and Attrs name the elements and attributes that hold links. The defaults are a
	// and area, and href; "*" matches any. DenyTags and DenyAttrs exclude some of them.
	Tags, Attrs, DenyTags, DenyAttrs []string

	// ProcessValue turns an attribute, as written, into the link, or "" for none.
	ProcessValue func(value string) string
	// Canonicalize sorts each URL's query and normalises its escapes. It is rarely needed:
	// the seen set compares canonical URLs anyway, and some servers reject the changed
	// URL.
	Canonicalize bool
	// KeepRepeats keeps links to a URL that is already in the list.
	KeepRepeats bool
}

// A Link is one that a [LinkExtractor] found.
type Link struct {
	URL      string // absolute, without its fragment
	Text     string
	Fragment string
	NoFollow bool // it has rel=nofollow, which is for the spider to obey or not
}

// IgnoredExtensions returns the file extensions that are skipped by default.
func IgnoredExtensions() []string { return slices.Clone(ignoredExtensions) }

var ignoredExtensions = strings.Fields(`
	7z 7zip bz2 rar tar tar.gz tgz xz zip
	ai avif bmp cdr drw dxf eps gif heic ico jpeg jpg mng pct png ps psp pst svg tif tiff webp
	aac aiff au flac m4a mid mp3 ogg ra wav wma
	3gp asf asx avi flv m4v mkv mov mp4 mpg qt rm swf webm wmv
	doc docb docm docx dotm dotx odg odp ods odt pdf potm potx pps ppt pptm pptx xls xlsm xlsx xltm xltx
	apk bat bin cpl css dmg exe hta iso jar js msi msp py rb rss sh`)

// Extract returns the page's http and https links, in order. For a local file it also
// returns links to other files. It fails if e has an invalid query or domain, or if the
// links take over 512 MiB.
func (e LinkExtractor) Extract(page *skitter.Response) ([]Link, error) {
	meter := outputlimit.New(outputlimit.Default)
	links, err := e.extract(page, meter)
	if meter.Err() != nil { // no setting raises this one
		err = fmt.Errorf("the page's links take over %d MiB; choose fewer", outputlimit.Default>>20)
	}
	return links, err
}

// extract fails the meter if the links would not fit it.
func (e LinkExtractor) extract(page *skitter.Response, meter *outputlimit.Meter) ([]Link, error) {
	var err error
	if e.AllowDomains, err = normalized(e.AllowDomains); err != nil {
		return nil, err
	}
	if e.DenyDomains, err = normalized(e.DenyDomains); err != nil {
		return nil, err
	}
	elements, err := e.elements(page)
	if err != nil {
		return nil, err
	}
	var links []Link
	seen, size := map[string]bool{}, 0
	for _, element := range elements {
		for name, value := range element.Attrs() {
			if !chosen(name, e.Attrs, defaultAttrs, e.DenyAttrs) {
				continue
			}
			url, fragment := e.resolve(page, value)
			if url == "" || seen[url] || !e.wants(url) {
				continue
			}
			link := Link{URL: url, Text: element.Text(), Fragment: fragment, NoFollow: isNoFollow(element)}
			if !allowed(link.Text, e.RestrictText, nil) {
				continue
			}
			size += outputlimit.Entry + len(link.URL) + len(link.Text)
			if err := meter.Admit(size); err != nil {
				return nil, err
			}
			links, seen[url] = append(links, link), !e.KeepRepeats
		}
	}
	return links, nil
}

var defaultTags, defaultAttrs = []string{"a", "area"}, []string{"href"}

func (e LinkExtractor) elements(page *skitter.Response) ([]selector.Selection, error) {
	var regions []selector.Selection
	if e.RestrictCSS != "" {
		regions = append(regions, page.CSS(e.RestrictCSS))
	}
	if e.RestrictXPath != "" {
		regions = append(regions, page.XPath(e.RestrictXPath))
	}
	if regions == nil {
		regions = append(regions, page.Root())
	}
	query := "*"
	if e.Tags == nil {
		query = "a, area"
	}
	var elements []selector.Selection
	for _, region := range regions {
		if kind := region.Kind(); kind > selector.KindElement {
			return nil, fmt.Errorf("a link extractor searches elements, not each %s; drop the query's last step", kind)
		}
		matches := region.CSS(query)
		if matches.Err() != nil {
			return nil, matches.Err()
		}
		for element := range matches.All() {
			if chosen(element.Name(), e.Tags, defaultTags, e.DenyTags) {
				elements = append(elements, element)
			}
		}
	}
	return elements, nil
}

func chosen(name string, given, fallback, denied []string) bool {
	if given == nil {
		given = fallback
	}
	matches := func(entry string) bool { return entry == "*" || strings.EqualFold(entry, name) }
	return slices.ContainsFunc(given, matches) && !slices.ContainsFunc(denied, matches)
}

// resolve returns "" for what is no link to follow.
func (e LinkExtractor) resolve(page *skitter.Response, value string) (url, fragment string) {
	if e.ProcessValue != nil {
		value = e.ProcessValue(value)
		if value == "" {
			return "", ""
		}
	}
	url, err := page.Resolve(value)
	scheme := weburl.Scheme(url)
	if err != nil || scheme != "http" && scheme != "https" && (scheme != "file" || weburl.Scheme(page.URL) != "file") {
		return "", ""
	}
	if e.Canonicalize {
		return string(weburl.AppendCanonical(nil, url)), weburl.Fragment(url)
	}
	return weburl.WithoutFragment(url), weburl.Fragment(url)
}

func (e LinkExtractor) wants(url string) bool {
	within := func(domain string) bool { return weburl.InDomain(weburl.Host(url), domain) }
	if len(e.AllowDomains) > 0 && !slices.ContainsFunc(e.AllowDomains, within) || slices.ContainsFunc(e.DenyDomains, within) {
		return false
	}
	return allowed(url, e.Allow, e.Deny) && !e.deniesExtension(url)
}

func (e LinkExtractor) deniesExtension(url string) bool {
	path, _, _ := strings.Cut(weburl.Target(url), "?")
	name := path[strings.LastIndexByte(path, '/')+1:]
	denied := e.DenyExtensions
	if denied == nil {
		denied = ignoredExtensions
	}
	return strings.Contains(name, ".") && slices.ContainsFunc(denied, func(extension string) bool {
		dot := len(name) - len(strings.TrimPrefix(extension, ".")) - 1
		return dot >= 0 && name[dot] == '.' && strings.EqualFold(name[dot+1:], strings.TrimPrefix(extension, "."))
	})
}

func isNoFollow(element selector.Selection) bool {
	rel, _ := element.Attr("rel")
	return rel != "" && slices.Contains(strings.Fields(strings.ToLower(strings.ReplaceAll(rel, ",", " "))), "nofollow")
}

func normalized(domains []string) (_ []string, err error) {
	domains = slices.Clone(domains)
	for i, domain := range domains {
		if domains[i], err = weburl.NormalizeDomain(domain); err != nil {
			return nil, err
		}
	}
	return domains, nil
}

package script

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/skitter/skitter/internal/base/suggest"
	"github.com/skitter/skitter/internal/base/yamltree"
	"github.com/skitter/skitter/selector"
)

// A Use is a name that code spells out, and that only the rule file can check.
type Use struct {
	Name  string
	Place yamltree.Place
}

// explainNames rewords the resolver's errors.
func (u *unit) explainNames(err error, globals map[string]bool) (mistakes []Mistake) {
	failures, ok := errors.AsType[resolve.ErrorList](err)
	if !ok {
		return u.source.explain(err)
	}
	for _, failure := range failures[:min(len(failures), maxMistakes)] {
		message := failure.Msg
		if rest, ok := strings.CutPrefix(message, "undefined: "); ok {
			name := leadingWord(rest)
			known := slices.Concat(library.names.Keys(), slices.Sorted(maps.Keys(globals)))
			known = slices.DeleteFunc(known, func(name string) bool { return name[0] == '$' })
			nearby := ""
			if _, meant, ok := strings.Cut(rest, "did you mean "); ok {
				nearby = suggest.Hint(name, []string{leadingWord(meant)})
			}
			message = name + " is not defined" + cmp.Or(insteadOfName(name), nearby, suggest.Hint(name, known))
		}
		mistakes = append(mistakes, u.source.mistake(failure.Pos, "%s", message))
	}
	return mistakes
}

// insteadOfName ends the message about a name that Python, Scrapy or YAML has.
func insteadOfName(name string) string {
	switch name {
	case "response":
		return "; write page"
	case "self":
		return "; use args for arguments, and page.state for what pages share"
	case "scrapy", "Request", "FormRequest", "JsonRequest":
		return "; write page.follow(url, to=KIND), with form= or json= for a POST, or page.submit(...) for a form of the page"
	case "open", "os", "requests", "subprocess", "eval", "exec":
		return "; a script reaches no file, network or process"
	case "dateutil", "dateparser":
		return "; write time.parse(text)"
	case "BeautifulSoup":
		return "; write Selector(text=...)"
	case "urllib":
		return "; write urljoin(...), urlparse(...) and so on"
	case "logging", "logger":
		return "; print(...) writes to the log"
	case "true", "false":
		return "; write True or False"
	case "null", "nil":
		return "; write None"
	case "data":
		return "; write page.data"
	}
	return ""
}

// check finds the mistakes in the use of the library.
func (u *unit) check(globals map[string]bool) (mistakes []Mistake) {
	refuse := func(at syntax.Node, message string) {
		if len(mistakes) < maxMistakes {
			mistakes = append(mistakes, u.source.mistake(syntax.Start(at), "%s", message))
		}
	}
	for _, use := range u.uses.members {
		name := use.name.Name
		var m *module
		if isOutside(use.of) && !globals[use.of.Name] {
			m, _ = library.names[use.of.Name].(*module)
		}
		switch {
		case m != nil && !m.members.Has(name):
			refuse(use.name, m.lacks(name))
		case m == nil && use.isCall && !slices.Contains(library.methodNames, name):
			refuse(use.name, "no value has a method "+name+cmp.Or(insteadOfMember(name), suggest.Hint(name, library.methodNames)))
		case use.isCall && len(use.args) > 0:
			if text, ok := literalText(use.args[0]); ok {
				if err := checkArgument(m, name, text); err != nil {
					refuse(use.args[0], err.Error())
				}
			}
		}
	}
	return mistakes
}

func literalText(e syntax.Expr) (string, bool) {
	literal, ok := e.(*syntax.Literal)
	if !ok {
		return "", false
	}
	text, ok := literal.Value.(string)
	return text, ok
}

// checkArgument compiles the first argument of a call, if that is a query or a pattern.
func checkArgument(m *module, name, text string) (err error) {
	switch {
	case m != nil && m.name == "re" && name != "escape", m == nil && (name == "re" || name == "re_first"):
		_, err = compilePattern(text, 0)
		if err != nil { // it may be meant for re.VERBOSE
			if _, verboseErr := compilePattern(text, verbose); verboseErr == nil {
				return nil
			}
		}
	case m != nil:
	case name == "css":
		_, err = selector.CompileCSS(text)
	case name == "xpath":
		_, err = selector.CompileXPath(text)
	case name == "jsonpath":
		_, err = selector.CompileJSON(text)
	case name == "schema", name == "auto":
		_, err = sourceChain(name, text)
	}
	return err
}

// checkPage finds the uses of a member that the page in this parameter does not have.
func (u *unit) checkPage(parameter *syntax.Ident, acts bool) (mistakes []Mistake) {
	for _, use := range u.uses.members {
		switch name := use.name.Name; {
		case !refersTo(use.of, parameter):
		case !slices.Contains(pageAttributes, name) && library.page[name] == nil:
			mistakes = append(mistakes, u.source.mistake(use.name.NamePos, "%v", noMember(pageValue{}, name)))
		case !acts && slices.Contains(pageActions, name):
			mistakes = append(mistakes, u.source.mistake(use.name.NamePos, "%v", errOnlyReads))
		case use.isCall && requestKeys(name) != nil:
			mistakes = append(mistakes, u.checkRequestKeys(name, use.args)...)
		}
	}
	return mistakes
}

func (u *unit) checkRequestKeys(method string, args []syntax.Expr) (mistakes []Mistake) {
	for _, arg := range args {
		if key, _ := namedArgument(arg); key != nil {
			if err := checkRequestKey(method, key.Name); err != nil {
				mistakes = append(mistakes, u.source.mistake(key.NamePos, "%v", err))
			}
		}
	}
	return mistakes
}

func namedArgument(arg syntax.Expr) (key *syntax.Ident, value syntax.Expr) {
	if pair, ok := arg.(*syntax.BinaryExpr); ok && pair.Op == syntax.EQ {
		key, _ = pair.X.(*syntax.Ident)
		return key, pair.Y
	}
	return nil, nil
}

// CheckCallback finds the mistakes in one of [Script.Functions] as the handler of a page.
func (s *Script) CheckCallback(name string) []Mistake {
	def := s.functions[name]
	var page *syntax.Ident
	required := 0
	for _, parameter := range def.Params {
		if id, ok := parameter.(*syntax.Ident); ok {
			page, required = id, required+1
		}
	}
	if required != 1 {
		return []Mistake{s.source.mistake(def.Name.NamePos, "a callback takes only the page, so write def %s(page); what a request carries is in page.data", name)}
	}
	return s.checkPage(page, true)
}

// Destinations returns the kinds of page that the script names with to="KIND". They are
// complete unless it also works out a name as it runs.
func (s *Script) Destinations() (kinds []Use, complete bool) {
	complete = true
	for _, use := range s.uses.members {
		if name := use.name.Name; name != "follow" && name != "follow_all" && name != "submit" {
			continue
		}
		complete = complete && use.isCall
		for i, arg := range use.args {
			key, value := namedArgument(arg)
			_, isSpread := arg.(*syntax.UnaryExpr)
			switch {
			case isSpread:
				complete = false
			case key == nil && i == 1:
				value = arg
			case key == nil || key.Name != "to":
				continue
			}
			if name, ok := literalText(value); ok {
				kinds = append(kinds, Use{name, s.source.place(syntax.Start(value))})
			} else {
				complete = false
			}
		}
	}
	return kinds, complete
}

// Arguments returns each args.NAME in the code.
func (u *unit) Arguments() []Use {
	return u.attributes(func(of *syntax.Ident) bool { return isOutside(of) && of.Name == argsName })
}

// ItemFields returns each item.NAME in the expression.
func (e *Expr) ItemFields() []Use {
	return e.attributes(func(of *syntax.Ident) bool { return refersTo(of, e.parameters[itemParameter]) })
}

func (u *unit) attributes(of func(*syntax.Ident) bool) (found []Use) {
	for _, use := range u.uses.members {
		if !use.isCall && of(use.of) {
			found = append(found, Use{use.name.Name, u.source.place(use.name.NamePos)})
		}
	}
	return found
}

// allMethodNames lists the methods of every type, once the library has its tables.
func allMethodNames() []string {
	names := []string{hexDigest, fromKeysName}
	for _, sample := range []starlark.HasAttrs{starlark.String(""), new(starlark.List), new(starlark.Dict), new(starlark.Set)} {
		names = append(names, sample.AttrNames()...)
	}
	for _, table := range library.tables() {
		names = slices.AppendSeq(names, maps.Keys(table))
	}
	for _, value := range library.names {
		if m, ok := value.(*module); ok { // as in datetime.datetime.now()
			names = append(names, m.members.Keys()...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

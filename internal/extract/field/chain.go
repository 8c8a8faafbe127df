package field

import (
	"cmp"
	"fmt"
	"slices"
)

// A Chain is a list of steps, each of which works on the result of the one before.
type Chain struct {
	Steps []Step
	// All keeps every match, in a list. Otherwise the first that passes every search is kept.
	All bool
	// FromPage starts at the page, whatever the scope.
	FromPage bool

	// head is the number of steps before the first that takes a whole value. They work
	// on one match at a time, and the rest on what they found.
	head      int
	cacheable bool
}

// NewChain returns the chain of these steps. With none, it gives what it is given.
func NewChain(steps []Step, all, fromPage bool) *Chain {
	fromPage = fromPage || len(steps) > 0 && steps[0].readsPage
	c := &Chain{Steps: make([]Step, 0, len(steps)), All: all, FromPage: fromPage}
	steps = withJSONFirst(steps)
	for i := 0; i < len(steps); i++ {
		s, rest := steps[i], steps[i+1:]
		switch {
		case s.Key == KeyRe && len(rest) > 0 && rest[0].Type != nil && rest[0].Type.isNumber:
			s.Search = searchForNumber(rest[0])
		case s.Key == KeyHTML && len(rest) > 0 && rest[0].Key == KeyJSON:
			continue // JSON in an element is its text
		case s.Key == KeyHTML && len(rest) > 0 && rest[0].Key == KeyRe:
			s, i = rest[0], i+1
			s.onMarkup = true
		case s.Alternatives != nil:
			// Only the steps that follow can tell if an alternative is missing: an
			// image has no text, and yet has a URL.
			rest = rest[:headLength(rest)]
			if next := slices.IndexFunc(rest, func(s Step) bool { return s.Alternatives != nil }); next >= 0 {
				rest = rest[:next] // or the copies would multiply
			}
			s.Alternatives, i = slices.Clone(s.Alternatives), i+len(rest)
			for j, other := range s.Alternatives {
				s.Alternatives[j] = NewChain(slices.Concat(other.Steps, rest), other.All, other.FromPage)
			}
			s.ReadsItem = s.ReadsItem || readsItem(rest)
		}
		c.Steps = append(c.Steps, s)
	}
	c.head = headLength(c.Steps)
	c.cacheable = fromPage && !readsItem(c.Steps[:c.head])
	return c
}

// withJSONFirst moves a JSONPath ahead of the without before it, which can only be meant
// for the markup that the path finds.
func withJSONFirst(steps []Step) []Step {
	from := slices.IndexFunc(steps, func(s Step) bool { return s.Key == KeyWithout })
	for i := from; from >= 0 && i < len(steps); i++ {
		if key := steps[i].Key; key == KeyJSON {
			return slices.Concat(steps[:from], steps[i:i+1], steps[from:i], steps[i+1:])
		} else if key != KeyWithout && key != KeyHTML {
			break
		}
	}
	return steps
}

func headLength(steps []Step) int {
	if i := slices.IndexFunc(steps, func(s Step) bool { return s.Whole }); i >= 0 {
		return i
	}
	return len(steps)
}

func readsItem(steps []Step) bool {
	return slices.ContainsFunc(steps, func(s Step) bool { return s.ReadsItem })
}

// ReadsItem reports whether the result depends on [Env.Item].
func (c *Chain) ReadsItem() bool { return readsItem(c.Steps) }

// Source returns the first step.
func (c *Chain) Source() *Step { return &c.Steps[0] }

// Last returns the last step. Of alternatives, it is that of the first one.
func (c *Chain) Last() *Step {
	last := &c.Steps[len(c.Steps)-1]
	if last.Alternatives != nil {
		return last.Alternatives[0].Last()
	}
	return last
}

// Walk yields every step, with those of alternatives and of nested fields.
func (c *Chain) Walk(yield func(*Step) bool) { c.walk(yield) }

func (c *Chain) walk(yield func(*Step) bool) bool {
	for i := range c.Steps {
		s := &c.Steps[i]
		if !yield(s) ||
			slices.ContainsFunc(s.Alternatives, func(other *Chain) bool { return !other.walk(yield) }) ||
			slices.ContainsFunc(s.Fields, func(f *Field) bool { return !f.Chain.walk(yield) }) {
			return false
		}
	}
	return true
}

// ReadsJSON reports whether the chain begins by reading its scope as JSON.
func (c *Chain) ReadsJSON() bool {
	s := c.Source()
	return s.Key == KeyJSON || s.Key == KeyColumn || slices.ContainsFunc(s.Alternatives, (*Chain).ReadsJSON)
}

// Eval returns the chain's one result in scope, which is a list if All is set.
func (c *Chain) Eval(env *Env, scope Value) (Value, error) {
	found, err := c.evalHead(env, scope)
	if err != nil || c.head == len(c.Steps) {
		return found, err
	}
	return one(c.Steps[c.head:], env, found)
}

// evalHead does not search the whole page again for each of its items.
func (c *Chain) evalHead(env *Env, scope Value) (Value, error) {
	if !c.FromPage && !c.All {
		return one(c.Steps[:c.head], env, scope)
	}
	cached := c.cacheable && !scope.IsPage()
	if cached {
		if r, known := env.fromPage[c]; known {
			return r.value, r.err
		}
	}
	if c.FromPage {
		scope = Page()
	}
	var r result
	if c.All && c.head > 0 {
		r.value, r.err = every(c.Steps[:c.head], env, scope)
	} else {
		r.value, r.err = one(c.Steps[:c.head], env, scope)
	}
	if cached {
		if env.fromPage == nil {
			env.fromPage = map[*Chain]result{}
		}
		env.fromPage[c] = r
	}
	return r.value, r.err
}

// Every returns a list of all that the chain finds in scope, as each and follow want it.
// Unless All is set, every step sees one match at a time.
func (c *Chain) Every(env *Env, scope Value) (Value, error) {
	if c.All {
		found, err := c.Eval(env, scope)
		if members, isList := found.spread(); isList || err != nil || found.Len() == 0 {
			return members, err
		}
		return listOf([]Value{found}), nil
	}
	if c.FromPage {
		scope = Page()
	}
	return every(c.Steps, env, scope)
}

// Holds reports whether the chain finds something in scope: see [Value.Holds].
func (c *Chain) Holds(env *Env, scope Value) (bool, error) {
	eval := c.Every
	if c.head < len(c.Steps) {
		eval = c.Eval // an expression sees the same value as in a field
	}
	found, err := eval(env, scope)
	return err == nil && found.Holds(), err
}

// one returns the first result that passes all the steps. With an error, the value is
// nothing if a search failed, and null if a conversion did, which no other match makes good.
func one(steps []Step, env *Env, in Value) (_ Value, err error) {
	for i := 0; i < len(steps) && in.Len() > 0 && !in.IsNull(); i++ {
		s := &steps[i]
		if _, isList := in.data.([]any); isList && !s.Whole && s.Key != KeyJSON {
			in, _ = in.spread()
		}
		switch {
		case in.form == listForm && !s.Whole:
			head := steps[i : i+headLength(steps[i:])]
			in, err = every(head, env, in)
			i += len(head) - 1
		case s.Alternatives != nil:
			if in, err = firstPresent(s, env, in, false); err != nil {
				return in, err
			}
		case s.Search != nil:
			return searchOne(s, steps[i+1:], env, in)
		default:
			in, err = s.Convert(env, in)
		}
		if err != nil {
			return Data(nil), err
		}
	}
	return in, nil
}

// searchOne tries each match alone, so that one script that is not JSON does not hide the next.
func searchOne(s *Step, rest []Step, env *Env, in Value) (Value, error) {
	isLast := true
	for i := range rest {
		isLast = isLast && !rest[i].searches()
	}
	found, failure := s.Search(s, env, in, isLast)
	missed := missedBy(s)
	for i := range found.Len() {
		value, err := one(rest, env, found.At(i))
		if value.form != nothingForm {
			return value, err
		}
		missed, failure = value, cmp.Or(failure, err)
	}
	return missed, failure
}

// firstPresent returns the result of the first alternative that has one.
func firstPresent(s *Step, env *Env, in Value, wantsAll bool) (Value, error) {
	var failure error
	for _, c := range s.Alternatives {
		eval := c.Eval
		if wantsAll {
			eval = c.Every
		}
		value, err := eval(env, in)
		switch {
		case err != nil && (value.form != nothingForm || IsMistake(err)):
			return Data(nil), err
		case err != nil:
			failure = cmp.Or(failure, err)
		case value.form == listForm && slices.ContainsFunc(slices.Collect(value.All()), isPresent):
			return value, nil
		case value.form != listForm && !IsMissing(value.Data()):
			return value, nil
		}
	}
	if failure == nil && s.Alternatives[0].All {
		return Value{form: listForm, data: s}, nil
	}
	return missedBy(s), failure
}

// isPresent counts an element in a list even if it has no text, as each does.
func isPresent(v Value) bool { return !v.IsNull() && (v.form == dataForm || v.Holds()) }

// every returns a list of all the results that pass the steps. Errors are as for [one].
func every(steps []Step, env *Env, in Value) (Value, error) {
	if s := &steps[0]; len(steps) == 1 && s.Search != nil && !s.Spreads && in.form != listForm {
		found, err := s.Search(s, env, in, false)
		if err == nil && found.Len() == 0 {
			found = Value{form: listForm, data: s}
		}
		return found, err
	}
	c := collector{env: env}
	for member := range in.All() {
		if err := c.walk(steps, member); err != nil && c.converting {
			return Data(nil), fmt.Errorf("match %d: %w", len(c.found)+1, err)
		} else if err != nil {
			return Value{}, err
		}
	}
	if len(c.found) == 0 {
		return Value{form: listForm, data: c.missed}, nil
	}
	return listOf(c.found), nil
}

// A collector gathers the results of [every].
type collector struct {
	env        *Env
	found      []Value
	size       int   // of the data among them
	missed     *Step // the last that found nothing
	converting bool  // a conversion has failed
}

func (c *collector) walk(steps []Step, in Value) (err error) {
	if len(steps) == 0 || in.IsNull() && !steps[0].searches() {
		c.found = append(c.found, in)
		c.size += SizeOf(in.data)
		return c.env.Meter.Admit(c.size)
	}
	s, rest := &steps[0], steps[1:]
	var out Value
	switch {
	case in.IsNull():
		return nil
	case s.Alternatives != nil:
		out, err = firstPresent(s, c.env, in, true)
	case s.Search != nil:
		out, err = s.Search(s, c.env, in, false)
	default:
		out, err = s.Convert(c.env, in)
		c.converting = err != nil
	}
	if err != nil {
		return err
	}
	if out.Len() == 0 {
		c.missed = cmp.Or(out.Missed(), s)
	}
	if c.found == nil {
		c.found = make([]Value, 0, out.Len())
	}
	spreads := s.Spreads && (len(rest) == 0 || !rest[0].Whole && rest[0].Key != KeyJSON)
	for i := 0; i < out.Len() && err == nil; i++ {
		if member := out.At(i); spreads || len(rest) > 0 && rest[0].takesMembersOf(member) {
			err = c.walkMembers(rest, member)
		} else {
			err = c.walk(rest, member)
		}
	}
	return err
}

func (c *collector) walkMembers(steps []Step, list Value) (err error) {
	list, _ = list.spread()
	for i := 0; i < list.Len() && err == nil; i++ {
		err = c.walk(steps, list.At(i))
	}
	return err
}

package locktest

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"
)

// history is the calls of one run.
type history []Call

func (h history) program() (p program) {
	for i := range h {
		p = append(p, h[i].step)
	}
	return p
}

// aborted returns a call that did not return, or nil.
func (h history) aborted() *Call {
	if i := slices.IndexFunc(h, func(c Call) bool { return c.abort != "" }); i >= 0 {
		return &h[i]
	}
	return nil
}

// overlapped reports whether any other call was in progress during c.
func (h history) overlapped(c *Call) bool {
	return slices.ContainsFunc(h, func(other Call) bool { return other.begin != c.begin && other.begin < c.end && c.begin < other.end })
}

// judge is [spec.finish] for a history whose calls have all returned.
func (s *spec) judge(h history) (failure string, needed program) {
	gaveUp := func(c *Call) bool { return c.gaveUp }
	found := s.search(h, gaveUp)
	if found.complete {
		return "", nil
	}
	for h[len(h)-1].column == after {
		shorter := s.search(h[:len(h)-1], gaveUp)
		if shorter.complete {
			break
		}
		h, found = h[:len(h)-1], shorter
	}
	// Before the object is accused, it must have been a fair judge of itself.
	const repeats = 40
	random, p := rand.New(rand.NewPCG(0, 0)), h.program()
	for range repeats {
		doubt := cmp.Or(s.unsteady(append(slices.Clone(found.closest), found.instead.step)), s.unsteady(p))
		random.Shuffle(len(p), func(i, j int) { p[i], p[j] = p[j], p[i] })
		if doubt != "" {
			return doubt + mustRepeat, nil
		} else if s.search(h, gaveUp).complete {
			return "cannot judge: the same calls, made one at a time, gave different results on two new objects" + mustRepeat, nil
		}
	}
	failure = fmt.Sprintf("not linearizable: no order of these calls, made one at a time, gives their results\n\n%s\nThe order that fits longest then has %s.",
		h.table(), found.instead.outcome())
	if s.search(h, (*Call).looksRefused).complete {
		failure += "\nIf a false is a try that may give up whenever another call is in progress, record it with Call.Tried."
	}
	return failure, h.program()
}

const mustRepeat = ".\nResults must not depend on chance, time or earlier objects, nor change after the call, and must be equal by reflect.DeepEqual, which functions and NaN never are."

// unsteady looks for a call of p whose result is not the same each time, or is changed
// by the calls after it.
func (s *spec) unsteady(p program) string {
	whole := s.alone(p)
	for i := 0; i < len(p) && whole[i].abort == ""; i++ {
		if again := &s.alone(p[:i+1])[i]; !again.agrees(&whole[i]) {
			return fmt.Sprintf("cannot judge: the same calls, made one at a time, gave %s on one new object and %s on another", whole[i].outcome(), again.outcome())
		}
	}
	return ""
}

// search looks for an order of a history's calls that keeps each after those that had
// ended when it began, and that gives the same results. An object cannot be copied, so
// going back means making a new one and repeating the calls.
type search struct {
	*spec
	// calls are in the order in which they ended, which most often fits.
	calls []*Call
	order program
	// object has had the calls of order, unless it is stale.
	object object
	stale  bool

	complete bool
	// closest is the longest order that fitted, and instead what its next call gave.
	closest program
	instead *Call
}

// search leaves out the excused calls that overlapped another.
func (s *spec) search(h history, excused func(*Call) bool) *search {
	found := &search{spec: s, stale: true}
	for i := range h {
		if c := &h[i]; !excused(c) || !h.overlapped(c) {
			found.calls = append(found.calls, c)
		}
	}
	slices.SortFunc(found.calls, func(a, b *Call) int { return cmp.Compare(a.end, b.end) })
	found.complete = found.extend(0)
	return found
}

// extend has a bit in placed for each call that is in the order.
func (s *search) extend(placed uint64) bool {
	firstEnd := int64(math.MaxInt64)
	for i, want := range s.calls {
		if placed&(1<<i) != 0 || want.begin > firstEnd {
			continue
		}
		firstEnd = min(firstEnd, want.end)
		if got := s.next(want.step); got.agrees(want) {
			if s.order = append(s.order, want.step); s.extend(placed | 1<<i) {
				return true
			}
			s.order = s.order[:len(s.order)-1]
		} else if s.instead == nil || len(s.order) > len(s.closest) {
			s.closest, s.instead = slices.Clone(s.order), got
		}
		s.stale = true
	}
	return len(s.order) == len(s.calls)
}

// next makes a call after those of the order.
func (s *search) next(step step) *Call {
	if s.stale {
		s.object, s.stale = s.newObject(), false
		for _, earlier := range s.order {
			s.object.call(&Call{step: earlier})
		}
	}
	c := &Call{step: step}
	s.object.call(c)
	return c
}

func (h history) describeAbort(c *Call) string {
	return fmt.Sprintf("%s %s\n\n%s\nIf it is meant to panic here, recover in the operation and give the cause to Call.Returns.", c.request(), c.abort, h.table())
}

var trailingSpace = regexp.MustCompile(`(?m) +$`)

// table has a column for each goroutine, and time runs down it. A call that others
// overlap has one row for its beginning and one for its end. Package text
// would bring other modules into users' tests.
func (h history) table() string {
	columns := append([]int{before}, h.program().goroutines()...)
	headings := []string{"alone"}
	for i := range columns[1:] {
		headings = append(headings, fmt.Sprint("goroutine ", i+1))
	}
	var times []int64
	for _, c := range h {
		if c.end > c.begin+1 || c.end == 0 && c.begin > 0 {
			times = append(times, c.begin)
		}
		if c.end > 0 {
			times = append(times, c.end)
		}
	}
	slices.Sort(times)
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, strings.Join(headings, "\t"))
	for _, now := range times {
		cells := make([]string, len(columns))
		for _, c := range h {
			switch cell := &cells[max(0, slices.Index(columns, c.column))]; {
			case now == c.begin:
				*cell = c.request() + " begins"
			case now == c.end:
				*cell = c.outcome()
			case c.begin < now && now < c.end:
				*cell = "|"
			}
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	table.Flush()
	return trailingSpace.ReplaceAllString(text.String(), "")
}

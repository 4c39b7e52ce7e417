package analysis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/text"
)

// loadFindings says of every curve how far each variant stays under the limit, then
// how the tails compare, and what could not be sustained or measured.
func loadFindings(s *Summary) (found []Finding) {
	limit := float64(s.Header.Plan.MaxP99)
	for _, say := range []func(LoadCurve) string{
		func(c LoadCurve) string { return c.underLimit(limit) }, LoadCurve.tails, LoadCurve.overloads, LoadCurve.tooFew,
	} {
		for _, c := range s.Loads {
			if sentence := say(c); sentence != "" {
				found = append(found, Finding{Text: c.Name + ": " + sentence + ".", Curve: c.Key, Workers: []int{c.Workers}})
			}
		}
	}
	return found
}

// grouped words each variant, and names together those that get the same words.
func (c LoadCurve) grouped(phrase func(variant string) string) string {
	var phrases []string
	variants := map[string][]string{}
	for _, variant := range c.Variants {
		if words := phrase(variant); words != "" {
			if variants[words] == nil {
				phrases = append(phrases, words)
			}
			variants[words] = append(variants[words], variant)
		}
	}
	for i, words := range phrases {
		phrases[i] = words + " for " + text.List(variants[words])
	}
	return strings.Join(phrases, "; ")
}

func (c LoadCurve) underLimit(limit float64) string {
	if limit <= 0 {
		return ""
	}
	return "the highest load with a p99 under " + text.Nanoseconds(limit) + " is " + c.grouped(func(variant string) string {
		p := c.highestUnder(variant, limit)
		if p == nil {
			if slices.ContainsFunc(c.Points, func(p LoadPoint) bool { return lacksTail(p.Variant(variant)) }) {
				return "not known"
			}
			return "none of those tried"
		}
		var remarks []string
		if p == &c.Points[len(c.Points)-1] {
			remarks = append(remarks, "the highest tried")
		}
		if !(p.Variant(variant).Tail().Time.High <= limit) {
			remarks = append(remarks, "not surely")
		}
		if len(remarks) > 0 {
			return LoadText(p.Load) + " (" + strings.Join(remarks, ", ") + ")"
		}
		return LoadText(p.Load)
	})
}

func lacksTail(r *Response) bool { return r == nil || !r.Unsustainable && !r.Tail().Time.Known() }

// tails quotes the highest load at which some p99 differs from the reference's, or
// else the highest at which the most variants have one.
func (c LoadCurve) tails() string {
	var quoted []*Response
	var load float64
	best := 1
	for _, p := range c.Points {
		known := slices.DeleteFunc(slices.Clone(p.Variants), func(r *Response) bool { return !r.Tail().Time.Known() })
		merit := len(known)
		if slices.ContainsFunc(known, func(r *Response) bool { return r.Tail().Differs }) {
			merit += len(c.Variants)
		}
		if merit >= best {
			quoted, load, best = known, p.Load, merit
		}
	}
	if quoted == nil {
		return ""
	}
	var parts []string
	compared := false
	for _, r := range quoted {
		tail := r.Tail()
		part := text.Nanoseconds(tail.Time.Value) + " for " + r.Variant
		if compared = compared || tail.Ratio.Runs >= leastWinRuns; tail.Differs {
			part += fmt.Sprintf(" (%s times %s's)", text.Number(tail.Ratio.Value), c.Variants[0])
		}
		parts = append(parts, part)
	}
	sentence := "at " + LoadText(load) + " the p99 is " + text.List(parts)
	if compared && best <= len(c.Variants) {
		sentence += "; at no load does a p99 differ from " + c.Variants[0] + "'s beyond chance"
	}
	return sentence
}

func (c LoadCurve) overloads() string {
	from := c.grouped(func(variant string) string {
		var loads []string
		onwards := false
		for _, p := range c.Points {
			if r := p.Variant(variant); r != nil && r.Unsustainable {
				onwards = onwards || loads == nil
				loads = append(loads, LoadText(p.Load))
			} else {
				onwards = false
			}
		}
		switch {
		case loads == nil:
			return ""
		case onwards && len(loads) > 1:
			return "from " + loads[0]
		}
		return "at " + text.List(loads)
	})
	if from == "" {
		return ""
	}
	return "the load is unsustainable " + from
}

func (c LoadCurve) tooFew() string {
	var loads []string
	for _, p := range c.Points {
		if slices.ContainsFunc(p.Variants, lacksTail) {
			loads = append(loads, LoadText(p.Load))
		}
	}
	if loads == nil {
		return ""
	}
	return "too few operations arrived at " + text.List(loads) + " for a p99; give more --time"
}

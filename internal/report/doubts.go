package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/text"
)

// Doubts gathers what qualifies single points into one sentence, the most common
// first. It is empty if nothing does.
func Doubts(s *analysis.Summary) string {
	points, setAside, counts := 0, 0, map[string]int{}
	for _, c := range s.Curves {
		for _, p := range c.Points {
			here, rounds := map[string]bool{}, 0
			for _, m := range p.Variants {
				for _, doubt := range m.Doubts {
					here[analysis.DoubtText(doubt)] = true
				}
				rounds = max(rounds, m.SetAside) // A round is set aside for all its variants.
				if m.Idle > 0 {
					here["some workers got nothing done"] = true
				}
			}
			for doubt := range here {
				counts[doubt]++
			}
			points, setAside = points+1, setAside+rounds
		}
	}
	for _, c := range s.Loads {
		for _, p := range c.Points {
			var here []string
			for _, r := range p.Variants {
				here = append(here, doubtTexts(r)...)
			}
			for _, doubt := range slices.Compact(slices.Sorted(slices.Values(here))) {
				counts[doubt]++
			}
			points, setAside = points+1, setAside+p.Variants[0].SetAside
		}
	}
	var phrases []string
	if setAside > 0 {
		phrases = append(phrases, text.Count(setAside, "disturbed round")+" left out")
	}
	for _, doubt := range slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }) {
		phrases = append(phrases, fmt.Sprintf("%s at %d of %s", doubt, counts[doubt], text.Count(points, "point")))
	}
	return strings.Join(phrases, "; ")
}

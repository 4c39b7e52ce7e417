package analysis

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/scenarios"
)

// Setting describes c in full, but for its scenario, in words of the form name=value.
func (c Curve) Setting() string { return strings.Join(settingWords(c.Key), " ") }

func settingWords(k results.Key) []string {
	words := strings.Fields(k.Params)
	for _, axis := range [][2]string{{"mem", k.Mem}, {"place", k.Place}, {"sched", k.Sched}} {
		if axis[1] != "" {
			words = append(words, axis[0]+"="+axis[1])
		}
	}
	return words
}

// scenarioSetting is a name=value of one scenario.
type scenarioSetting struct{ scenario, word string }

var builtinDefaults = sync.OnceValue(func() map[scenarioSetting]bool {
	defaults := map[scenarioSetting]bool{}
	for _, s := range scenarios.Builtin() {
		for _, p := range s.Params {
			defaults[scenarioSetting{s.Name, p.Name + "=" + p.Default}] = true
		}
	}
	return defaults
})

// IsDefault reports whether a name=value is what a sweep of the scenario takes
// unasked. It knows the parameters of the built-in scenarios only.
func IsDefault(scenario, setting string) bool {
	return setting == "place=cores" || setting == "sched=kernel" || builtinDefaults()[scenarioSetting{scenario, setting}]
}

// Heading is k's scenario, with those of its settings that are not the default.
func Heading(k results.Key) string {
	return join(k.Scenario, slices.DeleteFunc(settingWords(k), func(word string) bool { return IsDefault(k.Scenario, word) }))
}

func join(scenario string, words []string) string {
	return strings.Join(append([]string{scenario}, words...), " ")
}

func nameCurves(curves []Curve) {
	total, uses, homed := map[string]int{}, map[scenarioSetting]int{}, map[string]bool{}
	for _, c := range curves {
		total[c.Scenario]++
		homed[c.Scenario] = homed[c.Scenario] || c.Mem != ""
		for _, word := range settingWords(c.Key) {
			uses[scenarioSetting{c.Scenario, word}]++
		}
	}
	for i, c := range curves {
		if homed[c.Scenario] {
			c.Mem = cmp.Or(c.Mem, "local")
		}
		var telling, notable []string
		for _, word := range settingWords(c.Key) {
			differs := uses[scenarioSetting{c.Scenario, word}] < total[c.Scenario]
			if differs {
				telling = append(telling, word)
			}
			if differs || !IsDefault(c.Scenario, word) {
				notable = append(notable, word)
			}
		}
		curves[i].Name, curves[i].Title, curves[i].telling = join(c.Scenario, telling), join(c.Scenario, notable), telling
	}
}

func isPlacement(word string) bool {
	return strings.HasPrefix(word, "place=") || strings.HasPrefix(word, "mem=")
}

// placementName is the part of c's name that says where its workers and memory were.
func (c Curve) placementName() string {
	return strings.Join(slices.DeleteFunc(slices.Clone(c.telling), func(word string) bool { return !isPlacement(word) }), " ")
}

func (c Curve) nameWithoutPlacement() string {
	return join(c.Scenario, slices.DeleteFunc(slices.Clone(c.telling), isPlacement))
}

// Placements gathers the curves that differ only in where their workers and their
// memory were. It leaves out any that have no variant.
func (s *Summary) Placements() (groups [][]Curve) {
	type work struct{ scenario, params, sched, variants string }
	position := map[work]int{}
	for _, c := range s.Curves {
		if len(c.Variants) == 0 {
			continue
		}
		w := work{c.Scenario, c.Params, c.Sched, strings.Join(c.Variants, "\n")}
		if _, seen := position[w]; !seen {
			position[w], groups = len(groups), append(groups, nil)
		}
		groups[position[w]] = append(groups[position[w]], c)
	}
	return groups
}

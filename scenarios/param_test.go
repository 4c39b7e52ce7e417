package scenarios

import (
	"slices"
	"testing"
)

// reads reports whether a variant looks at a parameter, which it then finds invalid.
func reads(v Variant, name string, others map[string]string) (read bool) {
	defer func() { read = recover() != nil }()
	others[name] = "?"
	v.Build(&Env{Workers: 1, Calibration: 1, Params: others}).Start(&Worker{})
	return false
}

func TestVariantsListTheParametersThatTheyDoNotRead(t *testing.T) {
	for _, s := range Builtin() {
		for _, v := range s.Variants {
			for _, p := range s.Params {
				ignored, others := slices.Contains(v.Ignores, p.Name), map[string]string{}
				if p.Needs != "" && !ignored {
					others[p.Needs] = "1"
				}
				// Nimble reads these and then overrides them.
				if ignored && v.Name == "nimble" {
					continue
				}
				if reads(v, p.Name, others) == ignored {
					t.Errorf("%s variant %s: Ignores has %s: %v, and its code disagrees", s.Name, v.Name, p.Name, ignored)
				}
			}
		}
	}
}

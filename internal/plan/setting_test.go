package plan

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/atomstress/atomstress/scenarios"
)

var knobs = scenarios.Scenario{
	Name:     "s",
	Variants: []scenarios.Variant{{Name: "a"}, {Name: "b"}},
	Params: []scenarios.Param{
		scenarios.Int("spin", "", 0, 0, 100),
		scenarios.Duration("think", "", 0, time.Second),
		scenarios.Choice("roles", "", "1:1", "1:4"),
	},
}

func TestParseVariant(t *testing.T) {
	for typed, want := range map[string]Setting{
		"b":                        {},
		"b:think=2000ns":           {Params: map[string]string{"think": "2us"}},
		"b:roles=1:4:spin=007":     {Params: map[string]string{"roles": "1:4", "spin": "7"}},
		"b:mem=node:1:place=cores": {Place: "cores", Mem: "node:1"},
	} {
		got, err := ParseVariant(knobs, typed)
		if err != nil || got.Variant.Name != "b" || !maps.Equal(got.Params, want.Params) || got.Place != want.Place || got.Mem != want.Mem {
			t.Errorf("%s: got %+v, %v; want %+v", typed, got, err, want)
		}
	}
	for typed, want := range map[string]string{
		"c:spin=1": `unknown s variant "c"`, "a:": "name=value", "a:spin": "name=value", "a:place=": "name=value",
		"a:spin=1:spin=2": "twice", "a:spin=101": "0 to 100", "a:spun=1": "spin, think, roles, place, mem", "a:spin=1:": "0 to 100",
	} {
		if _, err := ParseVariant(knobs, typed); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", typed, err, want)
		}
	}
}

func TestOwnParameterHidesPlace(t *testing.T) {
	s := scenarios.Scenario{Variants: knobs.Variants, Params: []scenarios.Param{scenarios.Choice("place", "", "head", "tail")}}
	if got, err := ParseVariant(s, "a:place=tail"); err != nil || got.Place != "" || got.Params["place"] != "tail" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func FuzzParseVariant(f *testing.F) {
	f.Add("a:roles=1:4:spin=7:mem=remote")
	f.Fuzz(func(t *testing.T, typed string) {
		if got, err := ParseVariant(knobs, typed); err == nil && (!Offers(knobs, typed) || got.Variant.Name != BaseName(typed)) {
			t.Errorf("%q was read as %+v", typed, got)
		}
	})
}

package plan

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/atomstress/atomstress/scenarios"
)

func TestAddedLocksAccumulate(t *testing.T) {
	c, err := NewCatalog(scenarios.Lock[sync.Mutex]("first", nil), scenarios.Lock[sync.RWMutex]("second", nil))
	if err != nil {
		t.Fatal(err)
	}
	s, _ := c.Find("lwlock")
	if want := []string{"sync-rwmutex", "rwmutex", "first", "second"}; !slices.Equal(s.Defaults, want) || !s.GoScheduled {
		t.Errorf("defaults %v, Go-scheduled %v", s.Defaults, s.GoScheduled)
	}
	if len(c) != len(scenarios.Builtin()) {
		t.Errorf("the scenarios are %v", c.Names())
	}
}

func TestAddedLockDisplacesAClassicOne(t *testing.T) {
	other, ticket := scenarios.Lock[sync.Mutex]("other", nil), scenarios.Lock[sync.RWMutex]("ticket", nil)
	for _, extra := range [][]scenarios.Scenario{{other, ticket}, {ticket, other}} {
		c, err := NewCatalog(extra...)
		if err != nil {
			t.Fatal(err)
		}
		s, _ := c.Find("lwlock")
		if v, _ := Variant(s, "ticket"); v.Purpose != "a *sync.RWMutex" || !slices.Contains(s.Defaults, "ticket") {
			t.Errorf("ticket is %q, and the defaults are %v", v.Purpose, s.Defaults)
		}
	}
	if _, err := NewCatalog(ticket, ticket); err == nil {
		t.Error("two locks named ticket were accepted")
	}
}

func TestBadDeclarations(t *testing.T) {
	build := func(*scenarios.Env) scenarios.Workload { return scenarios.Workload{} }
	one := []scenarios.Variant{{Name: "a", Build: build}}
	for want, extra := range map[string][]scenarios.Scenario{
		`name "../up" must be`:         {{Name: "../up", Variants: one}},
		"at least one variant":         {{Name: "s"}},
		"negative Share":               {{Name: "s", Variants: one, Roles: []scenarios.Role{{Name: "r", Share: -1}}}},
		`role name "r" is already`:     {{Name: "s", Variants: one, Roles: []scenarios.Role{{Name: "r"}, {Name: "r"}}}},
		"needs a Build":                {{Name: "s", Variants: []scenarios.Variant{{Name: "a"}}}},
		`"yardstick" is already taken`: {{Name: "s", Variants: []scenarios.Variant{{Name: "yardstick", Build: build}}}},
		`"tuned" is already taken`:     {scenarios.Lock[sync.Mutex]("tuned", nil)},
		`unknown s variant "b"`:        {{Name: "s", Variants: one, Defaults: []string{"b"}}},
		"valid values are 1 to 5":      {{Name: "s", Variants: one, Params: []scenarios.Param{scenarios.Int("n", "", 9, 1, 5)}}},
		"has no type":                  {{Name: "s", Variants: one, Params: []scenarios.Param{{Name: "n"}}}},
		"given twice":                  {{Name: "s", Variants: one}, {Name: "s", Variants: one}},
	} {
		if _, err := NewCatalog(extra...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

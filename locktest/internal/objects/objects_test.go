package objects

import (
	"maps"
	"slices"
	"testing"

	"github.com/atomstress/atomstress/locktest"
)

// explored skips t under go test, where package locktest's tests check these objects.
func explored(t *testing.T) {
	if _, ok := any(t).(interface{ ExploreNote(string) }); !ok {
		t.Skip("for atomstress explore")
	}
}

func TestSound(t *testing.T) {
	explored(t)
	for _, name := range slices.Sorted(maps.Keys(Sound)) {
		t.Run(name, func(t *testing.T) { Sound[name](t) })
	}
}

func TestMended(t *testing.T) { checkPlanted(t, Gap{}) }

// TestFaulty is meant to fail, once for each object.
func TestFaulty(t *testing.T) { checkPlanted(t, Gap{Faulty: true}) }

// TestFaultyByARace is meant to fail, though no result is ever wrong.
func TestFaultyByARace(t *testing.T) {
	explored(t)
	locktest.Linearizable(t, func() *bool { return new(bool) }, locktest.Ops[*bool]{
		"Mark": func(marked *bool, c *locktest.Call) { *marked = true; c.Returns(true) },
	})
}

func checkPlanted(t *testing.T, g Gap) {
	explored(t)
	for _, object := range Planted {
		t.Run(object.Name, func(t *testing.T) { object.With(g)(t) })
	}
}

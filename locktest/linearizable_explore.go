package locktest

import (
	"math/rand/v2"
	"strings"

	"github.com/atomstress/atomstress/internal/torture"
)

// programLists outlive a schedule, since making one takes longer than a hundred
// schedules. Only one goroutine runs at a time under the explorer.
var programLists = map[programListKey][]namedProgram{}

type programListKey struct {
	test, ops string
	seed      uint64
	capacity  int
}

// explore hands the programs to atomstress explore.
func (s *spec) explore(e torture.Explorer, test string, c config) {
	var failure string
	key := programListKey{test, strings.Join(s.names, ","), c.Seed, c.Capacity}
	if programLists[key] == nil {
		var m menu
		if e.ExploreQuietly(func() { m, failure = s.survey() }); failure != "" {
			e.Errorf("locktest: %s", failure)
			return
		}
		programLists[key] = m.programs(rand.New(rand.NewPCG(c.Seed, 0)), smallShapes, c.Capacity)
	}
	var p program
	perform := func() {
		r := s.newExecution(p)
		r.clock.explored = true
		r.perform(before)
		var actors []func()
		for _, g := range p.goroutines() {
			actors = append(actors, func() { r.perform(g) })
		}
		if r.calls.aborted() == nil {
			e.ExploreActors(actors...)
		}
		if e.ExploreQuietly(func() { failure, _ = s.finish(r) }); failure != "" {
			e.Errorf("locktest: %s", failure)
		}
	}
	for _, named := range programLists[key] {
		p = named.program
		e.ExploreProgram(named.name, perform)
	}
}

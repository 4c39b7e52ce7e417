package locktest

import (
	"context"
	"testing"

	"github.com/atomstress/atomstress/internal/torture"
)

// Program is a few things to do at once, and what must be true afterwards.
type Program struct {
	// Actors each run on a goroutine of their own, and must all return.
	Actors []func()
	// Check, if not nil, is called once they have.
	Check func() error
}

// Explore runs the programs that build makes, and fails t if one hangs, panics
// or fails its check. Each call of build must start from fresh state.
//
// Under "atomstress explore" it runs one for every schedule. Under go test it
// runs as many as it can on ordinary goroutines, as [For] and [Patience] allow.
func Explore(t testing.TB, build func() Program, options ...Option) {
	t.Helper()
	c, err := configure(t, options)
	if err != nil {
		t.Errorf("locktest: %v", err)
		return
	}
	if e, ok := t.(torture.Explorer); ok {
		e.ExploreProgram("program", func() {
			p := build()
			e.ExploreActors(p.Actors...)
			if err := p.check(); err != nil {
				t.Errorf("locktest: %v", err)
			}
		})
		return
	}
	c.judge(t, func(ctx context.Context) (*torture.Report, error) {
		return torture.Supervise(ctx, c.Config, func(d *torture.Director) {
			d.Announce("running the program; atomstress explore can show the schedule")
			d.Repeat(c.Time, torture.EnoughRounds, func() {
				p := build()
				d.Round(len(p.Actors), func(actor int) { p.Actors[actor]() })
				if err := p.check(); err != nil {
					d.Fail("%v", err)
				}
			})
		})
	})
}

func (p Program) check() error {
	if p.Check == nil {
		return nil
	}
	return p.Check()
}

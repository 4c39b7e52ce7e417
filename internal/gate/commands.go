package gate

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/sweep"
)

// JudgedCommands returns the variants of a plan that are commands. The first is the
// one against which the others are judged.
func JudgedCommands(p results.Plan) (names []string, err error) {
	for _, e := range p.Experiments {
		for _, name := range e.Variants {
			if p.Programs.Command(plan.BaseName(name)) != nil && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	if len(names) < 2 {
		return nil, errors.New("--threshold, --unsure, --json and --markdown ask for a verdict, which takes --against or a second --command; for a sweep's figures use atomstress export")
	}
	return names, nil
}

// Commands judges config's other commands against its first.
func Commands(ctx context.Context, config sweep.Config, o compare.Options) (Outcome, error) {
	names, err := JudgedCommands(config.Header.Plan)
	if err != nil {
		return Outcome{}, err
	}
	o.Interleaved = true
	return measure(ctx, config, config.Budget/3, o, func(s *sweep.Session) Source { return commands{s, names[0], names[1:]} })
}

// commands makes two sides of one sweep. The old one has the first command's runs
// under the name of each of the others.
type commands struct {
	*sweep.Session
	first  string
	others []string
}

func (c commands) side(label string) *results.Result {
	all := c.Session.Result()
	side := &results.Result{Header: all.Header, Complete: all.Complete}
	// Which atomstress measured says nothing about either program.
	side.Header.Label, side.Header.Tool = label, results.Tool{}
	return side
}

func (c commands) Old() *results.Result {
	old := c.side(c.first)
	for _, s := range c.Session.Result().Series {
		if s.Variant == c.first {
			for _, s.Variant = range c.others {
				old.Series = append(old.Series, s)
			}
		}
	}
	return old
}

func (c commands) Result() *results.Result {
	new := c.side(text.List(c.others))
	for _, s := range c.Session.Result().Series {
		if slices.Contains(c.others, s.Variant) {
			new.Series = append(new.Series, s)
		}
	}
	return new
}

func (c commands) AgainCells(ctx context.Context, cells map[results.Key][]string, runs int, budget time.Duration) error {
	cells = maps.Clone(cells)
	for key, names := range cells {
		cells[key] = append(slices.Clip(names), c.first)
	}
	return c.Session.AgainCells(ctx, cells, runs, budget)
}

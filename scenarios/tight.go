package scenarios

import (
	"fmt"
	"time"
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/loops"
	"github.com/atomstress/atomstress/results"
)

// layout is where the workers' words lie.
type layout string

const (
	sharedWord    layout = "shared"
	adjacentWords layout = "adjacent"
	privateWords  layout = "private"
)

var (
	tightWidth  = choiceParam("width", "bits in the word", option[int]{"32", 32}, option[int]{"64", 64})
	tightThink  = workParam("think", "private work after each operation", 0, time.Millisecond)
	tightLayout = wordParam("words", "one word for all; one each, packed; or one each, padded", sharedWord, adjacentWords, privateWords)
)

// tightScenario declares a loop of one operation under every strategy.
func tightScenario(op loops.Op, purpose, blind string) Scenario {
	result := wordParam("result", "how much of the old value the caller needs", op.Results()...)
	return Scenario{
		Name:    string(op),
		Purpose: purpose,
		Blind:   blind,
		Params:  []Param{tightWidth.Param, result.Param, tightThink.Param, tightLayout.Param},
		Variants: strategyVariants(func(e *Env, strategy string) Workload {
			spec := loops.Spec{Strategy: strategy, Op: op, Result: result.in(e), Width: tightWidth.in(e)}
			loop := loops.Timed(spec)
			if e.Instrumented {
				loop = loops.Counting(spec)
			}
			if spec.Width == 32 {
				return buildTight[uint32](e, spec, loop)
			}
			return buildTight[uint64](e, spec, loop)
		}),
		Defaults:  patchVariants,
		Yardstick: xaddReference,
	}
}

func buildTight[W atomics.Word](e *Env, spec loops.Spec, loop loops.Loop) Workload {
	think := int(tightThink.in(e))
	words := newTightWords(e, tightLayout.in(e), W(spec.Initial()))
	states := make([]*loops.State, e.Workers)
	return Workload{
		Start: func(w *Worker) Batch {
			word, rank := words.place(w)
			state := Private[loops.State](w)
			*state = spec.Start(unsafe.Pointer(word), rank, think)
			states[w.ID] = state
			return withWait(w, state.Think(), func(n int) { loop.Run(state, n) })
		},
		Check: func(ops uint64) error {
			var tallied uint64
			for _, state := range states {
				tallied += state.Ops
			}
			if tallied != ops {
				return fmt.Errorf("the workers performed %d operations, but %d were counted", tallied, ops)
			}
			sharers := len(states) / len(words.all)
			for i, word := range words.all {
				if err := loops.Check(spec, uint64(*word), states[i*sharers:][:sharers]); err != nil {
					return fmt.Errorf("word %d: %w", i, err)
				}
			}
			return nil
		},
		Describe: func() string {
			return fmt.Sprintf("word 0 of %d holds %#x", len(words.all), atomics.Load[atomics.Tuned](words.all[0]))
		},
		Counts: func() results.Counts { return tightCounts(spec, states) },
	}
}

func tightCounts(spec loops.Spec, states []*loops.State) results.Counts {
	sites := map[string]results.Tries{}
	for _, state := range states {
		failures := map[loops.Op]uint64{spec.Op: state.FailedOthers}
		if spec.Op == loops.Or || spec.Op == loops.And {
			failures[loops.Or], failures[loops.And] = state.FailedOrs, state.FailedAnds
		}
		for step, failed := range failures {
			site := sites[string(step)]
			sites[string(step)] = results.Tries{Calls: site.Calls + spec.Calls(state, step), Failed: site.Failed + failed}
		}
	}
	return results.Counts{Sites: sites}
}

// tightWords lays out the words of a tight loop, as the parameter words asks.
type tightWords[W atomics.Word] struct {
	// all holds one word, or one for each worker.
	all     []*W
	initial W
	private bool
}

func newTightWords[W atomics.Word](e *Env, layout layout, initial W) *tightWords[W] {
	count := 1
	if layout != sharedWord {
		count = e.Workers
	}
	words := &tightWords[W]{all: make([]*W, count), initial: initial, private: layout == privateWords}
	if !words.private {
		packed := SharedSlice[W](e, count)
		for i := range packed {
			packed[i] = initial
			words.all[i] = &packed[i]
		}
	}
	return words
}

// place returns a worker's word, and the worker's rank among those that use it.
func (t *tightWords[W]) place(w *Worker) (word *W, rank int) {
	switch {
	case t.private:
		word = Private[W](w)
		*word = t.initial
		t.all[w.ID] = word
		return word, 0
	case len(t.all) == 1:
		return t.all[0], w.ID
	}
	return t.all[w.ID], 0
}

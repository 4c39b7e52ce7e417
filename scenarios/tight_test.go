package scenarios

import (
	"maps"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/atomstress/atomstress/internal/loops"
	"github.com/atomstress/atomstress/results"
)

func TestTightLoopsPassInEveryLayout(t *testing.T) {
	const workers, each = 70, 21 // More workers than a word has bits.
	for _, op := range []loops.Op{loops.Or, loops.And, loops.Add, loops.Exchange} {
		s := tightScenario(op, "", "")
		for _, v := range append(s.Variants, s.Yardstick) {
			for _, words := range []string{"shared", "adjacent", "private"} {
				for _, result := range op.Results() {
					for _, width := range []string{"32", "64"} {
						set := map[string]string{"words": words, "result": string(result), "width": width, "think": "20ns"}
						load := exercise(v, testEnv(s, workers, set), each)
						if err := load.Check(workers * each); err != nil {
							t.Errorf("%s, %s, %v: %v", op, v.Name, set, err)
						}
						if load.Check(workers*each+1) == nil {
							t.Errorf("%s, %s, %v: accepted an operation that never ran", op, v.Name, set)
						}
					}
				}
			}
		}
	}
}

// Only an operation that changes the word can make a rival's swap fail, so a curve
// is one workload only if their share is the same at every number of workers.
func TestShareOfOperationsThatChangeTheWordIsConstant(t *testing.T) {
	const operations = 20_000
	for op, share := range map[loops.Op]float64{loops.Or: 0.5, loops.And: 0.5, loops.Add: 1, loops.Exchange: 1} {
		s := tightScenario(op, "", "")
		for _, result := range op.Results() {
			for _, width := range []string{"32", "64"} {
				for i, workers := range []int{1, 2, 32, 33, 48, 64, 65, 128, 400, 1024} {
					// Workers interleave singly on a CPU each, and in bursts where they share one.
					for _, burst := range []int{1, 9} {
						env, word := testEnv(s, workers, map[string]string{"result": string(result), "width": width}), new(oneWord)
						env.Memory = word
						v := s.Variants[i%len(s.Variants)]
						load, batches := v.Build(env), make([]Batch, workers)
						for id := range batches {
							batches[id] = load.Start(&Worker{ID: id})
						}
						random, changes := rand.New(rand.NewPCG(uint64(workers), 0)), 0
						for done := 0; done < operations; {
							batch := batches[random.IntN(workers)]
							for n := 1 + random.IntN(burst); n > 0 && done < operations; n, done = n-1, done+1 {
								before := word.Load()
								if batch(1); word.Load() != before {
									changes++
								}
							}
						}
						if got := float64(changes) / operations; math.Abs(got-share) > 0.03 || load.Check(operations) != nil {
							t.Errorf("%s, %s, result=%s, %s bits, %d workers in bursts of %d: %.3f of the operations changed the word, want %v; check: %v",
								op, v.Name, result, width, workers, burst, got, share, load.Check(operations))
						}
					}
				}
			}
		}
	}
}

// oneWord is shared memory that a test can watch.
type oneWord struct{ atomic.Uint64 }

func (w *oneWord) Alloc(int) unsafe.Pointer { return unsafe.Pointer(&w.Uint64) }

func TestTightCheckCatchesAFaultyLoop(t *testing.T) {
	s := tightScenario(loops.Or, "", "")
	spec := loops.Spec{Strategy: "tuned", Op: loops.Or, Result: loops.Used, Width: 32}
	idle := Variant{Build: func(e *Env) Workload { return buildTight[uint32](e, spec, func(*loops.State, int) {}) }}
	for _, words := range []string{"shared", "adjacent", "private"} {
		if exercise(idle, testEnv(s, 3, map[string]string{"words": words}), 10).Check(30) == nil {
			t.Errorf("words=%s: a loop that does nothing passed", words)
		}
	}
}

func TestTightWordsAreLaidOutAsAsked(t *testing.T) {
	for layout, want := range map[layout]uintptr{sharedWord: 0, adjacentWords: 4} {
		words := newTightWords[uint32](&Env{Workers: 2}, layout, 0)
		first, _ := words.place(&Worker{ID: 0})
		second, _ := words.place(&Worker{ID: 1})
		if got := uintptr(unsafe.Pointer(second)) - uintptr(unsafe.Pointer(first)); got != want {
			t.Errorf("words=%s: %d bytes apart, want %d", layout, got, want)
		}
	}
}

func TestTightCountsDivideTheOperations(t *testing.T) {
	for op, want := range map[loops.Op]map[string]results.Tries{
		loops.Or:  {"fetch-or": {Calls: 6}, "fetch-and": {Calls: 5}},
		loops.And: {"fetch-or": {Calls: 5}, "fetch-and": {Calls: 6}},
		loops.Add: {"fetch-add": {Calls: 11}},
	} {
		s := tightScenario(op, "", "")
		env := testEnv(s, 1, nil)
		env.Instrumented = true
		if got := exercise(s.Variants[0], env, 11).Counts().Sites; !maps.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", op, got, want)
		}
	}
}

func TestXaddReferenceSuitsAnyScenario(t *testing.T) {
	for _, params := range []map[string]string{nil, {"think": "deep", "words": "1000"}} {
		if err := exercise(xaddReference, &Env{Workers: 3, Params: params}, 10).Check(30); err != nil {
			t.Errorf("%v: %v", params, err)
		}
	}
}

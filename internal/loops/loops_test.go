package loops

import (
	"fmt"
	"math"
	"math/big"
	"strings"
	"sync"
	"testing"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/strategies"
)

func everySpec() (all []Spec) {
	for _, strategy := range atomics.Names() {
		for _, op := range []Op{Or, And, Add, Exchange} {
			for _, result := range op.Results() {
				all = append(all, Spec{strategy, op, result, 32}, Spec{strategy, op, result, 64})
			}
		}
	}
	return all
}

// bench is a word and its workers.
type bench struct {
	spec    Spec
	word    *PaddedWord
	access  Ops
	workers []*State
}

func newBench(spec Spec, think int, ranks ...int) *bench {
	b := &bench{spec: spec, word: new(PaddedWord), access: AllOps()[spec.Width/64]}
	b.set(spec.Initial())
	for _, rank := range ranks {
		s := spec.Start(b.word.Pointer(), rank, think)
		b.workers = append(b.workers, &s)
	}
	return b
}

func (b *bench) get() uint64  { return b.access.Load(b.word.Pointer()) }
func (b *bench) set(v uint64) { b.access.Store(b.word.Pointer(), v) }
func (b *bench) check() error { return Check(b.spec, b.get(), b.workers) }

// Every loop must do what a plain model does, whatever the sizes of its batches.
func TestLoopsFollowTheModel(t *testing.T) {
	const think = 3
	for _, spec := range everySpec() {
		for name, loop := range map[string]Loop{"timed": Timed(spec), "counting": Counting(spec)} {
			for _, rank := range []int{0, 31, 63} {
				b := newBench(spec, think, rank)
				s := b.workers[0]
				s.product = 3
				want, product, done := spec.Initial(), s.product, uint64(0)
				for _, n := range []int{1, 0, 2, 1, 1, 4, 3, 5, 1, 11, 2, 3, 9} {
					loop.Run(s, n)
					for range n {
						switch spec.Op {
						case Add:
							want++
						case Exchange:
							want = spec.truncate(s.firstValue + done*valueStride)
						default:
							want ^= (1 - done%2) << (rank % spec.Width)
						}
						done++
						product = multiply(product, think)
					}
					if err := b.check(); err != nil || b.get() != want || s.Ops != done || s.product != product {
						t.Fatalf("%v, %s, rank %d, after %d operations: word %#x, want %#x; product %#x, want %#x; %v",
							spec, name, rank, done, b.get(), want, s.product, product, err)
					}
				}
			}
		}
	}
}

func TestContendedLoopsPassTheCheck(t *testing.T) {
	for _, spec := range everySpec() {
		for _, loop := range []Loop{Timed(spec), Counting(spec)} {
			b := newBench(spec, 0, 0, 64, 1, 31) // Two of them share a bit.
			var group sync.WaitGroup
			for _, s := range b.workers {
				group.Go(func() {
					for range 3 {
						loop.Run(s, 1001)
					}
				})
			}
			group.Wait()
			if err := b.check(); err != nil {
				t.Errorf("%v: %v", spec, err)
			}
		}
	}
}

// A lost update is staged by putting back what the word held before it.
func TestTheCheckCatchesALostUpdate(t *testing.T) {
	for _, spec := range everySpec() {
		for _, ranks := range [][]int{{5}, {5, 5 + 64}} {
			// These are the operations of a toggle that change the word.
			for _, lost := range []int{0, 2, 4} {
				b, loop := newBench(spec, 0, ranks...), Timed(spec)
				for _, sharer := range b.workers[1:] {
					loop.Run(sharer, cycle)
				}
				for i := range 5 {
					before := b.get()
					if loop.Run(b.workers[0], 1); i == lost {
						b.set(before)
					}
				}
				// Bit sees the first loss in the next result. The last shows in the final word.
				alone := len(ranks) == 1
				visible := spec.Result == Used || spec.Op == Add || alone && (lost == 4 || spec.Result == Bit && lost == 0)
				if err := b.check(); visible && err == nil {
					t.Errorf("%v, %d workers: missed the loss of operation %d", spec, len(ranks), lost)
				}
			}
		}
	}
}

func TestTheCheckNamesOtherFaults(t *testing.T) {
	for _, c := range []struct {
		spec  Spec
		spoil func(*bench)
		want  string
	}{
		{Spec{"tuned", Or, Ignored, 32}, func(b *bench) { b.set(1 << 31) }, "no worker uses it"},
		{Spec{"tuned", And, Ignored, 64}, func(b *bench) { b.set(b.get() - 1) }, "each of its 2 workers left it 1"},
		{Spec{"tuned", Add, Used, 32}, func(b *bench) { b.workers[1].sum-- }, "did not each return a different count"},
	} {
		b := newBench(c.spec, 0, 0, 64)
		for _, s := range b.workers {
			Timed(c.spec).Run(s, 4)
		}
		c.spoil(b)
		if err := b.check(); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%v: got %v, want %q", c.spec, err, c.want)
		}
	}
}

// A workload lives for billions of operations, which no test can wait for. So a
// worker starts with the tallies of so many, worked out in unbounded integers.
func TestLoopsPassTheCheckAsTheirTalliesWrap(t *testing.T) {
	for _, spec := range everySpec() {
		for _, done := range []uint64{1<<31 - 8, 1<<32 - 8, 1<<33 - 8, 1<<40 - 8} {
			for _, loop := range []Loop{Timed(spec), Counting(spec)} {
				b := newBench(spec, 0, 7)
				s := b.workers[0]
				switch s.Ops = done; spec.Op {
				case Add:
					s.sum = series(0, 1, done)
					b.set(done)
				case Exchange:
					s.sum, s.operand = series(s.firstValue, valueStride, done-1), s.firstValue+done*valueStride
					b.set(s.operand - valueStride)
				default:
					s.orsFound, s.andsFound = done/cycle, done/cycle
				}
				for range 4 {
					loop.Run(s, 5)
					if err := b.check(); err != nil {
						t.Fatalf("%v, after %d operations: %v", spec, s.Ops, err)
					}
				}
			}
		}
	}
}

// series returns the low 64 bits of the sum of n terms.
func series(first, stride, n uint64) uint64 {
	wide := func(v uint64) *big.Int { return new(big.Int).SetUint64(v) }
	sum := wide(n - 1)
	sum.Mul(sum, wide(stride)).Add(sum, wide(first)).Add(sum, wide(first)).Mul(sum, wide(n)).Rsh(sum, 1)
	return sum.And(sum, wide(math.MaxUint64)).Uint64()
}

func TestCountingLoopsCountFailuresAndRetryWithTheRightValue(t *testing.T) {
	for _, m := range []strategies.Method{strategies.Reread, strategies.Hoisted, strategies.Backoff} {
		var word uint32
		var failed uint64
		// A rival changes the word between the read and each of the first three swaps.
		add := countingStep[atomics.Tuned](m, func(old, v uint32) uint32 {
			if failed < 3 {
				word += 10
			}
			return old + v
		}, nil)
		if old := add(&word, 1, &failed); old != 30 || word != 31 || failed != 3 {
			t.Errorf("%s returned %d and left %d after %d failures", m.Name, old, word, failed)
		}
	}
}

func TestReferenceLoopAdds(t *testing.T) {
	words := [3]uint32{1: 1<<32 - 2}
	ReferenceV1(&words[1], 5, 0)
	ReferenceV1(&words[1], 1, 7)
	if words != [3]uint32{1: 4} {
		t.Errorf("got %d", words)
	}
}

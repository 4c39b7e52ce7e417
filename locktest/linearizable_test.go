package locktest_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/puzpuzpuz/xsync/v4"

	"github.com/atomstress/atomstress/locktest"
)

func historyFailure[T any](t testing.TB, newObject func() T, ops locktest.Ops[T], options ...locktest.Option) string {
	r := &recorder{TB: t}
	locktest.Linearizable(r, newObject, ops, options...)
	return r.failure
}

var someRounds = locktest.NoOvertime(locktest.For(80 * time.Millisecond))

func zero[T any]() *T { return new(T) }

func TestAnObjectFailsOnlyWithItsFault(t *testing.T) {
	for _, object := range planted {
		t.Run(object.name, func(t *testing.T) {
			if failure := object.check(t, gap{wide: true}, someRounds); failure != "" {
				t.Error(failure)
			}
			expect(t, object.check(t, gap{faulty: true, wide: true}, untilCaught), `not linearizable(?s:.*)alone +goroutine 1 +goroutine 2(?s:.*)LOCKTEST_SEED`)
		})
	}
}

func TestSyncMapIsLinearizable(t *testing.T) {
	locktest.Linearizable(noFault(t), zero[sync.Map], locktest.Ops[*sync.Map]{
		"Load":           func(m *sync.Map, c *locktest.Call) { c.Returns(m.Load(c.Key())) },
		"Store":          func(m *sync.Map, c *locktest.Call) { m.Store(c.Key(), c.Value()) },
		"LoadOrStore":    func(m *sync.Map, c *locktest.Call) { c.Returns(m.LoadOrStore(c.Key(), c.Value())) },
		"LoadAndDelete":  func(m *sync.Map, c *locktest.Call) { c.Returns(m.LoadAndDelete(c.Key())) },
		"CompareAndSwap": func(m *sync.Map, c *locktest.Call) { c.Returns(m.CompareAndSwap(c.Key(), c.Key(), c.Value())) },
	}, someRounds)
}

func TestXsyncMapIsLinearizable(t *testing.T) {
	type Map = *xsync.Map[int, int]
	locktest.Linearizable(noFault(t), func() Map { return xsync.NewMap[int, int]() }, locktest.Ops[Map]{
		"Load":          func(m Map, c *locktest.Call) { c.Returns(m.Load(c.Key())) },
		"Store":         func(m Map, c *locktest.Call) { m.Store(c.Key(), c.Value()) },
		"LoadOrStore":   func(m Map, c *locktest.Call) { c.Returns(m.LoadOrStore(c.Key(), c.Value())) },
		"LoadAndDelete": func(m Map, c *locktest.Call) { c.Returns(m.LoadAndDelete(c.Key())) },
	}, someRounds)
}

func TestXsyncQueueIsLinearizable(t *testing.T) {
	type Queue = *xsync.MPMCQueue[int]
	locktest.Linearizable(noFault(t), func() Queue { return xsync.NewMPMCQueue[int](2) }, locktest.Ops[Queue]{
		"Enqueue": func(q Queue, c *locktest.Call) { c.Tried(q.TryEnqueue(c.Value())) },
		"Dequeue": func(q Queue, c *locktest.Call) {
			value, ok := q.TryDequeue()
			c.Returns(value)
			c.Tried(ok)
		},
	}, someRounds)
}

func TestAFailureIsShrunk(t *testing.T) {
	failure := historyFailure(t, zero[atomic.Int64], locktest.Ops[*atomic.Int64]{
		"Get": func(n *atomic.Int64, c *locktest.Call) { c.Returns(n.Load()) },
		"Next": func(n *atomic.Int64, c *locktest.Call) {
			next := n.Load() + 1
			gap{wide: true}.open()
			n.Store(next)
			c.Returns(next)
		},
	}, untilCaught)
	if strings.Count(failure, "Next() = 1") != 2 || strings.Contains(failure, "Get") {
		t.Errorf("want only two calls of Next:\n%s", failure)
	}
}

// list is sound, and its operations below are not all fit to be checked.
type list struct {
	mu     sync.Mutex
	values []int
}

func TestUnfitOperationsAreExplained(t *testing.T) {
	never := make(chan struct{})
	defer close(never)
	var calls atomic.Int64
	for want, op := range map[string]func(*list, *locktest.Call){
		`^$`: func(l *list, c *locktest.Call) {
			c.Returns(append([]int(nil), l.values...), map[int]*int{0: new(len(l.values))})
		},

		`nothing to check`:                                                 func(*list, *locktest.Call) {},
		`cannot judge.*Op\(\) = NaN`:                                       func(_ *list, c *locktest.Call) { c.Returns(math.NaN()) },
		`cannot judge(?s:.*)functions`:                                     func(_ *list, c *locktest.Call) { c.Returns(func() {}) },
		`cannot judge(?s:.*)chance`:                                        func(_ *list, c *locktest.Call) { c.Returns(rand.N(2)) },
		`cannot judge(?s:.*)earlier objects`:                               func(_ *list, c *locktest.Call) { c.Returns(calls.Add(1)) },
		`cannot judge(?s:.*)change after the call`:                         func(l *list, c *locktest.Call) { c.Returns(&l.values) },
		`Op\(\) panicked: .*index out of range(?s:.*)linearizable_test.go`: func(l *list, c *locktest.Call) { c.Returns(l.values[0]) },
		`hang(?s:.*)must not wait for another`:                             func(*list, *locktest.Call) { <-never },
	} {
		locked := func(op func(*list, *locktest.Call)) func(*list, *locktest.Call) {
			return func(l *list, c *locktest.Call) {
				l.mu.Lock() // and never unlocked after a panic
				op(l, c)
				l.mu.Unlock()
			}
		}
		add := func(l *list, c *locktest.Call) { l.values = append(l.values, c.Value()) }
		length := untilCaught
		if want == `^$` {
			length = someRounds
		}
		expect(t, historyFailure(t, zero[list], locktest.Ops[*list]{"Add": locked(add), "Op": locked(op)}, length, impatient), want)
	}
}

func TestAPanicIsReportedThoughItStrandsOthers(t *testing.T) {
	type crowded struct {
		mu     sync.Mutex
		inside atomic.Int32
	}
	expect(t, historyFailure(t, zero[crowded], locktest.Ops[*crowded]{"Visit": func(o *crowded, c *locktest.Call) {
		o.inside.Add(1)
		o.mu.Lock()
		if (gap{wide: true}).open(); o.inside.Add(-1) > 0 {
			panic("company")
		}
		o.mu.Unlock()
		c.Returns(true)
	}}, untilCaught, impatient), `Visit\(\) panicked: company`)
}

package locktest_test

import (
	"math"
	"math/rand/v2"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/locktest"
	"github.com/atomstress/atomstress/locktest/internal/objects"
)

func historyFailure[T any](t testing.TB, newObject func() T, ops locktest.Ops[T], options ...locktest.Option) string {
	r := &recorder{TB: t}
	locktest.Linearizable(r, newObject, ops, options...)
	return r.failure
}

var someRounds = locktest.NoOvertime(locktest.For(80 * time.Millisecond))

func zero[T any]() *T { return new(T) }

func failureOfCheck(t testing.TB, check objects.Check, options ...locktest.Option) string {
	r := &recorder{TB: t}
	check(r, options...)
	return r.failure
}

func TestAnObjectFailsOnlyWithItsFault(t *testing.T) {
	for _, object := range objects.Planted {
		t.Run(object.Name, func(t *testing.T) {
			object.With(objects.Gap{Wide: true})(noFault(t), someRounds)
			expect(t, failureOfCheck(t, object.With(objects.Gap{Faulty: true, Wide: true}), untilCaught),
				`not linearizable(?s:.*)alone +goroutine 1 +goroutine 2(?s:.*)LOCKTEST_SEED`)
		})
	}
}

func TestWellKnownObjectsPass(t *testing.T) {
	for name, check := range objects.Sound {
		t.Run(name, func(t *testing.T) { check(noFault(t), someRounds) })
	}
}

// Here no yield widens a fault.
func TestExploringFindsEveryPlantedFaultAndNothingElse(t *testing.T) {
	testutil.Long(t)
	program := testutil.Build(t, "./cmd/atomstress")
	explore := func(tests string) (string, error) {
		report, err := exec.CommandContext(t.Context(), program, "explore", "--run", tests, "--preemptions=1", "--random=1", "--time=5m", "./internal/objects").CombinedOutput()
		return string(report), err
	}
	if report, err := explore("(Sound|Mended)/(sync|drops|links|aba)"); err != nil {
		t.Errorf("%v\n%s", err, report)
	}
	report, _ := explore("Faulty")
	expect(t, report, "FAULT TestFaultyByARace/.*data race")
	for _, object := range objects.Planted {
		expect(t, report, "FAULT TestFaulty/"+object.Name+"/.*not linearizable")
	}
}

func TestAFailureIsShrunk(t *testing.T) {
	failure := historyFailure(t, zero[atomic.Int64], locktest.Ops[*atomic.Int64]{
		"Get": func(n *atomic.Int64, c *locktest.Call) { c.Returns(n.Load()) },
		"Next": func(n *atomic.Int64, c *locktest.Call) {
			next := n.Load() + 1
			runtime.Gosched()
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
		if runtime.Gosched(); o.inside.Add(-1) > 0 {
			panic("company")
		}
		o.mu.Unlock()
		c.Returns(true)
	}}, untilCaught, impatient), `Visit\(\) panicked: company`)
}

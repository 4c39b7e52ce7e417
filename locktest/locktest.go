// Package locktest tortures a lock from go test. It imports only the standard
// library.
//
//	func TestMyLock(t *testing.T) {
//		locktest.Run(t, func() *MyLock { return new(MyLock) })
//	}
//
// [Run] looks for:
//
//   - a writer that is not alone, or a reader beside a writer;
//   - writes that the next holder does not see, or sees in part;
//   - lost wakeups and other hangs, and panics;
//   - readers that cannot hold the lock together, at once or after a wait;
//   - a try that waits, and a lock that is no longer free after failed tries;
//   - a waiter that will not give up, or that strands others when it does;
//   - counts of holds, waiters and readers that overflow;
//   - a lock that breaks when GOMAXPROCS changes during a hold.
//
// It also notes who can starve, which is no failure. [RunKeyed] and [RunHandles]
// do the same for locks that take a key or need a handle for each goroutine.
//
// A pass means that none was seen. Faults that lie between two instructions
// need two CPUs to show. Run the test with -race as well: half the rounds add
// no ordering of their own, so the detector judges the lock's alone.
//
// Two environment variables override the options of every Run:
//
//	LOCKTEST_TIME=30s   how long to torture each lock
//	LOCKTEST_SEED=1234  the seed that a failure reported
package locktest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"
)

const (
	defaultTime     = 250 * time.Millisecond
	defaultPatience = 2 * time.Second
	shortDivisor    = 5
	// On a busy machine a Run may take up to this many times as long, to get
	// enough rounds in which workers really ran side by side.
	overtime = 8
	// The scripted checks are a fixed amount of work, and get this many times as long again.
	scriptedOvertime = 4
)

// Run tortures locks made by newLock, and fails t at the first fault, giving
// the seed. It calls newLock many times, and each call must return a new lock.
//
// It uses every method that takes the lock, in these forms and their like:
//
//	Lock(), RLock(), Acquire()                  // wait
//	TryLock() bool, TryRLock() bool             // must not wait
//	LockContext(context.Context) error          // or a <-chan struct{}
//	TryLockFor(time.Duration) bool              // or a time.Time
//
// Any may also return a token: a value to give to Unlock or RUnlock, a value with
// an Unlock method, or a function that releases. A method that can give up and
// has some other name is called once on a spare lock, to see whether it takes
// it. The log names those that could not be used.
//
// A try may fail spuriously, but not for ever on a free lock. Each hold is
// released by the goroutine that took it, which has no other. Thousands may read
// at once, and Run briefly changes GOMAXPROCS: see [Capacity] and [KeepProcs].
//
// Run usually takes under a second, but several for a lock that spins without
// yielding. It stops in time for the test's deadline. Goroutines that are stuck
// in a faulty lock cannot be stopped, and outlive it.
func Run[L any](t testing.TB, newLock func() L, options ...Option) {
	t.Helper()
	run(t, recipeFor(newLock, handleOf[L]), options)
}

// RunHandles is [Run] for a lock that each goroutine uses through a handle of its
// own. Either the lock's methods take it, as in Lock(node) and Unlock(node), or
// it has the methods itself.
//
// A handle has one hold at a time, and passes to another goroutine only when its
// last has ended. Calls of newHandle never overlap.
func RunHandles[L, H any](t testing.TB, newLock func() L, newHandle func(L) H, options ...Option) {
	t.Helper()
	r := recipeFor(newLock, func(l L) *handle { return handleOf(newHandle(l)) })
	if node := reflect.TypeFor[H](); takesNodes(reflect.TypeFor[L](), node) {
		r = recipeFor(newLock, func(l L) *handle {
			return &handle{value: reflect.ValueOf(l), node: reflect.ValueOf(new(newHandle(l))).Elem()}
		})
		r.keyType = node
	}
	r.ownHandles = true
	run(t, r, options)
}

// RunKeyed is [Run] for a lock whose methods take a key, such as Lock(name) and
// Unlock(name). Each of the keys guards data of its own. Different keys may
// share a lock, since no goroutine holds two.
func RunKeyed[L any, K comparable](t testing.TB, newLock func() L, keys []K, options ...Option) {
	t.Helper()
	if len(keys) == 0 {
		t.Errorf("locktest: RunKeyed needs at least one key; three or four are enough")
		return
	}
	r := recipeFor(newLock, handleOf[L])
	r.keys, r.keyType = nil, reflect.TypeFor[K]()
	for i, key := range keys {
		if !slices.Contains(keys[:i], key) {
			r.keys = append(r.keys, reflect.ValueOf(&key).Elem())
		}
	}
	run(t, r, options)
}

func recipeFor[L any](newLock func() L, newHandle func(L) *handle) *recipe {
	return &recipe{keys: make([]reflect.Value, 1), newLock: func() func() *handle {
		l := newLock()
		return func() *handle { return newHandle(l) }
	}}
}

func run(t testing.TB, r *recipe, options []Option) {
	t.Helper()
	c, err := configure(t, options)
	if err != nil {
		t.Errorf("locktest: %v", err)
		return
	}
	if explored(t, r, c) {
		return
	}
	s := &session{config: c, recipe: r}
	if err := s.supervise(); err != nil {
		t.Errorf("locktest: %v\nTo try the same rounds again, set LOCKTEST_SEED=%d. The scheduler may need several tries.", err, c.seed)
		return
	}
	readers := ""
	if s.mostReaders > 0 {
		readers = fmt.Sprintf(", with up to %d read holds at once", s.mostReaders)
	}
	t.Logf("locktest: no fault in %d rounds and %d steps%s, seed %d", s.rounds, s.progress(), readers, c.seed)
	for _, note := range s.notes {
		t.Logf("locktest: %s", note)
	}
	if s.parallelRounds < enoughParallelRounds && !testing.Short() {
		t.Logf("locktest: only %d rounds ran on two CPUs at once (GOMAXPROCS is %d), so narrow races may have been missed",
			s.parallelRounds, runtime.GOMAXPROCS(0))
	}
}

// Option changes a setting of [Run].
type Option func(*config)

// For sets how long to torture the lock. Under -short it is cut to a fifth.
func For(d time.Duration) Option { return func(c *config) { c.time = d } }

// Seed fixes the rounds and each worker's calls and delays. It cannot fix how
// the scheduler interleaves them. The default is random.
func Seed(seed uint64) Option { return func(c *config) { c.seed = seed } }

// Patience sets how long no worker may get anywhere before that is a hang.
// The default is two seconds. Raise it for a lock that sleeps longer between tries.
func Patience(d time.Duration) Option { return func(c *config) { c.patience = d } }

// Capacity is for a lock that is made for at most n holders and waiters at once.
// With 32 or fewer, no goroutine takes a second read hold.
func Capacity(n int) Option { return func(c *config) { c.capacity = n } }

// KeepProcs leaves out the check that changes GOMAXPROCS, for a lock that forbids
// that or a test that runs beside others which it would upset.
func KeepProcs() Option { return func(c *config) { c.keepProcs = true } }

type config struct {
	capacity       int
	keepProcs      bool
	time, patience time.Duration
	seed           uint64
	// giveUp is shortly before the test's deadline, or zero if it has none.
	giveUp time.Time
}

func configure(t testing.TB, options []Option) (config, error) {
	c := config{capacity: math.MaxInt, time: defaultTime, patience: defaultPatience}
	if _, explored := t.(explorer); !explored { // which would report the draw as the lock's
		c.seed = rand.Uint64()
	}
	for _, option := range options {
		option(&c)
	}
	if c.time <= 0 || c.patience <= 0 {
		return c, fmt.Errorf("For(%v) and Patience(%v) must both be positive", c.time, c.patience)
	}
	if c.capacity < 2 {
		return c, fmt.Errorf("Capacity(%d) must be at least 2", c.capacity)
	}
	if testing.Short() {
		c.time /= shortDivisor
	}
	var err error
	if text := os.Getenv("LOCKTEST_TIME"); text != "" {
		if c.time, err = time.ParseDuration(text); err != nil || c.time <= 0 {
			return c, fmt.Errorf("LOCKTEST_TIME is %q: give a positive duration such as 30s", text)
		}
	}
	if text := os.Getenv("LOCKTEST_SEED"); text != "" {
		if c.seed, err = strconv.ParseUint(text, 10, 64); err != nil {
			return c, fmt.Errorf("LOCKTEST_SEED is %q: give the whole number that a failure reported", text)
		}
	}
	if timed, ok := t.(interface{ Deadline() (time.Time, bool) }); ok {
		if deadline, ok := timed.Deadline(); ok {
			c.giveUp = deadline.Add(-time.Until(deadline) / 10)
		}
	}
	return c, nil
}

// limits returns when to stop if enough was seen, and when to stop regardless.
func (c config) limits() (usual, most time.Duration) {
	most = c.beforeDeadline(max(c.time, min(c.time, defaultTime)*overtime))
	return min(c.time, most), most
}

// beforeDeadline cuts d to leave half the test's time for a hang and for other tests.
func (c config) beforeDeadline(d time.Duration) time.Duration {
	if c.giveUp.IsZero() {
		return d
	}
	return min(d, time.Until(c.giveUp)/2)
}

// Package locktest tortures a lock or a concurrent data structure from go test. It
// depends on no other module.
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
// [Linearizable] checks a map, a queue or any other object against itself, and
// [Explore] runs a small program of your own.
//
// A pass means that no fault was seen in enough rounds that ran on two CPUs at once.
// On a busy machine a test goes on until it has had them. If it cannot, as on one
// CPU, it fails and says why, or under -short is skipped. Run it with -race as well:
// half the rounds add no ordering of their own, so the detector judges the lock's alone.
//
// Two environment variables override the options of every test:
//
//	LOCKTEST_TIME=30s   how long to torture each subject
//	LOCKTEST_SEED=1234  the seed that a failure reported
package locktest

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/atomstress/atomstress/internal/torture"
)

const (
	defaultTime     = 250 * time.Millisecond
	defaultPatience = 2 * time.Second
	// overtime is far more than a busy machine needs, so that a sound lock never fails for load.
	overtime = 10 * time.Minute
	// Under -short a test takes a fraction of its time, and has little overtime.
	shortDivisor  = 5
	shortOvertime = time.Second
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
	run(t, torture.Plain(newLock), options)
}

// RunHandles is [Run] for a lock that each goroutine uses through a handle of its
// own. Either the lock's methods take it, as in Lock(node) and Unlock(node), or
// it has the methods itself.
//
// A handle has one hold at a time, and passes to another goroutine only when its
// last has ended. Calls of newHandle never overlap.
func RunHandles[L, H any](t testing.TB, newLock func() L, newHandle func(L) H, options ...Option) {
	t.Helper()
	run(t, torture.WithHandles(newLock, newHandle), options)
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
	run(t, torture.WithKeys(newLock, keys), options)
}

func run(t testing.TB, r *torture.Recipe, options []Option) {
	t.Helper()
	c, err := configure(t, options)
	if err != nil {
		t.Errorf("locktest: %v", err)
	} else if e, ok := t.(torture.Explorer); ok {
		torture.ExploreLock(e, r, c.Capacity)
	} else {
		c.judge(t, func(ctx context.Context) (*torture.Report, error) { return torture.Lock(ctx, r, c.Config) })
	}
}

// judge runs a test on real goroutines, and gives t the verdict.
func (c config) judge(t testing.TB, test func(context.Context) (*torture.Report, error)) {
	t.Helper()
	ctx := context.Background()
	if !c.giveUp.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, c.giveUp)
		defer cancel()
	}
	report, err := test(ctx)
	switch {
	case err != nil:
		t.Errorf("locktest: no verdict by the test's deadline; raise -timeout\n%v", err)
		return
	case report.Fault != "":
		t.Errorf("locktest: %s\nTo try the same rounds again, set LOCKTEST_SEED=%d. The scheduler may need several tries.", report.Fault, c.Seed)
		return
	}
	t.Logf("locktest: no fault in %d rounds, %d of them on two CPUs at once, seed %d", report.Rounds, report.Parallel, c.Seed)
	for _, note := range report.Notes {
		t.Logf("locktest: %s", note)
	}
	if report.Unchecked != nil && testing.Short() {
		t.Skipf("locktest: not checked: %v", report.Unchecked)
	} else if report.Unchecked != nil {
		t.Errorf("locktest: not checked: %v. atomstress explore needs only one CPU, and -short makes this a skip.", report.Unchecked)
	}
}

// Option changes a setting of a test.
type Option func(*config)

// For sets how long to test. Under -short it is cut to a fifth.
func For(d time.Duration) Option { return func(c *config) { c.Time = d } }

// Seed fixes the rounds and each worker's calls and delays. It cannot fix how
// the scheduler interleaves them. The default is random.
func Seed(seed uint64) Option { return func(c *config) { c.Seed = seed } }

// Patience sets how long no worker may get anywhere before that is a hang.
// The default is two seconds. Raise it for a lock that sleeps longer between tries.
func Patience(d time.Duration) Option { return func(c *config) { c.Patience = d } }

// Capacity is for a lock that is made for at most n holders and waiters at once.
// With 32 or fewer, no goroutine takes a second read hold.
func Capacity(n int) Option { return func(c *config) { c.Capacity = n } }

// KeepProcs leaves GOMAXPROCS alone, for a lock that forbids changing it or a test
// that runs beside others which that would upset. Otherwise one check changes it, and
// if it is 1 the last rounds raise it to 2.
func KeepProcs() Option { return func(c *config) { c.KeepProcs = true } }

type config struct {
	torture.Config
	// giveUp is shortly before the test's deadline, or zero if it has none.
	giveUp time.Time
}

func configure(t testing.TB, options []Option) (config, error) {
	c := config{Config: torture.Config{Capacity: math.MaxInt, Time: defaultTime, Overtime: overtime, Patience: defaultPatience}}
	if _, explored := t.(torture.Explorer); !explored { // which would report the draw as the lock's
		c.Seed = rand.Uint64()
	}
	for _, option := range options {
		option(&c)
	}
	if c.Time <= 0 || c.Patience <= 0 {
		return c, fmt.Errorf("For(%v) and Patience(%v) must both be positive", c.Time, c.Patience)
	}
	if c.Capacity < 2 {
		return c, fmt.Errorf("Capacity(%d) must be at least 2", c.Capacity)
	}
	if testing.Short() {
		c.Time, c.Overtime = c.Time/shortDivisor, min(c.Overtime, shortOvertime)
	}
	var err error
	if text := os.Getenv("LOCKTEST_TIME"); text != "" {
		if c.Time, err = time.ParseDuration(text); err != nil || c.Time <= 0 {
			return c, fmt.Errorf("LOCKTEST_TIME is %q: give a positive duration such as 30s", text)
		}
	}
	if text := os.Getenv("LOCKTEST_SEED"); text != "" {
		if c.Seed, err = strconv.ParseUint(text, 10, 64); err != nil {
			return c, fmt.Errorf("LOCKTEST_SEED is %q: give the whole number that a failure reported", text)
		}
	}
	if timed, ok := t.(interface{ Deadline() (time.Time, bool) }); ok {
		if deadline, ok := timed.Deadline(); ok {
			// Some of what is left stays for a hang and for other tests.
			left := time.Until(deadline)
			c.giveUp, c.Time, c.Overtime = deadline.Add(-left/10), min(c.Time, left/2), min(c.Overtime, (left-min(c.Time, left/2))*2/3)
		}
	}
	return c, nil
}

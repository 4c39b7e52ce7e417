package instrumented

import (
	"fmt"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/locktest"
)

// Each actor is a letter: it Reads, Writes, tries to (r, w), or Spreads the readers. The lock
// starts thin, unless it is spread (+), spread until the next write (-), or plain (=).
var programs = []string{
	"RW", "WW", "Rw", "rW", "RRW", "RWW", "SRW", "SRw", "+RW", "+Rw", "+rW", "+RRW", "+RWW", "+RWw",
	"-RW", "-RRW", "-RWW", "-rWw", "=SRW", "=SWW", "=SRw", "=SrW", "=Sr", "-SRW", "=SRWW",
}

func TestExploringFindsEveryBugAndNothingElse(t *testing.T) {
	testutil.Long(t)
	program := testutil.Build(t, "./cmd/atomstress")
	run := func(test string, search ...string) (string, error) {
		args := append([]string{"explore", "--run", test, "--time=5m", "--patience=1m", "--seed=1"}, search...)
		report, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
		return string(report), err
	}
	if report, err := run("^TestSound$", "--preemptions=1", "--random=1000"); err != nil || !strings.Contains(report, "TestSound/RRW") {
		t.Errorf("with no bug: %v\n%s", err, report)
	}
	report, _ := run("^TestStepsAreBounded", "--preemptions=0", "--random=1000")
	if strings.Count(report, "ok    TestStepsAreBounded/") != 5 || !strings.Contains(report, "FAULT TestStepsAreBoundedOnlyWithoutRetries") {
		t.Errorf("under hostile schedules:\n%s", report)
	}
	report, _ = run("^TestBroken$", "--preemptions=2", "--random=20000")
	for _, bug := range RWBugs {
		if !strings.Contains(report, "FAULT TestBroken/"+string(bug)) {
			t.Fatalf("%s escaped:\n%s", bug, report)
		}
	}
}

type explorer interface{ ExploreSteps() int }

// explored skips t under go test, where a broken lock would leave it hanging.
func explored(t *testing.T) explorer {
	e, ok := any(t).(explorer)
	if !ok {
		t.Skip("for atomstress explore")
	}
	return e
}

func TestSound(t *testing.T) {
	explored(t)
	for _, letters := range programs {
		t.Run(letters, func(t *testing.T) { explore(t, "", letters) })
	}
}

// TestBroken is meant to fail, once for each bug.
func TestBroken(t *testing.T) {
	explored(t)
	showing := map[RWBug]string{
		"closed-slot-admits": "+RW", "slot-opened-outside-the-gate": "-RW", "try-ignores-the-slots": "+Rw", "plain-before-readers-leave": "RW",
		"thin-writer-forgotten": "RW", "thin-readers-forgotten": "RW", "spread-beside-a-holder": "=SRW", "hold-not-moved": "=SRW",
	}
	for _, bug := range RWBugs {
		t.Run(string(bug), func(t *testing.T) { explore(t, bug, showing[bug]) })
	}
}

func explore(t *testing.T, bug RWBug, letters string) {
	const writer = 100
	locktest.Explore(t, func() (p locktest.Program) {
		m := newIn(rune(letters[0]))
		m.bug = bug
		var inside atomic.Int32
		hold := func(weight int32, release func()) {
			if n := inside.Add(weight); n > writer {
				panic("a writer has company")
			}
			inside.Add(-weight)
			release()
		}
		actors := map[rune]func(){
			'S': func() { spread(m) },
			'R': func() { m.RLock(); hold(1, m.RUnlock) },
			'W': func() { m.Lock(); hold(writer, m.Unlock) },
			'r': func() {
				if m.TryRLock() {
					hold(1, m.RUnlock)
				} else if !strings.ContainsAny(letters, "Ww") {
					panic("TryRLock failed with no writer")
				}
			},
			'w': func() {
				if m.TryLock() {
					hold(writer, m.Unlock)
				}
			},
		}
		for _, letter := range strings.TrimLeft(letters, "+-=") {
			p.Actors = append(p.Actors, actors[letter])
		}
		p.Check = func() error {
			m.Lock()
			hold(writer, m.Unlock)
			return nil
		}
		return p
	})
}

func newIn(state rune) *RWMutex {
	m := new(RWMutex)
	switch state {
	case '+', '-':
		t := m.inflate(2)
		if t.slots[0].word.Store(rwOpen); state == '-' {
			t.credit = -1
		}
	case '=':
		m.inflate(0)
		m.route.Store(&rwPlain)
	}
	return m
}

// spread does what a reader does after a long run of overlapping reads.
func spread(m *RWMutex) {
	if m.route.Load() == nil {
		m.inflate(2)
	} else if m.route.CompareAndSwap(&rwPlain, &rwPausing) || m.route.CompareAndSwap(&rwWatching, &rwPausing) {
		m.pause()
	}
}

// A writer has two steps for each try at the gate, and a reader up to fifteen for each try
// in a pause. The rest is the path itself, with the checked locks' own steps.
var mostWriterSteps, mostSpreadSteps = 2*rwGateTries + 30, 15*rwPauseTries() + 10

func readOnce(m *RWMutex) {
	m.RLock()
	defer m.RUnlock()
}

// amongReaders has two readers run for far longer than the bound, so that a call which they can make retry exceeds it.
func amongReaders(t *testing.T, bound int, newLock func() (read, call, after func())) {
	e := explored(t)
	locktest.Explore(t, func() locktest.Program {
		read, call, after := newLock()
		var done atomic.Bool
		reader := func() {
			for i := 0; i < 4*bound && !done.Load(); i++ {
				read()
			}
		}
		return locktest.Program{Actors: []func(){reader, reader, func() {
			before := e.ExploreSteps()
			call()
			if steps := e.ExploreSteps() - before; steps > bound {
				panic(fmt.Sprint(steps, " steps"))
			}
			done.Store(true)
			after()
		}}}
	})
}

func TestStepsAreBounded(t *testing.T) {
	for name, state := range map[string]rune{"thin": 0, "plain": '=', "spread": '+'} {
		t.Run("Lock/"+name, func(t *testing.T) {
			amongReaders(t, mostWriterSteps, func() (read, call, after func()) {
				m := newIn(state)
				return func() { readOnce(m) }, m.Lock, m.Unlock
			})
		})
		if state != '+' {
			t.Run("spreading/"+name, func(t *testing.T) {
				amongReaders(t, mostSpreadSteps, func() (read, call, after func()) {
					m := newIn(state)
					return func() { readOnce(m) }, func() { spread(m) }, func() {}
				})
			})
		}
	}
}

// TestStepsAreBoundedOnlyWithoutRetries is meant to fail. It shows that the schedules are
// hostile enough to starve a writer that claims the readers' word by compare-and-swap.
func TestStepsAreBoundedOnlyWithoutRetries(t *testing.T) {
	amongReaders(t, mostWriterSteps, func() (read, call, after func()) {
		var word atomic.Int64
		return func() { word.Add(2); word.Add(1<<32 - 2) }, func() {
			for seen := word.Load(); !word.CompareAndSwap(seen, seen|1); {
				seen = word.Load()
			}
		}, func() {}
	})
}

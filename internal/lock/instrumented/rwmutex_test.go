package instrumented

import (
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/locktest"
)

// Each actor is a letter: it Reads, Writes, tries to (r, w), or Spreads the
// readers. A + has them spread from the start, and a - has nobody spin.
var programs = []string{"RW", "WW", "+RW", "+Rw", "+rW", "-+RW", "-RWW", "-RRWW", "-RRW", "-SRW", "SRw", "-+RWw", "-RWw", "RRW"}

func TestExploringFindsEveryBugAndNothingElse(t *testing.T) {
	testutil.Long(t)
	program := testutil.Build(t, "./cmd/atomstress")
	run := func(test string) (string, error) {
		report, err := exec.CommandContext(t.Context(), program, "explore", "--run", test, "--preemptions=2", "--random=10", "--time=5m", "--patience=1m").CombinedOutput()
		return string(report), err
	}
	if report, err := run("^TestSound$"); err != nil || !strings.Contains(report, "TestSound/RRW") {
		t.Errorf("with no bug: %v\n%s", err, report)
	}
	report, _ := run("^TestBroken$")
	for _, bug := range RWBugs {
		if !strings.Contains(report, "FAULT TestBroken/"+string(bug)) {
			t.Fatalf("%s escaped:\n%s", bug, report)
		}
	}
}

// explored skips t under go test, where a broken lock would leave it hanging.
func explored(t *testing.T) {
	if _, ok := any(t).(interface{ ExploreNote(string) }); !ok {
		t.Skip("for atomstress explore")
	}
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
		"gather-skips-a-slot": "+RRW", "spread-under-a-claim": "SRW", "enter-by-a-closed-slot": "+RW", "trusts-an-unmade-bed": "-RW",
		"refused-reader-wakes-nobody": "-+RW", "try-ignores-the-slots": "+Rw", "heir-skips-the-readers": "RWW", "readers-left-asleep": "-RWW",
	}
	for _, bug := range RWBugs {
		t.Run(string(bug), func(t *testing.T) { explore(t, bug, showing[bug]) })
	}
}

func explore(t *testing.T, bug RWBug, letters string) {
	const writer = 100
	locktest.Explore(t, func() (p locktest.Program) {
		m := NewRWMutex(bug)
		var inside atomic.Int32
		hold := func(weight int32, release func()) {
			if n := inside.Add(weight); n > writer {
				panic("a writer has company")
			}
			inside.Add(-weight)
			release()
		}
		actors := map[rune]func(){
			'S': m.Spread,
			'R': func() { m.RLock(); hold(1, m.RUnlock) },
			'W': func() { m.Lock(); hold(writer, m.Unlock) },
			'r': func() {
				if m.TryRLock() {
					hold(1, m.RUnlock)
				}
			},
			'w': func() {
				if m.TryLock() {
					hold(writer, m.Unlock)
				}
			},
		}
		for _, letter := range letters {
			switch letter {
			case '+':
				m.Spread()
			case '-':
				m.sleepers.Add(1)
			default:
				p.Actors = append(p.Actors, actors[letter])
			}
		}
		p.Check = func() error {
			m.Lock()
			hold(writer, m.Unlock)
			return nil
		}
		return p
	})
}

package sweep

import (
	"os"
	"strings"
	"testing"
	"time"
)

func TestRunsGetNewCopiesOfTheProgram(t *testing.T) {
	p, err := copyProgram(strings.NewReader("machine code"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { p.close() }()
	// Each reading of the clock takes a millisecond, and so does a copy.
	var now time.Time
	s := &Session{builds: []*build{{program: p}}, clock: newClock(func() time.Time { now = now.Add(time.Millisecond); return now })}
	for _, step := range []struct {
		name    string
		before  func()
		renewed bool
	}{
		{"the first run", func() {}, true},
		{"a run soon after", func() {}, false},
		{"a later run", func() { now = now.Add(time.Second) }, true},
		{"a re-measurement", func() { s.stage++ }, true},
		{"its next run", func() {}, false},
		{"on demand", func() { s.config.CopyForEachRun = true }, true},
	} {
		step.before()
		was, wasErr := os.Stat(p.path)
		err := s.renewCopies()
		is, isErr := os.Stat(p.path)
		content, _ := os.ReadFile(p.path)
		if err != nil || wasErr != nil || isErr != nil || os.SameFile(was, is) == step.renewed || string(content) != "machine code" {
			t.Errorf("%s: want a new copy: %v; it holds %q; errors %v, %v, %v", step.name, step.renewed, content, err, wasErr, isErr)
		}
	}
}

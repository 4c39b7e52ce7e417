package test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

func examples(t *testing.T) string { return filepath.Join(testutil.Root(t), "examples") }

// sweepCounter measures a build of the counter example into dir/first.
func sweepCounter(t *testing.T, counter, dir string) {
	run(t, dir, counter, "sweep", "counter", "--workers=1,2", "--runs=2", "--place=compact", "--out=first")
	expectSeries(t, filepath.Join(dir, "first"), "kernel", "add", "cas", results.Yardstick)
	if !strings.HasPrefix(readText(t, filepath.Join(dir, "first", "counter.png")), "\x89PNG") {
		t.Error("counter.png is not a PNG")
	}
}

// sweepAddlock checks that a build of the addlock example races its lock against Go's.
func sweepAddlock(t *testing.T, addlock string) {
	dir := t.TempDir()
	run(t, dir, addlock, "sweep", "lwlock", "--workers=2", "--runs=1", "--out=locks", "--no-plots")
	expectSeries(t, filepath.Join(dir, "locks"), "go", "sync-rwmutex", "rwmutex", "ticket")
}

func TestOwnScenarioGetsEveryCommand(t *testing.T) {
	testutil.Long(t)
	counter, dir := build(t, examples(t), "counter"), t.TempDir()
	contains(t, run(t, dir, counter, "list"), "Increment one counter")
	sweepCounter(t, counter, dir)

	run(t, dir, counter, "baseline", "save", "first")
	contains(t, runExpecting(t, anyVerdict, dir, counter, "check", "--time=4s", "--json"), `"counter"`, `"cas"`)

	other := build(t, examples(t), "counter", "-ldflags=-s")
	verdict := runExpecting(t, anyVerdict, dir, counter, "sweep", "counter", "--workers=2", "--runs=2", "--against", other, "--out=both", "--json")
	contains(t, verdict, `"counter"`, `"cas"`)
	expectSeries(t, filepath.Join(dir, "both", "old.jsonl"), "kernel", "add", "cas")
}

func TestFaultInOwnScenarioIsNamed(t *testing.T) {
	testutil.Long(t)
	dir := t.TempDir()
	broken, overlay := filepath.Join(dir, "main.go"), filepath.Join(dir, "overlay.json")
	writeText(t, broken, strings.Replace(readText(t, filepath.Join(examples(t), "counter", "main.go")),
		"batch := func(n int) {", `batch := func(n int) { if name == "cas" { panic("user's fault") }`, 1))
	writeText(t, overlay, fmt.Sprintf(`{"Replace": {"counter/main.go": %q}}`, broken))
	counter := build(t, examples(t), "counter", "-overlay", overlay)
	contains(t, runExpecting(t, []int{3}, dir, counter, "sweep", "counter", "--workers=2", "--runs=1"), "counter", "variant cas", "user's fault")
}

func TestOwnLockJoinsTheLWLockScenario(t *testing.T) {
	sweepAddlock(t, build(t, examples(t), "addlock"))
}

func TestOwnLockPassesItsTest(t *testing.T) {
	testutil.Long(t)
	contains(t, run(t, examples(t), testutil.Program(t, "go"), "test", "-count=1", "-v", "./ticket"), "locktest: no fault")
}

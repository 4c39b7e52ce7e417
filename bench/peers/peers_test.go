package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

// cellOf has one run for each ratio.
func cellOf(name string, ratios ...float64) cell {
	c := cell{name: name, point: results.Point{Workers: 2}}
	for run, ratio := range ratios {
		c.ours = append(c.ours, results.Series{Run: run, Ops: []uint64{uint64(ratio * 1e6)}, NS: []int64{1e9}, Idle: 3})
		c.theirs = append(c.theirs, results.Series{Run: run, Ops: []uint64{1e6}, NS: []int64{1e9}, Idle: 1})
	}
	return c
}

func TestGeometricMeanIsTakenWithinRuns(t *testing.T) {
	// The cells vary, but their product in each complete run does not.
	got := geometricMean([]cell{cellOf("a", 1, 2, 8, 5), cellOf("b", 4, 2, 0.5)})
	if got.Runs != 3 || math.Abs(got.Low-2) > 1e-6 || math.Abs(got.High-2) > 1e-6 {
		t.Errorf("got %+v, want exactly 2 from 3 runs", got)
	}
}

func TestOnlyAWholeIntervalSettlesATarget(t *testing.T) {
	for want, e := range map[string]analysis.Estimate{
		"met":        {Value: 1.1, Low: 1, High: 1.2, Runs: 6},
		"unsure":     {Value: 1.1, Low: 0.9, High: 1.3, Runs: 6},
		"**missed**": {Value: 0.9, Low: 0.8, High: 0.99, Runs: 6},
	} {
		if got := judge(e, 1); got != want {
			t.Errorf("%+v is %s, want %s", e, got, want)
		}
	}
}

func TestTable(t *testing.T) {
	cells := []cell{cellOf("fast", 2, 2), cellOf("slow", 0.5, 0.5)}
	var out strings.Builder
	err := table{
		title: "T", ours: "us", theirs: "them", floor: 0.9, columns: []column{idleColumn}, idleTarget: true,
		cells: cells, controls: []cell{cellOf("control", 1.5, 1.5)}, means: []mean{{"all", cells, 1.4}},
	}.write(&out)
	for _, want := range []string{
		"| fast | 2 | 2.00M | 1.00M | 2.000 (2.000 to 2.000) | met | 3, 1 |",
		"| 0.500 (0.500 to 0.500) | **missed** |",
		"| 1.500 (1.500 to 1.500) | **excludes 1** |",
		"all (2): 1.000 (1.000 to 1.000). At least 1.4: **missed**.",
		"6 against 2, and more in 2 cells",
	} {
		if err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("no %q (error %v) in:\n%s", want, err, &out)
		}
	}
}

func TestPeersGetTheJobsConditions(t *testing.T) {
	job := harness.Job{
		Scenario: "lwlock", Variants: []harness.Variant{{Params: map[string]string{"reads": "90", "hold": "200ns", "think": "1us"}}},
		Crew:        harness.CrewConfig{Seats: []harness.Seat{{CPU: 4}, {CPU: 6}, {CPU: 4}}},
		Calibration: 1000,
	}
	if got, want := settingsOf(job).String(), "90 200 1000 4 6 4"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if harness.Version != mirroredHarness {
		t.Error("the harness has changed: bring c/harness.h into line, then raise mirroredHarness")
	}
}

// scripted sleeps once in each slice of a hundred operations.
type scripted struct{ orders []harness.Slice }

func (s *scripted) answer(request harness.Request) (reply harness.Reply, err error) {
	if request.Slice != nil {
		s.orders = append(s.orders, *request.Slice)
		seen := peerSlice{Sleeps: 1, Latencies: [][2]int64{{100, 99}, {5000, 1}}}
		if err := json.Unmarshal([]byte(`{"workers":[{"inside":100,"total":100,"stopped":1000}]}`), &seen); err != nil {
			return reply, err
		}
		reply.Outcome, err = seen.outcome(request.Slice.Order)
	}
	return reply, err
}

func TestTapsKeepTimedAndClockedSlicesApart(t *testing.T) {
	log, point, next := filepath.Join(t.TempDir(), "log"), results.Point{Workers: 2, Params: map[string]string{"reads": "90"}}, new(scripted)
	for _, reads := range []string{"90", "90", "0"} {
		tap := &tap{log: log, Ours: true}
		for _, request := range []harness.Request{
			{Job: &harness.Job{Crew: harness.CrewConfig{Workers: 2}, Variants: []harness.Variant{{Params: map[string]string{"reads": reads}}, {}}}},
			{Slice: &harness.Slice{Order: harness.Order{Length: time.Second}}},
			{Slice: &harness.Slice{Variant: 1, Order: harness.Order{Length: time.Second}}},
			{Finish: true},
		} {
			if _, err := tap.pass(request, next.answer); err != nil {
				t.Fatal(err)
			}
		}
	}
	got, err := readTaps(log, point, true)
	if want := (switches{Ops: 200, Watched: 4 * time.Second, Sleeps: 2}); err != nil || got.switches != want || got.latency.TotalCount() != 200 || got.latency.ValueAtPercentile(99) != 100 {
		t.Errorf("got %+v, %v", got.switches, err)
	}
	if theirs, err := readTaps(log, point, false); err != nil || theirs.Ops != 0 {
		t.Errorf("the other side has %+v, %v", theirs.switches, err)
	}
	if timed, clocked := next.orders[0], next.orders[1]; timed.Mode != harness.Timed || clocked.Mode != harness.Clocked || clocked.Variant != 0 {
		t.Errorf("passed on %+v and %+v", timed, clocked)
	}
}

func TestMissingToolsAreNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := prepare(t.Context(), options{Sections: []string{"c"}}, new(bytes.Buffer))
	if err == nil || !strings.Contains(err.Error(), "go is not on PATH") || !strings.Contains(err.Error(), "--sections rwmutex") {
		t.Errorf("got %v", err)
	}
}

// Each slice is checked, so the peer answers only if it kept its writers apart.
func TestBareLockSurvivesContention(t *testing.T) {
	machine, err := machine.Read("")
	if err != nil || runtime.GOOS != "linux" {
		t.Skip("needs Linux")
	}
	binary := filepath.Join(t.TempDir(), "bare")
	if _, err := output(t.Context(), testutil.Program(t, "gcc"), "-O2", "-Wall", "-Werror", "-pthread", "-o", binary, "c/bare.c"); err != nil {
		t.Fatal(err)
	}
	s := harnessSettings{reads: 50}
	for i := range 8 {
		s.cpus = append(s.cpus, machine.CPUs[i%min(2, len(machine.CPUs))].ID)
	}
	running, err := peer{Command: []string{binary}, Turn: "%s"}.start(s)
	if err != nil {
		t.Fatal(err)
	}
	_, err = running.turn(harness.Order{Length: 200 * time.Millisecond})
	seen, clockedErr := running.turn(harness.Order{Length: 100 * time.Millisecond, Mode: harness.Clocked})
	if err := errors.Join(err, clockedErr, running.stop()); err != nil {
		t.Fatal(err)
	}
	// A worker's latencies are all its operations, and fit in its time but for the bins' width.
	var ops, timed, nanoseconds, watched int64
	for _, w := range seen.Workers {
		ops, watched = ops+int64(w.Total), watched+int64(w.Stopped)
	}
	for _, bin := range seen.Latencies {
		timed, nanoseconds = timed+bin[1], nanoseconds+bin[0]*bin[1]
	}
	if timed != ops || nanoseconds > watched*17/16 {
		t.Errorf("%d latencies of %d ns, for %d operations in %d ns", timed, nanoseconds, ops, watched)
	}
}

func TestEverySectionRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("builds two programs and starts a server")
	}
	testutil.Program(t, "gcc")
	if _, err := testutil.PostgresBinDir(); err != nil {
		testutil.Missing(t, "PostgreSQL")
	}
	if _, err := (&bench{options: options{Sections: []string{"postgres"}}}).findTools(t.Context()); err != nil {
		testutil.Missing(t, err.Error())
	}
	peers := exec.Command(testutil.Build(t, "./bench/peers"), "--workers=1", "--reads=90", "--work=200ns", "--runs=2", "--cell-time=100ms")
	output, err := peers.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	// On a busy machine any figure can come out, zero included.
	const rate = `\d[\d.]*[kMG]?`
	rows := map[string]int{"90% shared, 200ns": 2, "90% shared, empty": 3, "control": 6}
	for _, loop := range tightLoops {
		rows[loop.title] = 1
	}
	for name, want := range rows {
		row := regexp.MustCompile(`\| ` + name + ` \| 1 \| ` + rate + ` \| ` + rate + ` \| `)
		if got := len(row.FindAll(output, -1)); got != want {
			t.Errorf("%d rows for %s, want %d", got, name, want)
		}
	}
	if t.Failed() || !bytes.Contains(output, []byte("| C | 1 | ")) || !bytes.Contains(output, []byte("| a user's scenario | 1 | ")) {
		t.Errorf("the output is incomplete:\n%s", output)
	}
}

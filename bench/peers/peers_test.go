package main

import (
	"bytes"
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
	"github.com/atomstress/atomstress/internal/measure/buildinfo"
	"github.com/atomstress/atomstress/internal/measure/child"
	"github.com/atomstress/atomstress/internal/measure/crew"
	"github.com/atomstress/atomstress/internal/measure/slice"
	"github.com/atomstress/atomstress/internal/testing/pgcluster"
	"github.com/atomstress/atomstress/internal/testing/testenv"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/topology"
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
	job := child.Job{
		Scenario: "lwlock", Variants: []child.Variant{{Params: map[string]string{"reads": "90", "hold": "200ns", "think": "1us"}}},
		Crew:        crew.Config{Seats: []crew.Seat{{CPU: 4}, {CPU: 6}, {CPU: 4}}},
		Calibration: 1000,
	}
	if got, want := settingsOf(job).String(), "90 200 1000 4 6 4"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if buildinfo.Harness != mirroredHarness {
		t.Error("the harness has changed: bring c/harness.h into line, then raise mirroredHarness")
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
	machine, err := topology.Read("")
	if err != nil || runtime.GOOS != "linux" {
		t.Skip("needs Linux")
	}
	binary := filepath.Join(t.TempDir(), "bare")
	if _, err := output(t.Context(), testenv.Program(t, "gcc"), "-O2", "-Wall", "-Werror", "-pthread", "-o", binary, "c/bare.c"); err != nil {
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
	_, err = running.turn(slice.Order{Length: 200 * time.Millisecond})
	if err := errors.Join(err, running.stop()); err != nil {
		t.Error(err)
	}
}

func TestEverySectionRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("builds two programs and starts a server")
	}
	testenv.Program(t, "gcc")
	if _, err := pgcluster.BinDir(); err != nil {
		testenv.Missing(t, "PostgreSQL")
	}
	if _, err := (&bench{options: options{Sections: []string{"postgres"}}}).findTools(t.Context()); err != nil {
		testenv.Missing(t, err.Error())
	}
	peers := exec.Command(testenv.Build(t, "./bench/peers"), "--workers=1", "--reads=90", "--work=200ns", "--runs=2", "--cell-time=100ms")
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

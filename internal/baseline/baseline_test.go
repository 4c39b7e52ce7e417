package baseline

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

func save(t *testing.T, dir string, r *results.Result, mode Mode) (Saved, *results.Result) {
	t.Helper()
	saved, err := Save(dir, "", r, mode)
	if err != nil {
		t.Fatal(err)
	}
	stored, err := results.ReadFile(saved.Path)
	if err != nil {
		t.Fatal(err)
	}
	return saved, stored
}

func TestServerBaselineIsSmallAndJudgesAlike(t *testing.T) {
	dir, full := t.TempDir(), testutil.Server(1).Result()
	saved, stored := save(t, dir, full, Create)
	t.Logf("%d bytes", saved.Bytes)
	if !saved.Condensed || saved.Bytes >= SizeGoal || len(stored.Series) != len(full.Series) {
		t.Fatalf("%+v with %d series", saved, len(stored.Series))
	}
	for _, change := range compare.Results(stored, full, compare.Options{}).Changes {
		if math.Abs(change.Value) > 1e-12 {
			t.Fatalf("condensing moved %v by %g", change.Cell, change.Value)
		}
	}
	if _, err := Save(dir, "", full, AddDay); err == nil || !strings.Contains(err.Error(), "already holds") {
		t.Errorf("adding the result to its condensed self: %v", err)
	}
}

func TestCondenseKeepsTotalsAndAllElse(t *testing.T) {
	s := results.Series{Run: 2, Variant: "a", Ops: []uint64{3, 0, 4}, NS: []int64{2e6, 9e6, 2e6}, Idle: 1, Doubts: []string{"unsettled"}, Stage: 1, Day: 3}
	huge := results.Series{Ops: []uint64{1 << 63, 1 << 63}, NS: []int64{1, 1}}
	got := condense(&results.Result{Series: []results.Series{s, huge}}).Series
	if s.Ops, s.NS = []uint64{7}, []int64{13e6}; !reflect.DeepEqual(got, []results.Series{s, huge}) {
		t.Errorf("condensed to %+v", got)
	}
}

func TestDaysAreJoinedAndReplaced(t *testing.T) {
	dir := t.TempDir()
	for day := range 3 {
		saved, stored := save(t, dir, testutil.Small(uint64(day)).Result(), AddDay)
		if saved.Days != day+1 || saved.Condensed || len(stored.Series) != 96*(day+1) || stored.Series[96*day].Day != day {
			t.Fatalf("day %d: %+v with %d series", day, saved, len(stored.Series))
		}
	}
	saved, _ := save(t, dir, testutil.Small(7).Result(), Replace)
	files, err := List(dir)
	if saved.Days != 1 || err != nil || !slices.Equal(files, []File{{"synthetic-1s-2c", "default", saved.Path}}) {
		t.Errorf("%+v, listed as %v, %v", saved, files, err)
	}
}

func TestRefusalsLeaveTheBaselineAlone(t *testing.T) {
	dir := t.TempDir()
	saved, _ := save(t, dir, testutil.Small(1).Result(), Create)
	before, _ := os.ReadFile(saved.Path)
	for _, tc := range []struct {
		name    string
		mode    Mode
		edit    func(*results.Result)
		mention string
	}{
		{"", Create, func(*results.Result) {}, "--force"},
		{"../up", Create, func(*results.Result) {}, "cannot name"},
		{"", Replace, func(r *results.Result) { r.Series = nil }, "no measurements"},
		{"", Replace, func(r *results.Result) { r.Complete = false }, "--resume"},
		{"", Replace, func(r *results.Result) { r.Header.Plan.Sequential = true }, "atomstress compare"},
		{"", Replace, func(r *results.Result) { r.Header.Machine.Class = "" }, "machine class"},
		{"", AddDay, func(r *results.Result) { r.Header.Machine.Kernel = "7.1" }, "kernel"},
		{"", AddDay, func(r *results.Result) { r.Header.Plan.Calibration = 9 }, "--plan"},
		{"", AddDay, func(r *results.Result) { r.Series = r.Series[:24] }, "different points"},
		{"", AddDay, func(r *results.Result) { *r = *testutil.Small(1).Result() }, "already holds"},
		{"", AddDay, func(r *results.Result) { scale(r, "tuned", 0.9) }, "--force"},
		{"", AddDay, func(r *results.Result) { scale(r, "tuned", 1.2) }, "--widen"},
	} {
		r := testutil.Small(2).Result()
		tc.edit(r)
		if _, err := Save(dir, tc.name, r, tc.mode); err == nil || !strings.Contains(err.Error(), tc.mention) {
			t.Errorf("want a refusal that mentions %q, got %v", tc.mention, err)
		}
		if after, err := os.ReadFile(saved.Path); err != nil || !bytes.Equal(before, after) {
			t.Fatalf("the refusal that mentions %q changed the file", tc.mention)
		}
	}
}

func scale(r *results.Result, variant string, factor float64) *results.Result {
	for _, s := range r.Series {
		for i := range s.Ops {
			if s.Variant == variant {
				s.Ops[i] = uint64(float64(s.Ops[i]) * factor)
			}
		}
	}
	return r
}

func TestConcurrentDaysAreAllKept(t *testing.T) {
	dir := t.TempDir()
	var saves sync.WaitGroup
	for day := range 5 {
		saves.Go(func() {
			r := testutil.Small(uint64(day)).Result()
			r.Header.Tool.Commit = fmt.Sprint(day)
			if _, err := Save(dir, "", r, AddDay); err != nil {
				t.Error(err)
			}
		})
	}
	saves.Wait()
	_, stored := save(t, dir, scale(testutil.Small(9).Result(), "tuned", 0.5), Widen)
	var commits []string
	for _, day := range Days(stored) {
		commits = append(commits, day.Commit)
	}
	if slices.Sort(commits); !slices.Equal(commits, []string{"", "0", "1", "2", "3", "4"}) {
		t.Errorf("the days are of the commits %q", commits)
	}
}

func TestAddFindsAGzippedBaselineUnderAFormerClass(t *testing.T) {
	dir, first := t.TempDir(), testutil.Small(1).Result()
	plain, _ := save(t, dir, first, Create)
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	if err := errors.Join(results.Write(zipper, first), zipper.Close(), os.WriteFile(plain.Path+".gz", zipped.Bytes(), 0o666), os.Remove(plain.Path)); err != nil {
		t.Fatal(err)
	}
	second := testutil.Small(2).Result()
	second.Header.Machine.FormerClass, second.Header.Machine.Class = first.Header.Machine.Class, "renamed"
	saved, _ := save(t, dir, second, AddDay)
	if content, _ := os.ReadFile(saved.Path); saved.Path != plain.Path+".gz" || saved.Days != 2 || content[0] != 0x1f {
		t.Errorf("saved %d days in %s", saved.Days, saved.Path)
	}
}

func TestTimelineHasEachDayOnceInOrder(t *testing.T) {
	day := func(n int) *results.Result {
		r := testutil.Small(uint64(n)).Result()
		r.Header.Started, r.Header.Tool.Commit = fmt.Sprintf("2026-01-0%dT00:00:00Z", n), fmt.Sprint(n)
		return r
	}
	both, err := join(day(1), day(3), false)
	if err != nil {
		t.Fatal(err)
	}
	foreign := day(4)
	foreign.Header.Tool.Harness++
	timeline, leftOut := Timeline([]*results.Result{foreign, day(1), condense(both), day(2)})
	commits := ""
	for _, d := range Days(timeline) {
		commits += d.Commit
	}
	if commits != "123" || leftOut != 1 || len(timeline.Series) != 3*96 {
		t.Errorf("commits %s in %d series, and %d left out", commits, len(timeline.Series), leftOut)
	}
}

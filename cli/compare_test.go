package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

// verdictFixture writes a made-up result in which "tuned" runs at a fraction of
// its usual speed.
func verdictFixture(t *testing.T, seed uint64, tuned, noise float64) string {
	t.Helper()
	s := testutil.Small(seed)
	rate := s.Rate
	s.RunNoise = noise
	s.Rate = func(p results.Point, variant string) float64 {
		if variant == "tuned" {
			return tuned * rate(p, variant)
		}
		return rate(p, variant)
	}
	var file bytes.Buffer
	if err := results.Write(&file, s.Result()); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), results.FileName)
	if err := os.WriteFile(path, file.Bytes(), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestCompareCommand(t *testing.T) {
	old, same := verdictFixture(t, 1, 1, 0.005), verdictFixture(t, 2, 1, 0.005)
	slower, noisy := verdictFixture(t, 3, 0.9, 0.005), verdictFixture(t, 4, 1, 0.3)
	torn := verdictFixture(t, 5, 1, 0.005)
	if err := os.Truncate(torn, 30_000); err != nil {
		t.Fatal(err)
	}
	for _, tc := range []struct {
		args []string
		code int
		want string
	}{
		{[]string{old, same}, exitOK, "No regression"},
		{[]string{old, slower}, exitRegression, "4 slower"},
		{[]string{old, slower, "--threshold", "20%"}, exitOK, "20%"},
		{[]string{old, slower, "--unsure", "pass", "--markdown"}, exitRegression, "| slower | -"},
		{[]string{old, noisy, "--json"}, exitCannotJudge, `"reason": "too-noisy"`},
		{[]string{old, noisy, "--unsure", "pass"}, exitOK, "too noisy"},
		{[]string{torn, same, "--unsure", "pass"}, exitCannotJudge, "truncated"},
		{[]string{old, "absent"}, exitUsage, "absent"},
		{[]string{old, same, "--json", "--markdown"}, exitUsage, "--markdown"},
		{[]string{old, same, "--unsure", "maybe"}, exitUsage, "pass"},
		{[]string{old, same, "--threshold", "0.5"}, exitUsage, "such as 5%"},
		{[]string{old, same, "--threshold", "0%"}, exitUsage, "such as 5%"},
		{[]string{old, same, "--threshold=-5%"}, exitUsage, "such as 5%"},
		{[]string{old, same, "--threshold", "100%"}, exitUsage, "such as 5%"},
		{[]string{old, same, "--threshold", "NaN%"}, exitUsage, "such as 5%"},
	} {
		code, stdout, stderr := invoke(t, append([]string{"compare"}, tc.args...)...)
		if code != tc.code || !strings.Contains(stdout+stderr, tc.want) {
			t.Errorf("%v: exit %d, want %d and %q in\n%s%s", tc.args[1:], code, tc.code, tc.want, stdout, stderr)
		}
	}
}

func TestBaselineCommands(t *testing.T) {
	dir, monday, tuesday := t.TempDir(), verdictFixture(t, 1, 1, 0.005), verdictFixture(t, 2, 1, 0.005)
	slower := verdictFixture(t, 3, 0.8, 0.005)
	for _, step := range []struct {
		args []string
		code int
		want string
	}{
		{[]string{"list"}, exitOK, "no baselines"},
		{[]string{"save", monday, "--name", "nightly"}, exitOK, filepath.Join("synthetic-1s-2c", "nightly.jsonl")},
		{[]string{"save", tuesday, "--name", "nightly"}, exitUsage, "--add"},
		{[]string{"save", tuesday, "--name", "nightly", "--add", "--force"}, exitUsage, "--force"},
		{[]string{"save", tuesday, "--name", "nightly", "--add"}, exitOK, "2 days"},
		{[]string{"list"}, exitOK, "synthetic-1s-2c  nightly     2"},
		{[]string{"save", slower, "--name", "nightly", "--add"}, exitUsage, "Accept the new level with --force"},
		{[]string{"save", slower, "--name", "nightly", "--add", "--widen"}, exitOK, "cannot judge 4 points"},
		{[]string{"history", "--out", t.TempDir()}, exitOK, "history-lwlock.png"},
		{[]string{"history", "--name", "weekly"}, exitUsage, "baseline list"},
		{[]string{"save", monday, "--name", "nigthly", "--add"}, exitOK, "starts a new one; this machine also has nightly"},
		{[]string{"save", monday, "--name", "weekly"}, exitOK, "does not know its commit"},
	} {
		code, stdout, stderr := invoke(t, append(append([]string{"baseline"}, step.args...), "--dir", dir)...)
		if code != step.code || !strings.Contains(stdout+stderr, step.want) {
			t.Errorf("%v: exit %d, want %d and %q in\n%s%s", step.args, code, step.code, step.want, stdout, stderr)
		}
	}
}

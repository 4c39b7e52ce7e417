package promises_test

import (
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/results"
)

// checkAgainst interleaves this tree with the release, whose lwlock scenario
// lacks some of today's parameters. Any verdict will do.
func (source trees) checkAgainst(t *testing.T) {
	t.Setenv("GOCACHE", strings.TrimSpace(runGo(t, source.new, "env", "GOCACHE")))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	out := t.TempDir()
	_, err := try(source.new, source.program, "sweep", "lwlock", "--variants=tuned", "--workers=1", "--against", release,
		"--runs=2", "--time=2s", "--no-plots", "--no-profile", "--out", out)
	const regression, cannotJudge = 1, 4
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && !(ok && slices.Contains([]int{regression, cannotJudge}, exit.ExitCode())) {
		t.Fatal(err)
	}
	old, oldErr := results.ReadFile(filepath.Join(out, "old.jsonl"))
	new, newErr := results.ReadFile(out)
	if err := errors.Join(oldErr, newErr); err != nil {
		t.Fatal(err)
	}
	if was, is := old.Header.Tool, new.Header.Tool; !strings.HasPrefix(was.Commit, release) || was.Binary == is.Binary || was.Harness != is.Harness {
		t.Errorf("the builds are %+v and %+v", was, is)
	}
	if !old.Complete || !slices.ContainsFunc(old.Series, func(s results.Series) bool { return s.Variant == "tuned" && slices.Max(s.Ops) > 0 }) {
		t.Errorf("the release was not measured: %+v", old.Series)
	}
}

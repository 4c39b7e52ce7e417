package scenarios

import (
	"maps"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/results"
)

// pgbenchCounts runs an instrumented slice of a variant, with no waiting about.
func pgbenchCounts(t *testing.T, v Variant, workers int, set map[string]string) results.Counts {
	t.Helper()
	const each = 100
	params := map[string]string{"think": "1us", "flush": "0"}
	maps.Copy(params, set)
	env := testEnv(builtinNamed("pgbench"), workers, params)
	env.Instrumented = true
	load := exercise(v, env, each)
	if err := load.Check(uint64(workers * each)); err != nil {
		t.Errorf("%s with %v: %v", v.Name, set, err)
	}
	if load.Check(uint64(workers*each+1)) == nil {
		t.Error("a lost transaction passed")
	}
	return load.Counts()
}

func TestPgbenchNegativeControls(t *testing.T) {
	for _, v := range builtinNamed("pgbench").Variants {
		for site := range pgbenchCounts(t, v, 16, map[string]string{"script": "select-only"}).Sites {
			if site != "attempt" && site != "release" && site != "pin" && site != "unpin" {
				t.Errorf("%s: select-only reached %s", v.Name, site)
			}
		}
		if alone := pgbenchCounts(t, v, 1, nil); alone.Enqueues+alone.Parks != 0 || alone.Locks["WALInsert"].Calls == 0 {
			t.Errorf("%s: one client should write without waiting, but counted %+v", v.Name, alone)
		}
	}
}

func TestPgbenchUnderEachLockOption(t *testing.T) {
	for _, option := range []string{"add=strategy", "dequeue=three-state", "shared=fetch-add", "refusal=load", "spin=16", "wakeup=once"} {
		name, value, _ := strings.Cut(option, "=")
		pgbenchCounts(t, builtinNamed("pgbench").Variants[0], 8, map[string]string{name: value, "flush": "1us"})
	}
}

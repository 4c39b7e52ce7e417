package promises_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const module = "github.com/atomstress/atomstress"

func (source trees) checkNames(t *testing.T) {
	apidiff := strings.TrimSpace(runGo(t, source.new, "tool", "-modfile=tools/go.mod", "-n", "apidiff"))
	old := filepath.Join(t.TempDir(), "old")
	run(t, source.old, apidiff, "-m", "-w", old, module)
	// It exits with 0 whatever it finds.
	if changes := run(t, source.new, apidiff, "-m", "-incompatible", old, module); changes != "" {
		t.Errorf("incompatible with %s:\n%s", release, changes)
	}
}

// checkExamples upgrades the release's examples to this tree, as their user would.
func (source trees) checkExamples(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(source.old, "examples"))); err != nil {
		t.Fatal(err)
	}
	// With this tree's checksums, the upgrade need not ask the network for any.
	sums, err := os.ReadFile(filepath.Join(source.new, "go.sum"))
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "go.sum"), sums, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	runGo(t, dir, "mod", "edit", "-replace", module+"="+source.new)
	runGo(t, dir, "test", "-mod=mod", "./...")

	// Each program sweeps the scenarios that it adds, or whose variants it changes.
	builtin := scenariosOf(t, source.program)
	for _, main := range glob(t, dir, "*", "main.go") {
		program, swept := build(t, dir, "./"+filepath.Base(filepath.Dir(main))), false
		for name, s := range scenariosOf(t, program) {
			if s.listed != builtin[name].listed {
				run(t, t.TempDir(), program, "sweep", name, "--workers=2", "--runs=1", "--time=2s", "--no-plots")
				swept = true
			}
		}
		if !swept {
			t.Errorf("%s offers nothing of its own", main)
		}
	}
}

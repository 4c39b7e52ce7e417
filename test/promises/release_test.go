// Package promises_test holds this tree to what the last release offered. It
// takes that release from the repository's history.
package promises_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/testutil"
)

// release is the commit or tag of the last release.
const release = "ca9b50d"

// trees are the directories of the release and of the working tree.
type trees struct {
	old, new string
	// program is atomstress, built from the working tree.
	program string
}

// The checks are subtests so that they share one copy of the release, and so
// what the compiler has made of it.
func TestPromises(t *testing.T) {
	if testing.Short() {
		t.Skip("builds the last release")
	}
	source := trees{old: checkOut(t), new: testutil.Root(t)}
	source.program = build(t, source.new, "./cmd/atomstress")
	t.Run("exported names", source.checkNames)
	t.Run("examples", source.checkExamples)
	t.Run("results", source.checkResults)
	t.Run("command line", source.checkCommandLine)
	t.Run("as a revision", source.checkAgainst)
}

func checkOut(t *testing.T) (dir string) {
	git, root := testutil.Program(t, "git"), testutil.Root(t)
	if _, err := try(root, git, "cat-file", "-e", release+"^{commit}"); err != nil {
		testutil.Missing(t, "a git history that reaches "+release)
	}
	packed := []byte(run(t, root, git, "archive", "--format=zip", release))
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if dir = t.TempDir(); err == nil {
		err = os.CopyFS(dir, archive)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// try returns a program's standard output, or an error that holds all it printed.
func try(dir, program string, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s%s", filepath.Base(program), strings.Join(args, " "), err, &stdout, &stderr)
	}
	return stdout.String(), nil
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	output, err := try(dir, program, args...)
	if err != nil {
		t.Fatal(err)
	}
	return output
}

func runGo(t *testing.T, dir string, args ...string) string {
	t.Helper()
	return run(t, dir, testutil.Program(t, "go"), args...)
}

// build compiles a main package of the module in dir.
func build(t *testing.T, dir, pkg string) (binary string) {
	t.Helper()
	binary = filepath.Join(t.TempDir(), filepath.Base(pkg)+".exe")
	runGo(t, dir, "build", "-o", binary, pkg)
	return binary
}

func glob(t *testing.T, elements ...string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(elements...))
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing matches %s: %v", filepath.Join(elements...), err)
	}
	return paths
}

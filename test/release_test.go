package test

import (
	"archive/zip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/testutil"
)

// release is the commit or tag of the last release.
const release = "5da7e33"

// checkOut unpacks some paths of a commit of this repository into a new folder.
func checkOut(t *testing.T, commit string, paths ...string) (dir string) {
	t.Helper()
	git, root := testutil.Program(t, "git"), testutil.Root(t)
	if exec.Command(git, "-C", root, "cat-file", "-e", commit+"^{commit}").Run() != nil {
		testutil.Missing(t, "a git history that reaches "+commit)
	}
	packed := filepath.Join(t.TempDir(), "tree.zip")
	run(t, root, append([]string{git, "archive", "--output", packed, commit}, paths...)...)
	archive, err := zip.OpenReader(packed)
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	dir = t.TempDir()
	if err := os.CopyFS(dir, archive); err != nil {
		t.Fatal(err)
	}
	return dir
}

// documented lists the release's files, outside examples/, that show users how to
// call the names that are promised to stay.
var documented = []string{
	"atomics/example_test.go", "bufstate/example_test.go", "cli/example_test.go", "locktest/example_test.go",
	"lwlock/example_test.go", "results/example_test.go", "rivals/rivals_test.go", "scenarios/example_test.go", "sweep/example_test.go",
}

// TestLastReleasesProgramsStillWork upgrades a module that holds all the release's
// documented programs to this tree, as its user would.
func TestLastReleasesProgramsStillWork(t *testing.T) {
	testutil.Long(t)
	tool, root := testutil.Program(t, "go"), testutil.Root(t)
	old := checkOut(t, release, append([]string{"examples", "README.md", "docs"}, documented...)...)
	user := filepath.Join(old, "examples")
	for _, file := range documented {
		writeText(t, filepath.Join(user, file), readText(t, filepath.Join(old, file)))
	}
	writeSnippets(t, append(glob(t, old, "docs", "*.md"), filepath.Join(old, "README.md")), filepath.Join(user, "manual"))
	// With this tree's checksums, the upgrade need not ask the network for any.
	writeText(t, filepath.Join(user, "go.sum"), readText(t, filepath.Join(root, "go.sum")))
	run(t, user, tool, "mod", "edit", "-replace", module+"="+root)

	t.Log(run(t, user, tool, "test", "-mod=mod", "-vet=off", "./..."))
	sweepCounter(t, build(t, user, "counter"), t.TempDir())
	sweepAddlock(t, build(t, user, "addlock"))
	sweepAddlock(t, build(t, user, "manual"))
}

var (
	goBlock    = regexp.MustCompile("(?s)```go\n(.*?)```")
	importLine = regexp.MustCompile(`^import .*\s+`)
	// placeholder stands in testdata/manual for the snippet that begins with its text.
	placeholder = regexp.MustCompile(`// SNIPPET (.*)`)
)

// writeSnippets copies testdata/manual to dir, with the pages' Go snippets in their places.
func writeSnippets(t *testing.T, pages []string, dir string) {
	unplaced := map[string]bool{}
	for _, page := range pages {
		for _, block := range goBlock.FindAllStringSubmatch(readText(t, page), -1) {
			// The surroundings have the imports.
			unplaced[importLine.ReplaceAllString(block[1], "")] = true
		}
	}
	for _, file := range glob(t, "testdata", "manual", "*.go") {
		writeText(t, filepath.Join(dir, filepath.Base(file)), placeholder.ReplaceAllStringFunc(readText(t, file), func(line string) string {
			for snippet := range unplaced {
				if strings.HasPrefix(snippet, placeholder.FindStringSubmatch(line)[1]) {
					delete(unplaced, snippet)
					return snippet
				}
			}
			t.Fatalf("%s: the manual of %s has nothing for %s", file, release, line)
			return ""
		}))
	}
	for snippet := range unplaced {
		t.Errorf("testdata/manual has no place for:\n%s", snippet)
	}
}

func TestSweepAgainstLastRelease(t *testing.T) {
	testutil.Long(t)
	checkOut(t, release, "go.mod")
	root, out := testutil.Root(t), t.TempDir()
	// The build of the release must not stay in the user's cache, but Go's own cache is wanted.
	t.Setenv("GOCACHE", strings.TrimSpace(run(t, root, testutil.Program(t, "go"), "env", "GOCACHE")))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	runExpecting(t, anyVerdict, root, atomstress(t), "sweep", "lwlock", "--variants=tuned", "--workers=1", "--against", release,
		"--runs=2", "--no-plots", "--no-profile", "--out", out)
	oldPath := filepath.Join(out, "old.jsonl")
	old := readResult(t, oldPath)
	if was, is := old.Header.Tool, readResult(t, out).Header.Tool; !strings.HasPrefix(was.Commit, release) || was.Binary == is.Binary || was.Harness != is.Harness {
		t.Errorf("the builds are %+v and %+v", was, is)
	}
	if !old.Complete {
		t.Error("the release's result is unfinished")
	}
	expectSeries(t, oldPath, "kernel", "tuned")
}

package baseline

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/testutil"
)

var greeter = Program{pkg: "example.com/greet/cmd", module: "example.com/greet", linking: []string{"-buildvcs=false"}}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
		t.Fatal(err)
	}
}

func greet(t *testing.T, repo Repository, word string) {
	write(t, filepath.Join(string(repo), "inner", "cmd", "main.go"), `package main; import "example.com/beside"; func main() { print("`+word+`", beside.Mark) }`)
}

// twoCommits makes a repository whose module lies in a subdirectory and depends
// on a directory beside the repository.
func twoCommits(t *testing.T) (repo Repository, first string) {
	testutil.Program(t, "git")
	testutil.Program(t, "go")
	t.Setenv("GOCACHE", strings.TrimSpace(must(execute(t.Context(), ".", nil, "go", "env", "GOCACHE"))))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	top := must(filepath.EvalSymlinks(t.TempDir()))
	repo = Repository(filepath.Join(top, "my repo"))
	write(t, filepath.Join(top, "beside", "go.mod"), "module example.com/beside\n")
	write(t, filepath.Join(top, "beside", "mark.go"), `package beside; const Mark = "!"`)
	write(t, filepath.Join(string(repo), "inner", "go.mod"), "module example.com/greet\ngo 1.26\nrequire example.com/beside v0.0.0\nreplace example.com/beside => ../../beside\n")
	must(repo.Git(t.Context(), "init"))
	for _, word := range []string{"old", "new"} {
		greet(t, repo, word)
		must(repo.Git(t.Context(), "add", "."))
		must(repo.Git(t.Context(), "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", word))
	}
	return repo, must(repo.Resolve(t.Context(), "HEAD~1"))
}

func TestBuildIsOfTheCommitAndIsKept(t *testing.T) {
	repo, first := twoCommits(t)
	greet(t, repo, "uncommitted")
	state := func() string {
		return must(repo.Git(t.Context(), "status", "--porcelain=v2", "--branch")) + must(repo.Git(t.Context(), "worktree", "list"))
	}
	before, compiled := state(), 0
	t.Setenv("GIT_DIR", filepath.Join(string(repo), ".git")) // as in a hook
	for range 2 {
		b := must(greeter.Build(t.Context(), repo, first, func() { compiled++ }))
		if said := string(must(exec.Command(b.Path).CombinedOutput())); said != "old!" || len(b.Caveats) != 1 {
			t.Errorf("it said %q, with the caveats %q", said, b.Caveats)
		}
	}
	if after := state(); compiled != 1 || after != before {
		t.Errorf("compiled %d times, and the repository went from\n%s to\n%s", compiled, before, after)
	}
	if _, err := (Program{module: "example.com/other"}).Build(t.Context(), repo, first, func() {}); err == nil || !strings.Contains(err.Error(), "no module example.com/other") {
		t.Errorf("another module: %v", err)
	}
}

func TestAFileSuppliesOnlyACommitID(t *testing.T) {
	repo, first := twoCommits(t)
	must(repo.Git(t.Context(), "branch", "deadbeef"))
	shallow := Repository(t.TempDir())
	must(shallow.Git(t.Context(), "clone", "--depth=1", "file://"+filepath.ToSlash(string(repo)), "."))
	if id := must(repo.Stored(t.Context(), first[:12])); id != first {
		t.Errorf("%s resolved to %s", first[:12], id)
	}
	for commit, mention := range map[string]string{
		"": "--commit", "HEAD": "hexadecimal", "--help": "hexadecimal", first + "\n": "hexadecimal", first + "~1": "hexadecimal",
		first + "+modified": "uncommitted", "deadbeef": "branch or tag", "0123456789ab": "fetch it",
	} {
		if _, err := repo.Stored(t.Context(), commit); err == nil || !strings.Contains(err.Error(), mention) {
			t.Errorf("%q: want a mention of %q, got %v", commit, mention, err)
		}
	}
	if _, err := shallow.Stored(t.Context(), first); err == nil || !strings.Contains(err.Error(), "--unshallow") {
		t.Errorf("a shallow clone: %v", err)
	}
}

func TestCommitOfAnUnstampedBuild(t *testing.T) {
	repo, _ := twoCommits(t)
	t.Chdir(filepath.Join(string(repo), "inner"))
	must(greeter.goCommand(t.Context(), ".", "build", "-buildvcs=false", "-o", "program", greeter.pkg))
	checksum := must(fileChecksum("program"))
	write(t, filepath.Join("cmd", "result.jsonl"), "no source")
	if commit, err := greeter.Commit(t.Context(), checksum); err != nil || commit != must(repo.Resolve(t.Context(), "HEAD")) {
		t.Errorf("got %q, %v", commit, err)
	}
	must(repo.Git(t.Context(), "checkout", "HEAD~1"))
	if _, err := greeter.Commit(t.Context(), checksum); err == nil || !strings.Contains(err.Error(), "does not build to") {
		t.Errorf("a stale program: %v", err)
	}
	greet(t, repo, "new")
	if _, err := greeter.Commit(t.Context(), checksum); err == nil || !strings.Contains(err.Error(), "uncommitted") {
		t.Errorf("an uncommitted source: %v", err)
	}
}

func TestAMissingToolchainIsNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := Running(); err == nil || !strings.Contains(err.Error(), "Go toolchain") {
		t.Errorf("go: %v", err)
	}
	if _, err := OpenRepository(t.Context(), "."); err == nil || !strings.Contains(err.Error(), "install") {
		t.Errorf("git: %v", err)
	}
}

package baseline

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

var greeter = program{pkg: "example.com/greet/cmd", module: "example.com/greet", dependencies: []string{"example.com/beside"}}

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
	write(t, filepath.Join(string(repo), "inner", "cmd", "main.go"), `package main; import "example.com/beside"; var linked string; func main() { print("`+word+`", beside.Mark, linked) }`)
}

func commitAll(t *testing.T, repo Repository) string {
	must(repo.git(t.Context(), "add", "-A"))
	must(repo.git(t.Context(), "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "a change"))
	return must(repo.Resolve(t.Context(), "HEAD"))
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
	must(repo.git(t.Context(), "init"))
	for _, word := range []string{"old", "new"} {
		greet(t, repo, word)
		commitAll(t, repo)
	}
	return repo, must(repo.Resolve(t.Context(), "HEAD~1"))
}

func TestBuildIsOfTheCommitAndIsKept(t *testing.T) {
	repo, first := twoCommits(t)
	greet(t, repo, "uncommitted")
	state := func() string {
		return must(repo.git(t.Context(), "status", "--porcelain=v2", "--branch")) + must(repo.git(t.Context(), "worktree", "list"))
	}
	before, compiled := state(), 0
	t.Setenv("GIT_DIR", filepath.Join(string(repo), ".git")) // as in a hook
	for range 2 {
		b := must(greeter.build(t.Context(), repo, first, func(string) { compiled++ }))
		if said := string(must(exec.Command(b.Path).CombinedOutput())); said != "old!" || len(b.Caveats) != 1 || !slices.Equal(b.Outside, greeter.dependencies) {
			t.Errorf("it said %q, with the caveats %q", said, b.Caveats)
		}
	}
	if after := state(); compiled != 1 || after != before {
		t.Errorf("compiled %d times, and the repository went from\n%s to\n%s", compiled, before, after)
	}
	if _, err := (program{module: "example.com/other"}).build(t.Context(), repo, first, func(string) {}); err == nil || !strings.Contains(err.Error(), "no module example.com/other") {
		t.Errorf("another module: %v", err)
	}
}

func TestAFileSuppliesOnlyACommitID(t *testing.T) {
	repo, first := twoCommits(t)
	must(repo.git(t.Context(), "branch", "deadbeef"))
	shallow := Repository(t.TempDir())
	must(shallow.git(t.Context(), "clone", "--depth=1", "file://"+filepath.ToSlash(string(repo)), "."))
	if id := must(repo.stored(t.Context(), first[:12])); id != first {
		t.Errorf("%s resolved to %s", first[:12], id)
	}
	for commit, mention := range map[string]string{
		"": "--commit", "HEAD": "hexadecimal", "--help": "hexadecimal", first + "\n": "hexadecimal", first + "~1": "hexadecimal",
		first + "+modified": "uncommitted", "deadbeef": "branch or tag", "0123456789ab": "fetch it",
	} {
		if _, err := repo.stored(t.Context(), commit); err == nil || !strings.Contains(err.Error(), mention) {
			t.Errorf("%q: want a mention of %q, got %v", commit, mention, err)
		}
	}
	if _, err := shallow.stored(t.Context(), first); err == nil || !strings.Contains(err.Error(), "--unshallow") {
		t.Errorf("a shallow clone: %v", err)
	}
}

func TestCommitOfAnUnstampedBuild(t *testing.T) {
	repo, _ := twoCommits(t)
	t.Chdir(filepath.Join(string(repo), "inner"))
	must(greeter.goCommand(t.Context(), ".", "build", "-buildvcs=false", "-o", "program", greeter.pkg))
	checksum := must(fileChecksum("program"))
	write(t, filepath.Join("cmd", "result.jsonl"), "no source")
	if commit, err := greeter.commit(t.Context(), checksum); err != nil || commit != must(repo.Resolve(t.Context(), "HEAD")) {
		t.Errorf("got %q, %v", commit, err)
	}
	must(repo.git(t.Context(), "checkout", "HEAD~1"))
	if _, err := greeter.commit(t.Context(), checksum); err == nil || !strings.Contains(err.Error(), "does not build to") {
		t.Errorf("a stale program: %v", err)
	}
	greet(t, repo, "new")
	if _, err := greeter.commit(t.Context(), checksum); err == nil || !strings.Contains(err.Error(), "uncommitted") {
		t.Errorf("an uncommitted source: %v", err)
	}
}

func TestAMissingToolchainIsNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := running(); err == nil || !strings.Contains(err.Error(), "Go toolchain") {
		t.Errorf("go: %v", err)
	}
	if _, err := OpenRepository(t.Context(), "."); err == nil || !strings.Contains(err.Error(), "install") {
		t.Errorf("git: %v", err)
	}
}

// In each repository the dependency says "!" at the commit, and "?" today.
func TestOrdinaryRepositoriesAreRebuilt(t *testing.T) {
	replace := func(t *testing.T, repo Repository, target string) {
		must(execute(t.Context(), filepath.Join(string(repo), "inner"), nil, "go", "mod", "edit", "-replace=example.com/beside="+target))
	}
	change := func(t *testing.T, dir string) {
		write(t, filepath.Join(dir, "mark.go"), `package beside; const Mark = "?"`)
	}
	// inside moves the dependency into the repository, and changes it after a commit.
	inside := func(t *testing.T, repo Repository, beside, target string) string {
		if err := os.Rename(beside, filepath.Join(string(repo), "lib")); err != nil {
			t.Fatal(err)
		}
		replace(t, repo, target)
		commit := commitAll(t, repo)
		change(t, filepath.Join(string(repo), "lib"))
		commitAll(t, repo)
		return commit
	}
	for name, prepare := range map[string]func(t *testing.T, repo Repository, beside string) (Repository, string){
		"vendored": func(t *testing.T, repo Repository, beside string) (Repository, string) {
			must(execute(t.Context(), filepath.Join(string(repo), "inner"), nil, "go", "mod", "vendor"))
			change(t, beside)
			return repo, commitAll(t, repo)
		},
		"an absolute path into the repository": func(t *testing.T, repo Repository, beside string) (Repository, string) {
			return repo, inside(t, repo, beside, filepath.Join(string(repo), "lib"))
		},
		"partial and sparse": func(t *testing.T, repo Repository, beside string) (Repository, string) {
			commit, clone := inside(t, repo, beside, "../lib"), Repository(t.TempDir())
			must(repo.git(t.Context(), "config", "uploadpack.allowFilter", "true"))
			must(clone.git(t.Context(), "clone", "--filter=blob:none", "--sparse", "file://"+filepath.ToSlash(string(repo)), "."))
			return clone, commit
		},
		"with a submodule": func(t *testing.T, repo Repository, beside string) (Repository, string) {
			must(Repository(beside).git(t.Context(), "init"))
			commitAll(t, Repository(beside))
			must(repo.git(t.Context(), "-c", "protocol.file.allow=always", "submodule", "add", beside, "lib"))
			replace(t, repo, "../lib")
			commit, lib := commitAll(t, repo), filepath.Join(string(repo), "lib")
			change(t, lib)
			commitAll(t, Repository(lib))

			clone := Repository(t.TempDir())
			must(clone.git(t.Context(), "clone", string(repo), "."))
			if _, err := greeter.build(t.Context(), clone, commit, func(string) {}); err == nil || !strings.Contains(err.Error(), "submodule lib") {
				t.Errorf("without the submodule: %v", err)
			}
			return repo, commit
		},
	} {
		t.Run(name, func(t *testing.T) {
			repo, _ := twoCommits(t)
			repo, commit := prepare(t, repo, filepath.Join(string(repo), "..", "beside"))
			p := greeter
			p.flags = describe(&debug.BuildInfo{Settings: []debug.BuildSetting{{Key: "-ldflags", Value: "-X main.linked=alike"}}}).flags
			b, err := p.build(t.Context(), repo, commit, func(string) {})
			if err != nil {
				t.Fatal(err)
			}
			if said := string(must(exec.Command(b.Path).CombinedOutput())); said != "new!alike" || len(b.Caveats) > 0 {
				t.Errorf("it said %q, with the caveats %q", said, b.Caveats)
			}
		})
	}
}

func TestBothBuildsGetTheSameProfile(t *testing.T) {
	with, without := t.TempDir(), t.TempDir()
	own, other := filepath.Join(with, "cmd", "default.pgo"), filepath.Join(without, "default.pgo")
	write(t, own, "")
	write(t, other, "")
	for _, tc := range []struct{ repo, profile, want string }{
		{without, "", "auto"}, {with, "", "off"}, {with, own, "auto"}, {with, "default.pgo", "auto"},
		{with, other, other}, {without, other, other}, {with, "gone.pprof", ""},
	} {
		s := source{program: greeter, repo: Repository(tc.repo)}
		s.profile = describe(&debug.BuildInfo{Settings: []debug.BuildSetting{{Key: "-pgo", Value: tc.profile}}}).profile
		if err := s.chooseProfile(); (err != nil) != (tc.want == "") || err == nil && !slices.Equal(s.flags, []string{"-pgo=" + tc.want}) {
			t.Errorf("%+v: %q, %v", tc, s.flags, err)
		}
	}
}

func TestTheStampOfANestedWorkTreeIsNotBelieved(t *testing.T) {
	repo, first := twoCommits(t)
	nested, beside := filepath.Join(string(repo), "trees", "topic"), filepath.Join(string(repo), "..", "topic")
	for _, dir := range []string{nested, beside} {
		must(repo.git(t.Context(), "worktree", "add", "--detach", dir))
	}
	for dir, believed := range map[string]bool{string(repo): true, beside: true, nested: false, filepath.Join(nested, "inner"): false} {
		t.Chdir(dir)
		if commit, _ := MeasuredCommit(t.Context(), results.Tool{Commit: first}); (commit == first) != believed || sys.InNestedCheckout(".") == believed {
			t.Errorf("in %s, the commit is %q", dir, commit)
		}
	}
}

func TestHistoryFollowsAMovedFolder(t *testing.T) {
	repo, _ := twoCommits(t)
	store := func(folder string, seed uint64) {
		var file bytes.Buffer
		must(0, results.Write(&file, testutil.Small(seed).Result()))
		write(t, filepath.Join(string(repo), folder, "class", "ci.jsonl"), file.String())
		commitAll(t, repo)
	}
	store("baselines", 1)
	store("baselines", 2)
	must(repo.git(t.Context(), "mv", "baselines", "inner/speed ü"))
	commitAll(t, repo)
	store("inner/speed ü", 3)
	shallow := Repository(t.TempDir())
	must(shallow.git(t.Context(), "clone", "--depth=1", "file://"+filepath.ToSlash(string(repo)), "."))
	for clone, want := range map[Repository][]uint64{repo: {1, 2, 2, 3}, shallow: {3}} {
		versions, warnings := Committed(t.Context(), filepath.Join(string(clone), "inner/speed ü/class/ci.jsonl"))
		var seeds []uint64
		for _, r := range versions {
			seeds = append(seeds, r.Header.Plan.Seed)
		}
		if !slices.Equal(seeds, want) || strings.Contains(strings.Join(warnings, ""), "--unshallow") != (clone == shallow) {
			t.Errorf("versions %v, want %v; warnings %q", seeds, want, warnings)
		}
	}
}

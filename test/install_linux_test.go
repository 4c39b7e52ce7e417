package test

import (
	"debug/elf"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/testutil"
)

// clone returns a fresh clone of the last commit, made under a umask.
func clone(t *testing.T, umask string) (dir, commit string) {
	dir = filepath.Join(t.TempDir(), "clone")
	run(t, ".", "sh", "-c", `umask "$0" && git clone -q "$1" "$2"`, umask, testutil.Root(t), dir)
	return dir, strings.TrimSpace(run(t, dir, "git", "rev-parse", "HEAD"))
}

func TestReleaseIsReproducibleAndRuns(t *testing.T) {
	need(t, "git", "tar", "gzip", "sha256sum")
	first, commit := clone(t, "022")
	run(t, first, "scripts/release.sh")
	second, _ := clone(t, "077")
	run(t, "/", "env", "TZ=Asia/Tokyo", "GOAMD64=v3", "CGO_ENABLED=1", filepath.Join(second, "scripts/release.sh"))
	dist := filepath.Join(first, "dist")
	if a, b := readText(t, filepath.Join(dist, "SHA256SUMS")), readText(t, filepath.Join(second, "dist/SHA256SUMS")); a != b {
		t.Errorf("two builds differ:\n%s\n%s", a, b)
	}
	run(t, dist, "sha256sum", "--check", "--strict", "SHA256SUMS")

	home := publicDir(t)
	for arch, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
		name := "atomstress-" + commit[:12] + "-linux-" + arch
		run(t, home, "tar", "-xpzf", filepath.Join(dist, name+".tar.gz"))
		binary := filepath.Join(home, name, "atomstress")
		file, err := elf.Open(binary)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		if file.Machine != machine || slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
			t.Errorf("%s is not a static binary for %v", binary, machine)
		}
		if arch == runtime.GOARCH {
			mainJob(t, binary, commit)
		}
	}
}

func TestGoInstallThroughGitURL(t *testing.T) {
	need(t, "git")
	origin, commit := clone(t, "022")
	settings := strings.Fields(run(t, ".", "go", "env", "GOMODCACHE", "GOPROXY"))
	bin := publicDir(t)
	run(t, bin, "env",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+origin+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module,
		"GIT_ALLOW_PROTOCOL=file", "GOPRIVATE="+module, "GOBIN="+bin, "CGO_ENABLED=0", "GOFLAGS=-trimpath -modcacherw",
		// A cache of its own, filled from the user's, keeps this commit out of that one.
		"GOMODCACHE="+t.TempDir(), "GOPROXY=file://"+settings[0]+"/cache/download,"+settings[1],
		"go", "install", module+"/cmd/atomstress@"+commit)
	run(t, bin, "chmod", "a+rx", "atomstress")
	mainJob(t, filepath.Join(bin, "atomstress"), commit)
}

// mainJob runs the default scenarios as an unprivileged user, with an empty
// environment, far from any checkout.
func mainJob(t *testing.T, binary, commit string) {
	command := []string{"env", "-i", binary}
	if os.Geteuid() == 0 {
		command = append([]string{testutil.Program(t, "setpriv"), "--reuid=65534", "--regid=65534", "--clear-groups"}, command...)
	}
	dir := publicDir(t)
	contains(t, run(t, dir, append(command, "version")...), commit[:12])
	contains(t, run(t, dir, append(command, "sweep", "--workers", "1,2", "--runs", "3")...), "fetch-or", "lwlock", "bufstate")
	plots, _ := filepath.Glob(filepath.Join(dir, "atomstress-out/*/*.png"))
	if len(plots) < 3 {
		t.Fatalf("plots: %v", plots)
	}
	if r := readResult(t, filepath.Dir(plots[0])); !r.Complete || !strings.HasPrefix(r.Header.Tool.Commit, commit[:12]) {
		t.Errorf("complete: %v, commit %q", r.Complete, r.Header.Tool.Commit)
	}
}

// publicDir returns a directory that any user can write, unlike t.TempDir's.
func publicDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "atomstress-test")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	if err := os.Chmod(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	return dir
}

package testutil

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Long skips t, a slow test, unless ATOMSTRESS_LONG is set, as it is in CI.
func Long(t testing.TB) {
	t.Helper()
	if os.Getenv("ATOMSTRESS_LONG") == "" {
		t.Skip("slow: set ATOMSTRESS_LONG=1 to run it")
	}
}

// Missing skips t, or fails it under CI, for lack of what.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI must provide %s", what)
	}
	t.Skipf("needs %s", what)
}

// Program returns the path of a program.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" on PATH")
	}
	return path
}

// Root returns the directory that holds the module's go.mod.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		if filepath.Dir(dir) == dir {
			t.Fatal("no go.mod above the working directory")
		}
		dir = filepath.Dir(dir)
	}
}

// Shared returns a path in the folder of outside test data beside the checkout.
// A clone has no such folder, so t then skips, under CI too.
func Shared(t testing.TB, name string) string {
	t.Helper()
	folder := filepath.Join(Root(t), "..", "shared")
	if _, err := os.Stat(folder); err != nil {
		t.Skipf("needs ../shared/%s beside the checkout", name)
	}
	path := filepath.Join(folder, name)
	if _, err := os.Stat(path); err != nil {
		Missing(t, "../shared/"+name+" beside the checkout")
	}
	return path
}

// Build compiles a main package, named from the module's root, into a static
// binary that lasts for the test.
func Build(t testing.TB, pkg string, env ...string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), filepath.Base(pkg))
	build := exec.Command(Program(t, "go"), "build", "-o", binary, pkg)
	build.Dir = Root(t)
	build.Env = append(append(os.Environ(), "CGO_ENABLED=0"), env...)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go build %s: %v\n%s", pkg, err, output)
	}
	return binary
}

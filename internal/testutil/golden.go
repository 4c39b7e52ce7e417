package testutil

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Golden compares got with the file testdata/golden/name of the package under
// test. With ATOMSTRESS_UPDATE set, it writes that file instead.
func Golden(t testing.TB, name, got string) {
	t.Helper()
	path := filepath.Join(packageDir, "testdata", "golden", name)
	if os.Getenv("ATOMSTRESS_UPDATE") != "" {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(got), 0o666); err != nil {
			t.Fatal(err)
		}
		return
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatalf("%v; ATOMSTRESS_UPDATE=1 writes it", err)
	}
	const end = "\n(the end)"
	wantLines, gotLines := strings.Split(string(want)+end, "\n"), strings.Split(got+end, "\n")
	for i := range min(len(wantLines), len(gotLines)) {
		if gotLines[i] != wantLines[i] {
			t.Errorf("%s:%d differs; if that is meant, run with ATOMSTRESS_UPDATE=1\nwant: %s\n got: %s\nall of it:\n%s", path, i+1, wantLines[i], gotLines[i], got)
			return
		}
	}
}

// packageDir is where the tests started, since one may change directory.
var packageDir, _ = os.Getwd()

package main

import (
	"bytes"
	"os"
	"testing"

	"github.com/atomstress/atomstress/internal/testutil"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	all, err := files(testutil.Root(t))
	if err != nil || len(all) == 0 {
		t.Fatalf("generated %d files: %v", len(all), err)
	}
	for path, want := range all {
		if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is stale (%v): run go generate ./internal/strategies", path, err)
		}
	}
}

package main

import (
	"bytes"
	"os"
	"testing"
)

func TestCommittedCodeIsCurrent(t *testing.T) {
	want, err := source()
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile("../coldpath_steps.go"); err != nil || !bytes.Equal(got, want) {
		t.Errorf("coldpath_steps.go is stale (%v): run go generate ./internal/workload", err)
	}
}

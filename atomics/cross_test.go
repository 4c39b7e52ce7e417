//go:build linux && amd64 && !race

package atomics_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/atomstress/atomstress/internal/testutil"
)

// crossPackages hold this module's assembly for atomics, and the tests of its shapes.
var crossPackages = []string{"atomics", "internal/cpu", "internal/loops", "internal/disasm"}

// buildTests compiles the tests of crossPackages into a new directory.
func buildTests(t *testing.T, env ...string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	build := exec.Command(testutil.Program(t, "go"), "test", "-c", "-vet=off", "-o", dir)
	for _, pkg := range crossPackages {
		build.Args = append(build.Args, "./"+pkg)
	}
	build.Dir = testutil.Root(t)
	build.Env = append(append(os.Environ(), "CGO_ENABLED=0"), env...)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return dir
}

// runTests runs the compiled tests of pkg, under an emulator if one is given.
func runTests(t *testing.T, dir, pkg string, emulator ...string) {
	t.Helper()
	args := append(emulator, filepath.Join(dir, filepath.Base(pkg)+".test"))
	output, err := exec.CommandContext(t.Context(), args[0], args[1:]...).CombinedOutput()
	if errors.Is(err, syscall.ENOEXEC) {
		testutil.Missing(t, "a kernel that runs 32-bit programs")
	}
	if err != nil || !strings.Contains(string(output), "PASS") {
		t.Fatalf("%s: %v\n%s", pkg, err, output)
	}
}

func TestOn386(t *testing.T) {
	testutil.Long(t)
	dir := buildTests(t, "GOARCH=386")
	for _, pkg := range crossPackages {
		runTests(t, dir, pkg)
	}
}

func TestOnARM64(t *testing.T) {
	testutil.Long(t)
	qemu := testutil.Program(t, "qemu-aarch64")
	dir := buildTests(t, "GOARCH=arm64", "GOARM64=v8.0")
	for cpu, wantLSE := range map[string]bool{"neoverse-n1": true, "cortex-a72": false} {
		t.Run(cpu, func(t *testing.T) {
			t.Parallel()
			for _, pkg := range crossPackages {
				if pkg == "internal/disasm" { // It reads the atomic instructions and runs none.
					runTests(t, dir, pkg, qemu, "-cpu", cpu)
					continue
				}
				log := filepath.Join(t.TempDir(), "translated")
				runTests(t, dir, pkg, qemu, "-cpu", cpu, "-d", "in_asm", "-D", log)
				if lse, exclusive := atomicsRun(t, log, pkg); (lse > 0) != wantLSE || (exclusive > 0) == wantLSE {
					t.Errorf("%s ran %d LSE and %d load-exclusive instructions", pkg, lse, exclusive)
				}
			}
		})
	}
}

var instructionLine = regexp.MustCompile(`(?m)^0x[0-9a-f]+: +([0-9a-f]{8}) `)

// atomicsRun counts the atomic instructions of pkg in the emulator's log of the
// code that it translated, which is the code that was reached.
func atomicsRun(t *testing.T, log, pkg string) (lse, exclusive int) {
	t.Helper()
	text, err := os.ReadFile(log)
	if err != nil {
		t.Fatal(err)
	}
	for block := range strings.SplitSeq(string(text), "IN: ") {
		if !strings.HasPrefix(block, "github.com/atomstress/atomstress/"+pkg+".") {
			continue
		}
		for _, match := range instructionLine.FindAllStringSubmatch(block, -1) {
			switch word, _ := strconv.ParseUint(match[1], 16, 32); {
			case word&0xBFA07C00 == 0x88A07C00, word&0xBF200C00 == 0xB8200000:
				lse++
			case word&0xBFFFFC00 == 0x885FFC00:
				exclusive++
			}
		}
	}
	return lse, exclusive
}

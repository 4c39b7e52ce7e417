package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/internal/workload"
	"github.com/atomstress/atomstress/results"
)

//go:embed c
var sources embed.FS

// bench is what the sections share.
type bench struct {
	options
	progress io.Writer
	// dir holds the sources, what was built of them, and the sweeps' files.
	dir         string
	versions    string
	machine     *machine.Machine
	described   results.Machine
	catalog     plan.Catalog
	calibration float64
	warned      map[string]bool
}

func (b *bench) atomstress() string { return filepath.Join(b.dir, "atomstress") }
func (b *bench) twin() string       { return filepath.Join(b.dir, "twin") }
func (b *bench) bareLock() string   { return filepath.Join(b.dir, "bare") }
func (b *bench) loops() string      { return filepath.Join(b.dir, "loops") }
func (b *bench) extension() string  { return filepath.Join(b.dir, "lwlock_peer.so") }

// prepare names whatever is missing, and then builds everything, so that no
// compiler runs near a measurement.
func prepare(ctx context.Context, o options, progress io.Writer) (_ *bench, err error) {
	b := &bench{options: o, progress: progress, versions: runtime.Version(), warned: map[string]bool{}}
	headers, err := b.findTools(ctx)
	if err != nil {
		return nil, err
	}
	if b.machine, err = machine.Read(""); err != nil {
		return nil, err
	}
	b.described = machine.Describe("", b.machine)
	if b.catalog, err = plan.NewCatalog(clockScenario); err != nil {
		return nil, err
	}
	if b.dir, err = os.MkdirTemp("", "atomstress-peers"); err != nil {
		return nil, err
	}
	if err := b.build(ctx, headers); err != nil {
		return nil, errors.Join(err, os.RemoveAll(b.dir))
	}
	b.calibration = workload.Calibrate()
	return b, nil
}

// warn passes on each of the sweeps' warnings once.
func (b *bench) warn(text string) {
	if !b.warned[text] {
		b.warned[text] = true
		fmt.Fprintln(b.progress, "warning:", text)
	}
}

func (b *bench) needsC() bool { return b.wants("c") || b.wants("interrupts") || b.needsPostgres() }

func (b *bench) needsPostgres() bool {
	return b.wants("postgres") || b.wants("bare") || b.wants("wake-once") || b.wants("nimble")
}

// findTools returns the directory of PostgreSQL's headers, if they are needed.
func (b *bench) findTools(ctx context.Context) (headers string, err error) {
	var missing []error
	if _, err := exec.LookPath("go"); err != nil {
		missing = append(missing, errors.New("go is not on PATH"))
	}
	if b.needsC() {
		version, err := output(ctx, "gcc", "-dumpfullversion")
		if runtime.GOOS != "linux" {
			missing = append(missing, errors.New("the C peers need Linux: use --sections rwmutex"))
		} else if err != nil {
			missing = append(missing, errors.New("gcc is missing: install Debian's gcc and libc6-dev, or use --sections rwmutex"))
		}
		b.versions += ", gcc " + version
	}
	if b.needsPostgres() {
		bin, err := testutil.PostgresBinDir()
		if err != nil {
			return "", errors.Join(append(missing, fmt.Errorf("%w, or use --sections c,interrupts,rwmutex", err))...)
		}
		// A pg_config that cannot answer shows up as missing headers.
		headers, _ = output(ctx, filepath.Join(bin, "pg_config"), "--includedir-server")
		version, _ := output(ctx, filepath.Join(bin, "pg_config"), "--version")
		if _, err := os.Stat(filepath.Join(headers, "postgres.h")); err != nil {
			missing = append(missing, fmt.Errorf("PostgreSQL's headers are missing: install Debian's postgresql-server-dev-%s, or use --sections c,interrupts,rwmutex",
				filepath.Base(filepath.Dir(bin))))
		}
		b.versions += ", " + version
	}
	return headers, errors.Join(missing...)
}

func (b *bench) build(ctx context.Context, headers string) error {
	fmt.Fprintln(b.progress, "building")
	if err := os.CopyFS(b.dir, sources); err != nil {
		return err
	}
	commands := [][]string{{"go", "build", "-o", b.atomstress(), "github.com/atomstress/atomstress/cmd/atomstress"}}
	if b.needsC() {
		commands = append(commands, []string{"gcc", "-O2", "-Wall", "-pthread", "-o", b.loops(), filepath.Join(b.dir, "c", "loops.c")},
			[]string{"go", "build", "-ldflags=-X=main.twin=yes", "-o", b.twin(), "github.com/atomstress/atomstress/bench/peers"})
	}
	if b.needsPostgres() {
		commands = append(commands, []string{"gcc", "-O2", "-Wall", "-fPIC", "-shared", "-fno-plt", "-I", headers,
			"-o", b.extension(), filepath.Join(b.dir, "c", "lwlock.c")})
	}
	if b.wants("bare") {
		commands = append(commands, []string{"gcc", "-O2", "-Wall", "-pthread", "-o", b.bareLock(), filepath.Join(b.dir, "c", "bare.c")})
	}
	for _, command := range commands {
		if _, err := output(ctx, command[0], command[1:]...); err != nil {
			return err
		}
	}
	return nil
}

func output(ctx context.Context, program string, args ...string) (string, error) {
	text, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, text)
	}
	return strings.TrimSpace(string(text)), nil
}

package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/internal/workload"
)

//go:embed c
var sources embed.FS

// bench is what the sections share.
type bench struct {
	options
	// dir holds the sources and what was built of them.
	dir             string
	class, versions string
	cpus            []int
	calibration     float64
}

func (b *bench) loops() string     { return filepath.Join(b.dir, "loops") }
func (b *bench) extension() string { return filepath.Join(b.dir, "lwlock_peer.so") }

// prepare builds everything first, so that no compiler runs near a measurement.
func prepare(ctx context.Context, o options) (*bench, error) {
	m, err := machine.Read("")
	if err != nil {
		return nil, err
	}
	b := &bench{options: o, class: machine.Describe("", m).Class, versions: runtime.Version(), cpus: m.IDs()}
	if b.dir, err = os.MkdirTemp("", "atomstress-peers"); err != nil {
		return nil, err
	}
	err = os.CopyFS(b.dir, sources)
	if err == nil && slices.Contains(o.Sections, "c") {
		err = b.compile(ctx, b.loops(), "loops.c", "-pthread")
	}
	if err == nil && slices.Contains(o.Sections, "costs") {
		err = b.compile(ctx, b.costs(), "costs.c", "-pthread")
	}
	if err == nil && slices.Contains(o.Sections, "postgres") {
		err = b.buildExtension(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(b.dir))
	}
	b.calibration = workload.Calibrate()
	return b, nil
}

func (b *bench) compile(ctx context.Context, binary, source string, flags ...string) error {
	version, err := output(ctx, "gcc", "-dumpfullversion")
	if err != nil || runtime.GOOS != "linux" {
		return errors.New("the C peers need Linux and gcc: install Debian's gcc and libc6-dev, or use --sections rwmutex")
	}
	if !strings.Contains(b.versions, "gcc") {
		b.versions += ", gcc " + version
	}
	_, err = output(ctx, "gcc", append(flags, "-O2", "-Wall", "-o", binary, filepath.Join(b.dir, "c", source))...)
	return err
}

var errNoHeaders = errors.New("PostgreSQL and its headers are missing: install Debian's postgresql and postgresql-server-dev-all, or use --sections c,rwmutex")

// postgresHeaders returns their folder, and the server's version.
func postgresHeaders(ctx context.Context) (dir, version string, err error) {
	// A server that is missing or cannot answer shows up as missing headers.
	bin, _ := testutil.PostgresBinDir()
	dir, _ = output(ctx, filepath.Join(bin, "pg_config"), "--includedir-server")
	version, _ = output(ctx, filepath.Join(bin, "pg_config"), "--version")
	if _, err := os.Stat(filepath.Join(dir, "postgres.h")); err != nil || bin == "" {
		return "", "", errNoHeaders
	}
	return dir, version, nil
}

func (b *bench) buildExtension(ctx context.Context) error {
	headers, version, err := postgresHeaders(ctx)
	if err != nil {
		return err
	}
	b.versions += ", " + version
	return b.compile(ctx, b.extension(), "lwlock.c", "-fPIC", "-shared", "-fno-plt", "-I", headers)
}

func output(ctx context.Context, program string, args ...string) (string, error) {
	text, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, text)
	}
	return strings.TrimSpace(string(text)), nil
}

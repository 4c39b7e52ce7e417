package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/internal/workload"
)

func (b *bench) againstPostgres(ctx context.Context) (_ []cell, err error) {
	cluster, err := testutil.StartCluster(ctx, map[string]string{
		"max_worker_processes": strconv.Itoa(slices.Max(b.workersOr(48)) + 8),
		// Nothing but the lock should want a CPU.
		"autovacuum": "off", "max_logical_replication_workers": "0", "bgwriter_delay": "10s", "wal_writer_delay": "10s", "jit": "off",
	})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	runner, err := b.install(ctx, cluster)
	if err != nil {
		return nil, err
	}
	return b.lockGrid(func(m mix) ([]cell, error) {
		r := m.request(append([]string{peer}, b.Variants...)...)
		// Every supported release of PostgreSQL has the third state.
		r.Set, r.Slice = append(r.Set, "dequeue=three-state"), b.slice(m.workers, 50*time.Millisecond)
		args := []string{runner, strconv.Itoa(m.reads), strconv.Itoa(workload.Units(m.work, b.calibration))}
		cells, err := b.measure(ctx, m.name(), m.workers, r, text.Shell(append(args, "false")...))
		if err != nil {
			return nil, err
		}
		cpus := strings.Trim(fmt.Sprint(b.cpus), "[]")
		printed, err := output(ctx, runner, args[1], args[2], "true", fmt.Sprint(r.Slice.Milliseconds(), " ", m.workers, " ", cpus))
		if err != nil {
			return nil, err
		}
		wait, err := strconv.ParseFloat(printed, 64)
		for i := range cells {
			// The server is not the command's child, so the sweep takes its work for outside load.
			cells[i].theirs.Metrics, cells[i].theirs.Doubts, cells[i].ours.Doubts = map[string]float64{"p99": wait}, nil, nil
		}
		return cells, err
	})
}

// install loads the extension of c/lwlock.c, and returns a script that calls peer_run
// with its arguments.
func (b *bench) install(ctx context.Context, cluster *testutil.Cluster) (runner string, err error) {
	library := filepath.Join(cluster.Dir, filepath.Base(b.extension()))
	code, err := os.ReadFile(b.extension())
	if err != nil {
		return "", err
	}
	// The server may be another user, and the umask may be strict.
	if err := errors.Join(os.WriteFile(library, code, 0o755), os.Chmod(library, 0o755)); err != nil {
		return "", err
	}
	quoted := "'" + strings.ReplaceAll(library, "'", "''") + "'"
	if _, err := cluster.SQL(ctx, "CREATE FUNCTION peer_run(text, int, int, bool, text) RETURNS bigint STRICT LANGUAGE C AS "+quoted, nil); err != nil {
		return "", err
	}
	psql := cluster.Command(ctx, "psql", "--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--command")
	connection := slices.DeleteFunc(psql.Env, func(pair string) bool { return !strings.HasPrefix(pair, "PG") })
	runner = filepath.Join(b.dir, "postgres-peer")
	script := fmt.Sprintf("#!/bin/sh\nexec env -i %s\", $1, $2, $3, '$4')\"\n", text.Shell(slices.Concat(connection, psql.Args, []string{"SELECT peer_run(" + quoted})...))
	return runner, os.WriteFile(runner, []byte(script), 0o700)
}

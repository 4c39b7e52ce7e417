package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/internal/testutil"
)

// challenger is a lock to hold against PostgreSQL's.
type challenger struct {
	title, name string
	work        []time.Duration
	variant     string
	// target is for the mean of the empty cells, or zero.
	target float64
	// peer stands in for atomstress, unless it is nil.
	peer *peer
}

func (b *bench) faithful(ctx context.Context, out io.Writer) error {
	return b.againstPostgres(ctx, out, challenger{title: "Against PostgreSQL's LWLock", name: "lwlock, tuned", work: b.Work, variant: "tuned"})
}

// bare bounds what tuning could gain.
func (b *bench) bare(ctx context.Context, out io.Writer) error {
	return b.againstPostgres(ctx, out, challenger{
		title: "The bare protocol in C against PostgreSQL's LWLock", name: "bare C", work: []time.Duration{0}, variant: "tuned",
		peer: &peer{Command: []string{b.bareLock()}, Turn: "%s"},
	})
}

// wakeOnce shows how much of each figure is the race between releases.
func (b *bench) wakeOnce(ctx context.Context, out io.Writer) error {
	return b.againstPostgres(ctx, out, challenger{title: "wakeup=once against PostgreSQL's LWLock", name: "wakeup=once", work: []time.Duration{0}, variant: "tuned:wakeup=once"})
}

// nimble has the best of the lock's options.
func (b *bench) nimble(ctx context.Context, out io.Writer) error {
	return b.againstPostgres(ctx, out, challenger{title: b.Nimble + " against PostgreSQL's LWLock", name: b.Nimble, work: []time.Duration{0}, variant: b.Nimble, target: 1.5})
}

func (b *bench) againstPostgres(ctx context.Context, out io.Writer, ours challenger) (err error) {
	cluster, err := testutil.StartCluster(ctx, map[string]string{
		"max_worker_processes": strconv.Itoa(slices.Max(b.lockWorkers()) + 8),
		// Nothing but the lock should want a CPU.
		"autovacuum": "off", "max_logical_replication_workers": "0", "bgwriter_delay": "10s", "wal_writer_delay": "10s", "jit": "off",
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	server, err := b.install(ctx, cluster)
	if err != nil {
		return err
	}
	t := table{title: ours.title, ours: ours.name, theirs: "PostgreSQL", floor: 0.9, columns: lockColumns, idleTarget: true}
	for _, workers := range b.lockWorkers() {
		grid := b.grid(plan.SchedKernel, workers, ours.work, ours.variant)
		cells, err := b.compare(ctx, ours.name, role{Peer: server, Ours: ours.peer}, grid...)
		if err != nil && ctx.Err() == nil {
			return fmt.Errorf("%w\n%s", err, cluster.Log())
		} else if err != nil {
			return err
		}
		t.cells = append(t.cells, cells...)
	}
	if t.controls, err = b.lockControl(ctx, plan.SchedKernel, "tuned"); err != nil {
		return err
	}
	nameLockCells(t.cells)
	empty := slices.DeleteFunc(slices.Clone(t.cells), func(c cell) bool { return c.point.Params["hold"] != "0" })
	t.means = []mean{{"the empty cells", empty, ours.target}}
	if len(empty) < len(t.cells) {
		t.means = append(t.means, mean{"all cells", t.cells, 0})
	}
	return t.write(out)
}

// install loads the extension of c/lwlock.c, and returns a session that drives it.
func (b *bench) install(ctx context.Context, cluster *testutil.Cluster) (*peer, error) {
	library := filepath.Join(cluster.Dir, filepath.Base(b.extension()))
	code, err := os.ReadFile(b.extension())
	if err != nil {
		return nil, err
	}
	// The server may be another user, and the umask may be strict.
	if err := errors.Join(os.WriteFile(library, code, 0o755), os.Chmod(library, 0o755)); err != nil {
		return nil, err
	}
	quoted := "'" + strings.ReplaceAll(library, "'", "''") + "'"
	for _, function := range []string{"peer_start(text, text)", "peer_turn(text)", "peer_stop()"} {
		if _, err := cluster.SQL(ctx, "CREATE FUNCTION "+function+" RETURNS text STRICT LANGUAGE C AS "+quoted, nil); err != nil {
			return nil, err
		}
	}
	psql := cluster.Command(ctx, "psql", "--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1")
	return &peer{
		Command: psql.Args, Env: psql.Env,
		Start: "SELECT peer_start(" + strings.ReplaceAll(quoted, "%", "%%") + ", '%s');", Turn: "SELECT peer_turn('%s');", Stop: "SELECT peer_stop();",
	}, nil
}

package testutil

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// ErrNoPostgres reports that this machine has no server to run.
var ErrNoPostgres = errors.New("no PostgreSQL server under /usr/lib/postgresql: install Debian's postgresql package")

// PostgresBinDir returns the directory that holds the newest installed server's programs.
func PostgresBinDir() (string, error) { return newestUnder("/usr/lib/postgresql") }

func newestUnder(root string) (string, error) {
	versions, _ := os.ReadDir(root)
	dir, newest := "", 0.0
	for _, entry := range versions {
		bin := filepath.Join(root, entry.Name(), "bin")
		version, _ := strconv.ParseFloat(entry.Name(), 64)
		// Client packages make the directory too.
		if _, err := os.Stat(filepath.Join(bin, "postgres")); err == nil && version > newest {
			dir, newest = bin, version
		}
	}
	if dir == "" {
		return "", ErrNoPostgres
	}
	return dir, nil
}

// Cluster is a throwaway PostgreSQL server from Debian's packages.
//
// It listens only on a Unix socket in a private directory. PostgreSQL
// refuses to run as root, so under root it runs as the user "nobody".
type Cluster struct {
	// Dir holds the socket and the data, and is removed by Stop. The server can
	// read world-readable files that are put there, such as an extension.
	Dir string

	bin     string
	account account
	server  *exec.Cmd
	exited  chan struct{}
}

// StartCluster creates a cluster and returns once it accepts connections. The settings,
// such as "max_connections", are passed to the server, but cannot change where
// it listens. The context limits only the start: call [Cluster.Stop] to end it.
func StartCluster(ctx context.Context, settings map[string]string) (*Cluster, error) {
	bin, err := PostgresBinDir()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "pgcluster")
	if err != nil {
		return nil, err
	}
	c := &Cluster{Dir: dir, bin: bin}
	if err := c.start(ctx, settings); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

const port = "5432" // only a part of the socket's name

func (c *Cluster) start(ctx context.Context, settings map[string]string) (err error) {
	if c.account, err = serverAccount(c.Dir); err != nil {
		return err
	}
	data := filepath.Join(c.Dir, "data")
	initdb := c.Command(ctx, "initdb", "--pgdata", data, "--username=postgres", "--auth-local=trust",
		"--auth-host=reject", "--no-sync", "--no-locale", "--encoding=UTF8")
	if output, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb in %s: %w\n%s", c.Dir, err, output)
	}

	args := []string{"-D", data, "-c", "fsync=off"}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		args = append(args, "-c", name+"="+settings[name])
	}
	// The last value of a setting wins.
	args = append(args, "-c", "listen_addresses=", "-c", `unix_socket_directories="`+c.Dir+`"`, "-p", port)
	log, err := os.Create(filepath.Join(c.Dir, "server.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	server := c.Command(context.WithoutCancel(ctx), "postgres", args...)
	server.Stdout, server.Stderr = log, log
	if err := c.launch(server); err != nil {
		return err
	}
	for c.Command(ctx, "pg_isready").Run() != nil {
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for PostgreSQL to start: %w\n%s", ctx.Err(), c.Log())
		case <-c.exited:
			return fmt.Errorf("PostgreSQL did not start:\n%s", c.Log())
		case <-time.After(50 * time.Millisecond):
		}
	}
	return nil
}

// launch starts the server from a thread that lasts as long as it does, because
// the kernel sends the parent-death signal when the starting thread ends.
func (c *Cluster) launch(server *exec.Cmd) error {
	started := make(chan error)
	c.exited = make(chan struct{})
	go func() {
		defer close(c.exited)
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		endWithParent(server)
		err := server.Start()
		started <- err
		if err == nil {
			_ = server.Wait() // the log says why
		}
	}()
	if err := <-started; err != nil {
		return err
	}
	c.server = server
	return nil
}

// Command prepares one of PostgreSQL's programs, such as psql or pgbench, to
// connect to this cluster as its superuser, whatever PG variables are set here.
func (c *Cluster) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(c.bin, program), args...)
	cmd.Dir = c.Dir
	cmd.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "PG") })
	cmd.Env = append(cmd.Env, "HOME="+c.Dir, "PGHOST="+c.Dir, "PGPORT="+port, "PGUSER=postgres", "PGDATABASE=postgres")
	c.account.assume(cmd)
	return cmd
}

// Unprivileged has cmd, which will start servers of its own, run in dir as a user
// whom PostgreSQL accepts and who owns dir.
func Unprivileged(cmd *exec.Cmd, dir string) error {
	account, err := serverAccount(dir)
	account.assume(cmd)
	cmd.Dir = dir
	return err
}

// SQL runs statements in a session of their own and returns the rows, one to a
// line, with "|" between fields. Input, which may be nil, feeds COPY FROM STDIN.
// Sessions may run at the same time.
func (c *Cluster) SQL(ctx context.Context, statements string, input io.Reader) (string, error) {
	psql := c.Command(ctx, "psql", "--no-psqlrc", "--quiet", "--no-align", "--tuples-only",
		"--set=ON_ERROR_STOP=1", "--command="+statements)
	var complaints bytes.Buffer
	psql.Stdin, psql.Stderr = input, &complaints
	rows, err := psql.Output()
	if err != nil {
		return "", fmt.Errorf("psql: %w: %s", err, bytes.TrimSpace(complaints.Bytes()))
	}
	return strings.TrimSuffix(string(rows), "\n"), nil
}

// Log returns what the server has logged so far.
func (c *Cluster) Log() string {
	text, err := os.ReadFile(filepath.Join(c.Dir, "server.log"))
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// Stop ends the server and its sessions at once, and removes the cluster.
// It may be called again.
func (c *Cluster) Stop() error {
	if c.server != nil {
		// An immediate shutdown: the server kills any session that ignores it.
		if err := c.server.Process.Signal(syscall.SIGQUIT); err != nil && !errors.Is(err, os.ErrProcessDone) {
			return err
		}
		<-c.exited
	}
	return os.RemoveAll(c.Dir)
}

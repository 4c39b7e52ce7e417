package command

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/atomstress/atomstress/internal/machine"
)

// A keeper needs nothing of main, and here it has the main thread to itself, whose
// CPUs the commands inherit.
func init() {
	if len(os.Args) != 2 || os.Args[1] != keeperArgument {
		return
	}
	if err := serve(); err != nil {
		fmt.Fprintf(os.Stderr, "atomstress: %s is for atomstress's own use: %v\n", keeperArgument, err)
		os.Exit(2)
	}
	os.Exit(0)
}

// detach keeps the terminal's signals from the keeper and its commands, so that
// Ctrl-C cannot interrupt a tear-down.
func detach(keeper *exec.Cmd) error {
	keeper.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return nil
}

func serve() error {
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer cancel()
	var t Turn
	if err := json.NewDecoder(os.Stdin).Decode(&t); err != nil {
		return err
	}
	go func() {
		io.Copy(io.Discard, os.Stdin)
		cancel()
	}()
	report, err := t.keep(ctx)
	if err != nil {
		report.Failure, report.Cut = err.Error(), errors.Is(err, errCut)
	}
	return json.NewEncoder(os.Stdout).Encode(report)
}

var errCut = errors.New("was stopped")

func (t Turn) keep(ctx context.Context) (report Report, err error) {
	setUp, run, tearDown := &step{name: "set-up", Script: t.SetUp}, &step{name: "command", Script: t.Run}, &step{name: "tear-down", Script: t.TearDown}
	if t.Rate != "" {
		if run.output.pattern, err = regexp.Compile(t.Rate); err != nil {
			return report, err
		}
	}
	family, err := adopt()
	if err != nil {
		return report, err
	}
	if err := machine.Pin(t.CPUs...); err != nil {
		return report, fmt.Errorf("%w; if a CPU went offline or the cpuset changed, restore it and use --resume", err)
	}
	if setUp.do(ctx, family, t.Limit); setUp.failure == nil {
		run.do(ctx, family, t.Limit)
	}
	// Even a set-up that failed may have started something.
	tearDown.do(context.WithoutCancel(ctx), family, t.Limit)
	survivors := family.end()
	for _, s := range []*step{setUp, run, tearDown} {
		s.drain()
	}
	if setUp.failure == nil && run.failure == nil {
		if report.Took, report.Rate = run.took, 1/run.took.Seconds(); t.Rate != "" {
			report.Rate, run.failure = run.output.rate()
		}
	}
	if err := errors.Join(tearDown.err(), survivors); err != nil {
		report.Untidy = err.Error()
	}
	return report, errors.Join(setUp.err(), run.err())
}

// step is one command of a turn.
type step struct {
	Script
	name    string
	took    time.Duration
	failure error

	// The pipe stays open after the step, for the servers that it started.
	pipe   *os.File
	copied chan struct{}
	output output
}

func (s *step) do(ctx context.Context, f family, limit time.Duration) {
	if s.Text != "" {
		s.failure = s.execute(ctx, f, limit)
	}
}

func (s *step) execute(ctx context.Context, f family, limit time.Duration) error {
	nothing, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer nothing.Close()
	pipe, sink, err := os.Pipe()
	if err != nil {
		return err
	}
	defer sink.Close()
	s.pipe, s.copied = pipe, make(chan struct{})
	go func() {
		defer close(s.copied)
		io.Copy(&s.output, pipe)
	}()
	attributes := &syscall.ProcAttr{
		Env: append(slices.DeleteFunc(os.Environ(), isValue), s.Values...), Files: []uintptr{nothing.Fd(), sink.Fd(), sink.Fd()},
		Sys: &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL},
	}
	began := time.Now()
	shell, err := syscall.ForkExec("/bin/sh", []string{"sh", "-c", "--", s.Text}, attributes)
	if err != nil {
		return fmt.Errorf("could not start: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	status, ended := f.await(ctx, shell)
	switch s.took = time.Since(began); {
	case !ended:
		unix.Kill(-shell, unix.SIGKILL) // What has left the group is ended with the rest.
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return fmt.Errorf("hangs: it had not ended after %v; if it needs longer, raise --hang-after", limit)
		}
		return fmt.Errorf("%w after %v", errCut, s.took.Round(10*time.Millisecond))
	case status.Signaled():
		return fmt.Errorf("was ended by a signal (%v)", status.Signal())
	case status.ExitStatus() != 0:
		return fmt.Errorf("failed with exit status %d", status.ExitStatus())
	}
	return nil
}

// isValue picks out the variables of an outer sweep, whose command this one is.
func isValue(pair string) bool { return strings.HasPrefix(pair, valuePrefix) }

// drain waits for the end of the output. A process that is no descendant may have
// been handed the pipe, and is not waited for.
func (s *step) drain() {
	if s.pipe != nil {
		s.pipe.SetReadDeadline(time.Now().Add(5 * time.Second))
		<-s.copied
	}
}

func (s *step) err() error {
	if s.failure == nil {
		return nil
	}
	return fmt.Errorf("the %s %w\n%s", s.name, s.failure, s.output.excerpt())
}

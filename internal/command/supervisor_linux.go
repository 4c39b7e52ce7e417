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
	"syscall"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/sys"
)

// A supervisor needs nothing of main, and here it has the main thread to itself,
// whose CPUs the commands inherit.
func init() {
	if len(os.Args) != 2 || os.Args[1] != supervisorArgument {
		return
	}
	if err := serve(); err != nil {
		fmt.Fprintf(os.Stderr, "atomstress: %s: %v\n", supervisorArgument, err)
		os.Exit(2)
	}
	os.Exit(0)
}

// detach keeps the terminal's signals from the supervisor and its commands, so that
// Ctrl-C cannot interrupt a tear-down.
func detach(supervisor *exec.Cmd) error {
	supervisor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return nil
}

func serve() error {
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer cancel()
	var in Invocation
	if err := json.NewDecoder(os.Stdin).Decode(&in); err != nil {
		return fmt.Errorf("this is for atomstress's own use: %w", err)
	}
	go func() {
		io.Copy(io.Discard, os.Stdin)
		cancel()
	}()
	report, err := in.supervise(ctx)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(report)
}

// supervise returns an error only for a fault that is not the commands'.
func (in *Invocation) supervise(ctx context.Context) (report Report, err error) {
	setUp, run, tearDown := &step{name: "set-up", script: in.SetUp}, &step{name: "command", script: in.Command}, &step{name: "tear-down", script: in.TearDown}
	if run.output.reader, err = newReader(&in.Programs); err != nil {
		return report, err
	}
	all, err := adoptOrphans()
	if err != nil {
		return report, err
	}
	if err := machine.Pin(in.CPUs...); err != nil {
		return report, fmt.Errorf("%w; if a CPU went offline or the cpuset changed, restore it and use --resume", err)
	}
	limit := in.Programs.Limit
	if setUp.do(ctx, all, limit); setUp.failure == nil {
		paused := sys.WatchForPause()
		run.do(ctx, all, limit)
		report.Paused = paused()
	}
	// Even a set-up that failed may have started something.
	tearDown.do(context.WithoutCancel(ctx), all, limit)
	survivors := all.end()
	for _, s := range []*step{setUp, run, tearDown} {
		s.drain()
	}
	if err := errors.Join(tearDown.err(), survivors); err != nil {
		report.Untidy = err.Error()
	}
	if err := errors.Join(setUp.err(), run.err()); err != nil {
		report.Failure, report.Stopped = err.Error(), errors.Is(err, errStopped)
		return report, nil
	}
	report.Took, report.Rate = run.took, 1/run.took.Seconds()
	report.CPU, report.PeakBytes = run.cost()
	if run.output.reader != nil {
		if report.Rate, report.Reading, err = run.output.rate(); err != nil {
			report.Unreadable = fmt.Sprintf("%v\n%s", err, run.output.excerpt())
		}
	}
	return report, nil
}

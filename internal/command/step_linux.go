package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

var errStopped = errors.New("was stopped")

// step is the set-up, the command or the tear-down of an invocation.
type step struct {
	script
	name    string
	took    time.Duration
	usage   unix.Rusage
	failure error

	// The pipe stays open after the step, for the servers that it started.
	pipe   *os.File
	copied chan struct{}
	output output
}

func (s *step) do(ctx context.Context, all descendants, limit time.Duration) {
	if s.Text != "" {
		s.failure = s.execute(ctx, all, limit)
	}
}

func (s *step) execute(ctx context.Context, all descendants, limit time.Duration) error {
	shell, start, err := s.launch(all)
	if err != nil {
		return fmt.Errorf("could not start: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	began := time.Now()
	start.WriteString("\n") // If the shell is gone, its status says why.
	start.Close()
	status, ended := all.await(ctx, shell, &s.usage)
	switch s.took = time.Since(began); {
	case !ended:
		unix.Kill(-shell, unix.SIGKILL) // What has left the group is ended with the rest.
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return fmt.Errorf("hangs: it had not ended after %v; if it needs longer, raise --hang-after", limit)
		}
		return fmt.Errorf("%w after %v", errStopped, s.took.Round(10*time.Millisecond))
	case status.Signaled():
		return fmt.Errorf("was ended by a signal (%v)", status.Signal())
	case status.ExitStatus() != 0:
		return fmt.Errorf("failed with exit status %d", status.ExitStatus())
	}
	return nil
}

// launcher forks a subshell, which sends its process ID to descriptor 3, waits for
// a line there, and becomes the script's shell.
const launcher = `(read ATOMSTRESS_PID ATOMSTRESS_REST </proc/self/stat && echo $ATOMSTRESS_PID >&3 && read ATOMSTRESS_REST <&3 && exec /bin/sh -c -- "$1" sh 3>&-); :`

// launch returns a child, in a process group of its own, that runs the script once
// a line is written to start.
//
// Linux counts in a process's peak memory the size that it had before its exec,
// which for a child of ours is our own. So a small shell forks it, and we adopt it.
func (s *step) launch(all descendants) (shell int, start *os.File, err error) {
	nothing, err := os.Open(os.DevNull)
	if err != nil {
		return 0, nil, err
	}
	defer nothing.Close()
	pipe, sink, err := os.Pipe()
	if err != nil {
		return 0, nil, err
	}
	defer sink.Close()
	s.pipe, s.copied = pipe, make(chan struct{})
	go func() {
		defer close(s.copied)
		io.Copy(&s.output, pipe)
	}()
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, nil, err
	}
	start = os.NewFile(uintptr(ends[0]), "the launcher")
	parent, err := syscall.ForkExec("/bin/sh", []string{"sh", "-c", launcher, "sh", s.Text}, &syscall.ProcAttr{
		Env:   append(slices.DeleteFunc(os.Environ(), isValue), s.Values...),
		Files: []uintptr{nothing.Fd(), sink.Fd(), sink.Fd(), uintptr(ends[1])},
	})
	if unix.Close(ends[1]); err == nil {
		_, err = fmt.Fscanln(start, &shell)
		unix.Kill(parent, unix.SIGKILL)
		all.await(context.Background(), parent, nil)
	}
	if err == nil {
		err = unix.Setpgid(shell, shell)
	}
	if err != nil {
		start.Close()
	}
	return shell, start, err
}

// isValue picks out the variables of an outer sweep, whose command this one is.
func isValue(pair string) bool { return strings.HasPrefix(pair, valuePrefix) }

// cost covers the shell and all that it waited for.
func (s *step) cost() (cpu time.Duration, peakBytes uint64) {
	return time.Duration(s.usage.Utime.Nano() + s.usage.Stime.Nano()), uint64(s.usage.Maxrss) << 10
}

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

package sweep

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/sys"
)

// ownPath still leads to the running program after its file was replaced.
func ownPath() (string, error) {
	const link = "/proc/self/exe"
	if _, err := os.Stat(link); err != nil {
		return os.Executable()
	}
	return link, nil
}

// copyProgram keeps the copy in memory, so that nothing is left behind if the
// sweep is killed, and a full or noexec /tmp does not matter.
func copyProgram(source io.Reader) (*program, error) {
	fd, err := unix.MemfdCreate("atomstress", unix.MFD_CLOEXEC|unix.MFD_EXEC)
	if errors.Is(err, unix.EINVAL) { // MFD_EXEC is implied before Linux 6.3.
		fd, err = unix.MemfdCreate("atomstress", unix.MFD_CLOEXEC)
	}
	if err != nil {
		return copyToTemp(source)
	}
	writable := os.NewFile(uintptr(fd), "program")
	defer writable.Close() // A file that is open for writing cannot be executed.
	kept, err := os.Open(fmt.Sprintf("/proc/self/fd/%d", fd))
	if err != nil {
		return copyToTemp(source)
	}
	if _, err := io.Copy(writable, source); err != nil {
		kept.Close()
		return nil, err
	}
	return &program{fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), kept.Fd()), func() { kept.Close() }}, nil
}

// renew replaces p by a copy of it. The old one goes last, or the new would get its pages.
func (p *program) renew() error {
	source, err := os.Open(p.path)
	if err != nil {
		return err
	}
	defer source.Close()
	fresh, err := copyProgram(source)
	if err != nil {
		return err
	}
	p.close()
	*p = *fresh
	return nil
}

func attachNote(cmd *exec.Cmd) harness.Note {
	fd, err := unix.MemfdCreate("note", unix.MFD_CLOEXEC)
	if err != nil {
		return harness.Note{}
	}
	note := harness.Note{File: os.NewFile(uintptr(fd), "note")}
	cmd.ExtraFiles, cmd.Env = []*os.File{note.File}, append(cmd.Env, harness.NoteVariable+"=1")
	return note
}

// launch starts a child that is confined to cpus from its first instruction, whose
// timers have so much slack unless that is zero, and that dies with the sweep.
func launch(cmd *exec.Cmd, cpus []int, slack time.Duration) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	// A child inherits all this from the thread that forks it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer sys.SetTimerSlack(sys.TimerSlack())
	sys.SetTimerSlack(slack)
	if len(cpus) == 0 {
		return cmd.Start()
	}
	before, err := machine.Affinity()
	if err != nil {
		return err
	}
	// Restoring fails only if CPUs went away, which the child will report.
	defer machine.Pin(before...)
	if err := machine.Pin(cpus...); err != nil {
		return fmt.Errorf("%w; if a CPU went offline or the cpuset changed, restore it and use --resume", err)
	}
	return cmd.Start()
}

// ulimits names the limits on memory and on threads that are in force.
func ulimits() (memory, threads []string) {
	name := func(list *[]string, resource int, flag string, unit uint64) {
		var limit unix.Rlimit
		if unix.Getrlimit(resource, &limit) == nil && limit.Cur != unix.RLIM_INFINITY {
			*list = append(*list, fmt.Sprintf("ulimit %s (now %d)", flag, limit.Cur/unit))
		}
	}
	name(&memory, unix.RLIMIT_AS, "-v", 1024)
	name(&memory, unix.RLIMIT_DATA, "-d", 1024)
	name(&threads, unix.RLIMIT_NPROC, "-u", 1)
	return memory, threads
}

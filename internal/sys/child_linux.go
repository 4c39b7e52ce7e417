package sys

import (
	"os/exec"
	"syscall"
)

// EndWithThread has the kernel kill cmd when the thread that starts it ends.
func EndWithThread(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

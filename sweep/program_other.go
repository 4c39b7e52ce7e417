//go:build !linux

package sweep

import (
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/atomstress/atomstress/internal/harness"
)

func ownPath() (string, error) { return os.Executable() }

func copyProgram(source io.Reader) (*program, error) { return copyToTemp(source) }

// renew keeps the copy, since these systems scan each new program before it may run.
func (*program) renew() error { return nil }

func attachNote(*exec.Cmd) harness.Note { return harness.Note{} }

// launch cannot confine the child here. It ends when its input closes.
func launch(cmd *exec.Cmd, _ []int, _ time.Duration) error { return cmd.Start() }

func ulimits() (memory, threads []string) { return nil, nil }

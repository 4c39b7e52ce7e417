//go:build !linux

package sys

import "os/exec"

// EndWithThread does nothing here.
func EndWithThread(*exec.Cmd) {}

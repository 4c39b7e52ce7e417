//go:build !linux

package command

import (
	"errors"
	"os/exec"
)

func detach(*exec.Cmd) error {
	return errors.New("--command needs Linux, to confine a program and to find all that it starts")
}

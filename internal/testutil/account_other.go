//go:build !linux

package testutil

import "os/exec"

type account struct{}

func serverAccount(string) (account, error) { return account{}, nil }

func (account) assume(*exec.Cmd) {}

func endWithParent(*exec.Cmd) {}

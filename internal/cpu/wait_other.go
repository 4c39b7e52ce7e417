//go:build !linux

package cpu

import "time"

func sleepInKernel(time.Duration) bool { return false }

func yieldInKernel() bool { return false }

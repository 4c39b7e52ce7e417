//go:build !linux

package sys

import (
	"os"
	"time"
)

func tick(unknown time.Duration) time.Duration { return unknown }

// TimerSlack is unknown here.
func TimerSlack() time.Duration { return 0 }

// SetTimerSlack does nothing here.
func SetTimerSlack(time.Duration) {}

// Yield does nothing here.
func Yield() {}

// Threads is unknown here.
func Threads() int { return 0 }

// Freeze does nothing here.
func Freeze(*os.Process, bool) {}

// Stopped cannot tell here.
func Stopped(int) bool { return false }

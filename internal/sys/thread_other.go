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

// Rouse does nothing here.
func Rouse(int) {}

// HoldContinue does nothing here.
func HoldContinue() (undo func()) { return func() {} }

// Continued cannot tell here.
func Continued() bool { return false }

// Freeze does nothing here.
func Freeze(*os.Process, bool) {}

// Stopped cannot tell here.
func Stopped(int) bool { return false }

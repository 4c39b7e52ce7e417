//go:build !linux

package sys

// WatchForPause cannot tell here.
func WatchForPause() (paused func() bool) { return func() bool { return false } }

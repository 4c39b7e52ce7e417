//go:build linux || darwin || freebsd || netbsd || openbsd

package sys

import (
	"os"

	"golang.org/x/sys/unix"
)

// TryLock locks an open file or directory, or returns [ErrHeld]. Closing the file is
// no substitute for unlock: a child that is being started shares it for a moment.
func TryLock(file *os.File) (unlock func(), err error) {
	fd := int(file.Fd())
	if unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB) == unix.EWOULDBLOCK {
		return nil, ErrLocked
	}
	return func() { unix.Flock(fd, unix.LOCK_UN) }, nil
}

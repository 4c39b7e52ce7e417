//go:build !(linux || darwin || freebsd || netbsd || openbsd)

package sys

import "os"

// TryLock has no lock to take here.
func TryLock(*os.File) (unlock func(), err error) { return func() {}, nil }

package sys

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// ErrLocked is the error for a lock that another process holds.
var ErrLocked = errors.New("another atomstress is writing it")

// Lock keeps other processes from changing the file or directory at path, and
// waits up to patience for one that is doing so. The lock is advisory and ends
// with its process. A file system that cannot lock is an error.
//
// What is locked is a hidden file in the same directory. Windows and SMB would
// refuse our own writes to a locked file, and cannot lock a directory.
func Lock(path string, patience time.Duration) (unlock func(), err error) {
	name := lockFileFor(path)
	lock := flock.New(name, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	for deadline := time.Now().Add(patience); ; {
		switch held, err := lock.TryLock(); {
		case err != nil:
			return nil, lockError(path, err)
		case held && stillNamed(lock):
			return func() {
				os.Remove(name) // Windows refuses, and the empty file then stays.
				lock.Unlock()
			}, nil
		case held:
			lock.Unlock()
		case time.Now().Before(deadline):
			time.Sleep(20 * time.Millisecond)
		default:
			return nil, fmt.Errorf("%s: %w; wait for that one to end, or stop it", path, ErrLocked)
		}
	}
}

func lockFileFor(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, ".lock")
	}
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".lock")
}

// stillNamed is false if the last holder removed the file after we had opened it.
func stillNamed(lock *flock.Flock) bool {
	held, _ := lock.Stat()
	named, err := os.Stat(lock.Path())
	return err == nil && os.SameFile(held, named)
}

func lockError(path string, err error) error {
	if _, opening := errors.AsType[*fs.PathError](err); opening {
		return fmt.Errorf("cannot lock %s: %w", path, err)
	}
	return fmt.Errorf("cannot lock %s (%w), so another atomstress could overwrite it: use a folder on a local disk, or mount this one with locks", path, err)
}

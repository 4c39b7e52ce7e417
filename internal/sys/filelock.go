package sys

import "errors"

// This file keeps two processes from changing one file at once. The locks
// are advisory, and end with their process. Where the system or the file system
// has none, every attempt succeeds, since refusing would leave no way to work.

// ErrLocked is the error for a lock that someone else has.
var ErrLocked = errors.New("another atomstress is writing it")

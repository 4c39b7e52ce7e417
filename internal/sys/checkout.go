package sys

import (
	"os"
	"path/filepath"
	"runtime"
)

// InNestedCheckout reports whether dir is in a git work tree or submodule that lies
// inside another checkout. The go command takes only a .git directory for the root of
// a repository, and theirs is a file, so it stamps their builds with the outer commit.
func InNestedCheckout(dir string) bool {
	dir, err := filepath.Abs(dir)
	for inner := false; err == nil; dir = filepath.Dir(dir) {
		info, missing := os.Stat(filepath.Join(dir, ".git"))
		if missing == nil && info.IsDir() {
			return inner
		}
		if inner = inner || missing == nil; dir == filepath.Dir(dir) {
			break
		}
	}
	return false
}

// BuiltInNestedCheckout is [InNestedCheckout] for the source of the running program.
// The working directory stands for that unless the main goroutine asks, and the
// program records a full path.
func BuiltInNestedCheckout() bool {
	callers := make([]uintptr, 128)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); frame.Function == "main.main" && filepath.IsAbs(frame.File) {
			return InNestedCheckout(filepath.Dir(frame.File))
		}
	}
	return InNestedCheckout(".")
}

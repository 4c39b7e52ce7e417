package sys

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"
)

// WriteFile puts data at path, making its directory if need be. If that fails, as
// on a full disk, whatever was at path is still there. A link is followed, and a
// device or a pipe is written to as it is.
func WriteFile(path string, data []byte) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, data, 0o666)
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		target, err = path, os.MkdirAll(filepath.Dir(path), 0o777)
	}
	if err == nil {
		err = maybe.WriteFile(target, data, 0o666)
	}
	// The name of the temporary file would only puzzle.
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write %s: %w", path, cause.Err)
	}
	return err
}

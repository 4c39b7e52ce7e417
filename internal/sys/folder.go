package sys

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// NewOutputFolder creates a folder under atomstress-out that no other command can have.
func NewOutputFolder(now time.Time) (string, error) {
	const parent = "atomstress-out"
	err := os.MkdirAll(parent, 0o777)
	for n := 1; err == nil; n++ {
		dir := filepath.Join(parent, fmt.Sprintf("%s-%d", now.Format("20060102-150405"), n))
		if err = os.Mkdir(dir, 0o777); err == nil {
			return dir, nil
		} else if errors.Is(err, os.ErrExist) {
			err = nil
		}
	}
	return "", fmt.Errorf("%w; name a writable folder with --out", err)
}

package cli

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/atomstress/atomstress/internal/report"
	"github.com/atomstress/atomstress/results"
)

// standardStream, as a path, is standard input or output.
const standardStream = "-"

// readResult reads a sweep's directory, or a file or standard input that holds a
// result or Go benchmark text.
func readResult(path string) (*results.Result, error) {
	file, name := os.Stdin, "standard input"
	if path != standardStream {
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			return results.ReadFile(path)
		}
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
		name = path
	}
	in := bufio.NewReaderSize(file, 64<<10)
	start, _ := in.Peek(in.Size())
	if start = bytes.Clone(start); !startsAsResult(start) {
		r, err := report.ReadBench(in, name)
		if err == nil {
			r.Header.Label = filepath.Base(name)
		}
		if !errors.Is(err, report.ErrNoBenchmarks) {
			return r, err
		}
		// The other reader knows what is commonly mistaken for a result.
		if _, err := results.Read(bytes.NewReader(start), name); err != nil {
			return nil, fmt.Errorf("%w (nor does it hold Go benchmark results)", err)
		}
		return nil, fmt.Errorf("%s: %w", name, report.ErrNoBenchmarks)
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && path != standardStream {
		return results.ReadFile(path) // which refuses a huge file unread
	}
	return results.Read(in, name)
}

// startsAsResult reports JSON or gzip data.
func startsAsResult(start []byte) bool {
	start = bytes.TrimLeft(start, "\uFEFF \t\r\n")
	return len(start) == 0 || start[0] == '{' || start[0] == 0x1f
}

package results

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/atomstress/atomstress/internal/gobench"
	"github.com/atomstress/atomstress/internal/sys"
)

const maxBenchmarkBytes = 64 << 20

// firstRecord matches the start of a result, and not that of go test -json or of a log.
var firstRecord = regexp.MustCompile(`^\{.*"kind" *: *"(header|series)"`)

// Load reads a result as [ReadFile] does, or else the output of go test -bench.
// The path "-" is standard input.
func Load(path string) (*Result, error) {
	if path == "-" {
		return load(os.Stdin, "standard input")
	}
	file, err := open(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return load(file, file.Name())
}

func load(source io.Reader, name string) (*Result, error) {
	content, err := sys.Text(source, maxFileBytes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	in := bufio.NewReaderSize(content, 64<<10)
	start, _ := in.Peek(in.Size())
	if start = bytes.TrimSpace(start); len(start) == 0 || firstRecord.Match(start) {
		return decodeText(in, name)
	}
	text, err := sys.ReadText(in, maxBenchmarkBytes)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the compressed file is cut short; copy it again")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	out, err := gobench.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(out.Results) == 0 && len(out.Missing) > 0 {
		return nil, fmt.Errorf("%s: %s; run the benchmarks again, and use their output unchanged", name, out.Missing[0])
	}
	if len(out.Results) == 0 {
		// The other reader knows what is commonly mistaken for a result.
		r, err := decodeText(bytes.NewReader(text), name)
		if err != nil {
			return nil, fmt.Errorf("%w (nor does it hold Go benchmark results, as go test -bench . prints them)", err)
		}
		return r, nil
	}
	r, err := fromBenchmarks(out)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	r.Header.Label = filepath.Base(name)
	return r, nil
}

package results

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/atomstress/atomstress/internal/sys"
)

// FileName is the name of the result file in a sweep's directory.
const FileName = "result.jsonl"

const (
	maxFileBytes = 1 << 30
	maxLineBytes = 16 << 20
	maxWorkers   = 8192
	maxCPUs      = 8192
)

var (
	errFileLimit = fmt.Errorf("%w of 1 GiB for a result file", sys.ErrTooLarge)
	errLineLimit = errors.New("longer than the limit of 16 MiB for one line")
)

// ReadFile reads a result file, or the one in a sweep's directory.
func ReadFile(path string) (*Result, error) {
	file, err := open(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Read(file, file.Name())
}

// Read reads a result, plain or gzipped, and calls it name in errors.
//
// It follows a byte order mark, and passes over carriage returns, blank lines, and
// unknown fields and kinds. It drops a torn last line with a warning. Any other
// damage is an error that gives the line.
func Read(r io.Reader, name string) (*Result, error) {
	content, err := sys.Text(r, maxFileBytes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return decodeText(content, name)
}

func decodeText(content io.Reader, name string) (*Result, error) {
	d, err := scan(content, name)
	if err != nil {
		return nil, err
	}
	if d.torn != "" {
		d.result.Warnings = append(d.result.Warnings, Warning{d.torn})
	}
	return &d.result, nil
}

// open opens path, or the result file in it.
func open(path string, flag int) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		dir := path
		path = filepath.Join(dir, FileName)
		if !exists(path) {
			if path += ".gz"; !exists(path) {
				return nil, fmt.Errorf("%s holds no %s; name a result file or a sweep's directory: %w", dir, FileName, fs.ErrNotExist)
			}
		}
	}
	return os.OpenFile(path, flag, 0)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// scan decodes uncompressed lines.
func scan(r io.Reader, name string) (*decoder, error) {
	d := &decoder{lines: map[seriesID]int{}}
	in := bufio.NewReaderSize(r, 64<<10)
	var (
		line   []byte
		offset int64
		// broken is a line that may be torn. It is damage if another follows.
		broken error
	)
	for number, last := 1, false; !last; number++ {
		var err error
		line, err = readLine(in, line[:0])
		last = err != nil
		offset += int64(len(line))
		if last && err != io.EOF && err != io.ErrUnexpectedEOF {
			return nil, fmt.Errorf("%s: line %d: %w", name, number, err)
		}
		if text := bytes.TrimSpace(line); len(text) > 0 {
			if broken != nil {
				return nil, broken
			}
			if err := d.decode(text, number); err == nil {
				d.sound = offset
			} else if broken = fmt.Errorf("%s: line %d: %w", name, number, err); d.headerLine != 0 && isTorn(text) {
				d.tear(fmt.Sprintf("line %d, the last, was cut short and has been dropped", number))
			} else {
				return nil, broken
			}
		}
		if err == io.ErrUnexpectedEOF {
			d.tear(fmt.Sprintf("the compressed file was cut short at line %d; the rest is lost", number))
		}
	}
	if d.headerLine == 0 {
		return nil, fmt.Errorf("%s: the file is empty; a result starts with a header line", name)
	}
	return d, nil
}

// readLine appends the next line, with its line feed, to line.
func readLine(in *bufio.Reader, line []byte) ([]byte, error) {
	for {
		part, err := in.ReadSlice('\n')
		line = append(line, part...)
		if len(line) > maxLineBytes+len("\r\n") {
			return nil, errLineLimit
		}
		if err != bufio.ErrBufferFull {
			return line, err
		}
	}
}

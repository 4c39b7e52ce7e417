package sys

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrTooLarge is the error for input past a limit.
var ErrTooLarge = errors.New("larger than the limit")

// Text returns the content of a user's file as UTF-8. The file may be gzipped, and
// a byte order mark may say that it is UTF-16. More than limit bytes are an error
// that matches [ErrTooLarge], which comes at once where the size can be known.
func Text(r io.Reader, limit int64) (io.Reader, error) {
	if file, ok := r.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Size() > limit {
			return nil, tooLarge(limit)
		}
	}
	buffered := bufio.NewReader(&bounded{r: r, limit: limit})
	r = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		var err error
		if r, err = unzip(buffered, limit); err != nil {
			return nil, err
		}
	}
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop)), nil
}

// ReadText returns all of [Text].
func ReadText(r io.Reader, limit int64) ([]byte, error) {
	content, err := Text(r, limit)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(content)
}

// unzip sizes the content first, so that a small file which expands past the limit
// takes no memory. The caller meets any damage again, and can name the line.
func unzip(r io.Reader, limit int64) (io.Reader, error) {
	var zipped bytes.Buffer
	content, err := gzip.NewReader(io.TeeReader(r, &zipped))
	if err != nil {
		return nil, fmt.Errorf("damaged gzip data: %w", err)
	}
	if size, _ := io.CopyN(io.Discard, content, limit+1); size > limit {
		return nil, tooLarge(limit)
	}
	return content, content.Reset(io.MultiReader(&zipped, r))
}

// bounded fails at its limit, where [io.LimitReader] would end as if all was read.
type bounded struct {
	r           io.Reader
	size, limit int64
}

func (b *bounded) Read(p []byte) (int, error) {
	n, err := b.r.Read(p)
	if b.size += int64(n); b.size > b.limit {
		return 0, tooLarge(b.limit)
	}
	return n, err
}

func tooLarge(limit int64) error { return fmt.Errorf("%w of %d MiB", ErrTooLarge, limit>>20) }

// terminalCode matches the control sequences of ECMA-48: colours and cursor
// movements, titles and links, and choices of character set.
var terminalCode = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(\a|\x1b\\)|[ -/]*[0-~])`)

// Uncolored returns what a program printed without its codes for the terminal.
func Uncolored(s string) string {
	if !strings.Contains(s, "\x1b") {
		return s
	}
	return terminalCode.ReplaceAllString(s, "")
}

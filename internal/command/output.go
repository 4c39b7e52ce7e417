package command

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/atomstress/atomstress/internal/text"
)

const (
	// longestLine is how much of the end of a line is sure to be searched.
	longestLine = 1 << 20
	// An error shows this much of the end of the output.
	shownBytes, shownLines = 4 << 10, 20
)

// output keeps the end of what a command prints, and the last line that matches a pattern.
type output struct {
	pattern             *regexp.Regexp
	tail, line, matched []byte
	size                int64
}

func (o *output) Write(chunk []byte) (int, error) {
	o.tail, o.size = keepEnd(append(o.tail, chunk...), shownBytes), o.size+int64(len(chunk))
	for rest := chunk; o.pattern != nil; {
		// A progress meter ends its lines with a bare carriage return.
		end := bytes.IndexAny(rest, "\r\n")
		if end < 0 {
			o.line = keepEnd(append(o.line, rest...), longestLine)
			break
		}
		o.line, rest = append(o.line, rest[:end]...), rest[end+1:]
		o.endLine()
	}
	return len(chunk), nil
}

// keepEnd lets b grow to twice the size, so that it is seldom moved.
func keepEnd(b []byte, size int) []byte {
	if len(b) <= 2*size {
		return b
	}
	return append(b[:0], b[len(b)-size:]...)
}

func (o *output) endLine() {
	if len(o.line) > 0 && o.pattern.Match(o.line) {
		o.matched = append(o.matched[:0], o.line...)
	}
	o.line = o.line[:0]
}

// rate is for when the output has ended.
func (o *output) rate() (float64, error) {
	if o.endLine(); o.matched == nil {
		return 0, fmt.Errorf("printed no rate: no line matches --rate %s", text.Plain(text.Shell(o.pattern.String())))
	}
	return rateIn(string(o.matched), o.pattern)
}

func (o *output) excerpt() string {
	shown := o.tail[max(0, len(o.tail)-shownBytes):]
	lines := strings.FieldsFunc(string(shown), func(r rune) bool { return r == '\r' || r == '\n' })
	if len(lines) == 0 {
		return "it printed nothing"
	}
	excerpt := "its output:"
	if len(lines) > shownLines || o.size > int64(len(shown)) {
		excerpt = "the end of its output:"
	}
	for _, line := range lines[max(0, len(lines)-shownLines):] {
		excerpt += "\n  " + text.Plain(strings.ReplaceAll(line, "\t", "    "))
	}
	return excerpt
}

package command

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/internal/text"
)

const (
	// longestLine is how much of the end of a line is sure to be searched.
	longestLine = 1 << 20
	// An error shows this much of the end of the output.
	shownBytes, shownLines = 4 << 10, 20
)

// output keeps the end of what a command prints, and the last line that its reader matches.
type output struct {
	reader     *reader
	tail, line []byte
	size       int64
	headings   headings

	matched      string
	aboveMatched headings
	matches      int
}

// A progress meter ends its lines with a bare carriage return, or backs over them.
const lineEnds = "\r\n\b"

func (o *output) Write(chunk []byte) (int, error) {
	o.tail, o.size = keepEnd(append(o.tail, chunk...), shownBytes), o.size+int64(len(chunk))
	for rest := chunk; o.reader != nil; {
		end := bytes.IndexAny(rest, lineEnds)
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
	line := sys.Uncolored(string(o.line))
	if o.line = o.line[:0]; line != "" && o.reader.pattern.MatchString(line) {
		o.matched, o.aboveMatched = line, o.headings
		o.matches++
	} else if len(line) < shownBytes {
		o.headings.note(line)
	}
}

// rate is for when the output has ended. It also says what it read, and from where.
func (o *output) rate() (rate float64, reading string, err error) {
	o.endLine()
	r := o.reader
	flag := r.flag + " " + text.Plain(text.Shell(r.pattern.String()))
	// A progress line must not stand in for a summary that the pattern just misses.
	for _, line := range slices.Backward(o.lastLines()) {
		if r.pattern.MatchString(line) {
			break
		}
		if r.nearlyMatches(line) {
			return 0, "", fmt.Errorf(`%s misses the line %s only for the way its number is printed: have the group take all of it, as (\S+) does, or the pattern leave that line out`, flag, quoted(line))
		}
	}
	if o.matches == 0 {
		return 0, "", fmt.Errorf("it printed no line that matches %s", flag)
	}
	if rate, err = r.read(o.matched, o.aboveMatched); err != nil {
		return 0, "", fmt.Errorf("in the printed line %s, %w", quoted(o.matched), err)
	}
	reading = fmt.Sprintf("read %s from %s", r.describe(rate), quoted(o.matched))
	if o.matches > 1 {
		reading += fmt.Sprintf(", the last of %d lines that match", o.matches)
	}
	return rate, reading, nil
}

func quoted(line string) string {
	return fmt.Sprintf("%.200q", strings.Join(strings.Fields(line), " "))
}

func (o *output) lastLines() []string {
	shown := sys.Uncolored(string(o.tail[max(0, len(o.tail)-shownBytes):]))
	return strings.FieldsFunc(shown, func(r rune) bool { return strings.ContainsRune(lineEnds, r) })
}

func (o *output) excerpt() string {
	lines := o.lastLines()
	if len(lines) == 0 {
		return "it printed nothing"
	}
	excerpt := "its output:"
	if len(lines) > shownLines || o.size > shownBytes {
		excerpt = "the end of its output:"
	}
	for _, line := range lines[max(0, len(lines)-shownLines):] {
		excerpt += "\n  " + text.Plain(strings.ReplaceAll(line, "\t", "    "))
	}
	return excerpt
}

package command

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/atomstress/atomstress/internal/text"
)

var (
	digitRun = regexp.MustCompile(`\d+(?:[.,:·\x{66b}` + text.GroupMarks + `]\d+)*(?:[eE][-+]?\d+)?`)

	leadingGroups = regexp.MustCompile(`^[1-9]\d{0,2}( \d{3})*$`)
	nextGroup     = regexp.MustCompile(`^ \d{3}([.,]\d+)?$`)
	endsInName    = regexp.MustCompile(`(\pL|\w[-/_]|#)$`)
	endsInPoint   = regexp.MustCompile(`(^|[^\pL\d.)\]])\.$`)
	clockTime     = regexp.MustCompile(`^\d+(:[0-5]\d){1,2}([.,]\d+)?$`)
)

// span is a part of a line.
type span struct{ from, to int }

func (s span) in(line string) string { return line[s.from:s.to] }

func (s span) overlaps(t span) bool { return s.from < t.to && t.from < s.to }

// numbersIn finds the longest stretches of a line that may each be one number.
func numbersIn(line string) (numbers []span) {
	for _, at := range digitRun.FindAllStringIndex(line, -1) {
		s := span{at[0], at[1]}
		if n := len(numbers); n > 0 {
			last := &numbers[n-1]
			if nextGroup.MatchString(line[last.to:s.to]) && leadingGroups.MatchString(last.in(line)) && !endsInName.MatchString(justBefore(line, last.from)) {
				last.to = s.to
				continue
			}
		}
		if endsInPoint.MatchString(justBefore(line, s.from)) {
			s.from--
		}
		numbers = append(numbers, s)
	}
	return numbers
}

// justBefore keeps a search that is anchored at its end from reading a whole long line.
func justBefore(line string, at int) string { return line[max(0, at-24):at] }

// parseNumber adds the remedy to the errors of [text.ParseNumber].
func parseNumber(printed, decimal string) (float64, error) {
	value, err := text.ParseNumber(printed, decimal)
	switch {
	case errors.Is(err, text.ErrTwoReadings):
		err = fmt.Errorf("%w: %s", err, nameTheMark)
	case err != nil:
		err = fmt.Errorf("%w: if it is several, have the pattern match the marks between them too", err)
	}
	return value, err
}

const nameTheMark = "name the decimal mark with --decimal . or --decimal ,"

// parseClock returns the seconds in what [clockTime] matches.
func parseClock(printed string) (seconds float64) {
	for part := range strings.SplitSeq(strings.Replace(printed, ",", ".", 1), ":") {
		value, _ := strconv.ParseFloat(part, 64)
		seconds = 60*seconds + value
	}
	return seconds
}

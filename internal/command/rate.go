package command

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/results"
)

// The rates, other than zero, that whole operations and nanoseconds can hold.
const leastRate, mostRate = 1e-9, 1e18

// CheckRate refuses a pattern that cannot pick out a rate.
func CheckRate(pattern string) error {
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return fmt.Errorf("--rate: %w", err)
	}
	if compiled.NumSubexp() == 0 {
		return fmt.Errorf("--rate %q has no group: put the number in parentheses, as in 'tps = ([0-9.]+)'", pattern)
	}
	return nil
}

// What lies before and after a match that has only a part of a number.
var (
	numberBefore = regexp.MustCompile(`(\d[,.]?|\d[eE][-+]?|(^|[\s=:])[-.])$`)
	numberAfter  = regexp.MustCompile(`^([,.]?\d|[eE][-+]?\d)`)
)

// rateIn reads the last match in a line that has one.
func rateIn(line string, pattern *regexp.Regexp) (float64, error) {
	matches := pattern.FindAllStringSubmatchIndex(line, -1)
	last := matches[len(matches)-1]
	from, to := max(0, last[2]), max(0, last[3])
	number := line[from:to]
	rate, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	switch {
	case err != nil || math.IsNaN(rate):
		return 0, fmt.Errorf("printed no rate: --rate picks out %.40q, which is not a number such as 1234.5 or 1.2e6", number)
	case from == last[0] && numberBefore.MatchString(line[:from]), to == last[1] && numberAfter.MatchString(line[to:]):
		return 0, fmt.Errorf("printed a longer number than the %.40q that --rate picks out: have the group take all of it, and the program print no commas in it", number)
	case rate != 0 && (rate < leastRate || rate > mostRate):
		return 0, fmt.Errorf("printed the rate %g, which is out of range: it must be 0, or from %g to %g", rate, leastRate, mostRate)
	}
	return rate, nil
}

// Outcome gives the rate as whole operations and a time. The operations are those
// that the command's time holds, and the time is then moved to keep the rate exact.
func (r Report) Outcome() harness.Outcome {
	if r.Rate == 0 {
		return harness.Outcome{Time: r.Took}
	}
	const exactInJSON = 1 << 53
	ops := min(max(1, math.Round(r.Rate*r.Took.Seconds())), exactInJSON)
	return harness.Outcome{Ops: uint64(ops), Total: uint64(ops), Time: time.Duration(math.Round(1e9 * ops / r.Rate))}
}

func newReader(p *results.Programs) (*regexp.Regexp, error) {
	if p.Rate == "" {
		return nil, nil
	}
	return nil, CheckRate(p.Rate)
}

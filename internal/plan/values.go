package plan

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/atomstress/atomstress/scenarios"
)

// maxValues is the most values that one parameter may be given.
const maxValues = 10_001

// Values expands a parameter's values and ranges, such as 1..200, 0..1us+250ns
// or 1..1000*10, and returns each value once, in its one spelling.
func Values(p scenarios.Param, items []string) ([]string, error) {
	var values []string
	for _, item := range items {
		texts := []string{item}
		if _, err := p.Parse(item); err != nil {
			if parts := rangePattern.FindStringSubmatch(strings.ReplaceAll(item, " ", "")); parts != nil {
				if texts, err = expandRange(p, parts[1], parts[2], parts[3], parts[4]); err != nil {
					return nil, fmt.Errorf("%s=%s: %w", p.Name, item, err)
				}
			}
		}
		for _, text := range texts {
			value, err := p.Parse(text)
			if err != nil {
				return nil, err
			}
			values = append(values, value)
		}
		if len(values) > maxValues {
			return nil, fmt.Errorf("%s is given more than the limit of %d values: take larger steps", p.Name, maxValues)
		}
	}
	return distinct(values), nil
}

// expandRange stops one value past the limit.
func expandRange(p scenarios.Param, from, to, operator, by string) (texts []string, err error) {
	for _, end := range []string{from, to} {
		if _, err := p.Parse(end); err != nil {
			return nil, err
		}
	}
	unit, parse := "", func(text string) (int64, error) { return strconv.ParseInt(text, 10, 64) }
	if _, err := parse(to); err != nil {
		unit, parse = "ns", func(text string) (int64, error) {
			d, err := time.ParseDuration(text)
			return int64(d), err
		}
	}
	first, badFirst := parse(from)
	last, badLast := parse(to)
	switch {
	case badFirst != nil || badLast != nil:
		return nil, fmt.Errorf("only numbers and durations make a range: list the values, from %s", p.Range)
	case first > last:
		return nil, fmt.Errorf("the range runs backwards: write %s..%s", to, from)
	case operator == "" && unit != "":
		return nil, fmt.Errorf("a range of durations needs a step: write %s..%s*2, or + and a duration", from, to)
	case operator == "":
		by = "1"
	}
	add := func(n int64) { texts = append(texts, strconv.FormatInt(n, 10)+unit) }
	if operator != "*" {
		step, err := parse(by)
		if err != nil || step <= 0 {
			return nil, fmt.Errorf("the step %s must be above 0, and written as the ends are", by)
		}
		// The distance to the end always fits a uint64.
		for n := first; len(texts) <= maxValues; n += step {
			if add(n); uint64(last-n) < uint64(step) {
				break
			}
		}
		return texts, nil
	}
	factor, err := strconv.ParseFloat(by, 64)
	if err != nil || !(factor >= 1.01) || first < 0 {
		return nil, fmt.Errorf("a range that multiplies needs a factor of 1.01 or more, such as *2, and a start that is not negative")
	}
	// No factor leads from zero, which is worth having at the head of such a range.
	add(first)
	for v := max(float64(first)*factor, 1); math.Round(v) <= float64(last) && v < math.MaxInt64; v *= factor {
		add(int64(math.Round(v)))
	}
	return texts, nil
}

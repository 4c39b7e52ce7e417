package command

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// The rates, other than zero, that whole operations and nanoseconds can hold.
const leastRate, mostRate = 1e-9, 1e18

// reader takes a figure from a line of output. The pattern only points at it: the
// value is that of the whole printed number, in the unit that is printed with it.
type reader struct {
	pattern *regexp.Regexp
	// wanted is aRate for --rate, and aTime for --duration.
	wanted  kind
	flag    string
	decimal string
	scaled  bool
}

// newReader returns nil if the commands are only timed.
func newReader(p *results.Programs) (*reader, error) {
	r := &reader{wanted: aRate, flag: "--rate", decimal: p.Decimal, scaled: p.Scaled}
	switch {
	case p.Rate != "" && p.Duration != "":
		return nil, errors.New("--rate and --duration each pick out the figure: give one of them")
	case p.Decimal != "" && p.Decimal != "." && p.Decimal != ",":
		return nil, fmt.Errorf("--decimal %q is neither a point nor a comma", p.Decimal)
	case !printsFigure(p) && p.Decimal != "":
		return nil, errors.New("--decimal is for a printed figure: add --rate or --duration")
	case !printsFigure(p):
		return nil, nil
	case p.Duration != "":
		r.wanted, r.flag = aTime, "--duration"
	}
	var err error
	if r.pattern, err = regexp.Compile(p.Rate + p.Duration); err != nil {
		return nil, fmt.Errorf("%s: %w", r.flag, err)
	}
	if r.pattern.NumSubexp() == 0 {
		return nil, fmt.Errorf("%s %q has no group: put the number in parentheses, as in 'total = ([0-9.]+)'", r.flag, r.pattern)
	}
	return r, nil
}

// match is where the pattern last matches a line, and where its first group does.
type match struct {
	line         string
	whole, group span
}

func (r *reader) lastMatch(line string) (m match, ok bool) {
	all := r.pattern.FindAllStringSubmatchIndex(line, -1)
	if len(all) == 0 {
		return m, false
	}
	at := all[len(all)-1]
	return match{line, span{at[0], at[1]}, span{max(0, at[2]), max(0, at[3])}}, true
}

var (
	minusBefore  = regexp.MustCompile(`(^|[^\pL\d\-/+])[-−]$`)
	marginBefore = regexp.MustCompile(`(±|\+/?-|\d +\? )(\([\d.,]+%\))?\s*$`)
	powerNext    = regexp.MustCompile(`^( ?[×x*] ?10)?(\^|\*\*|[⁰¹²³⁴-⁹⁻])`)
	powerBefore  = regexp.MustCompile(`\d(\^|\*\*)[-+]?$`)
	letterBefore = regexp.MustCompile(`\pL$`)
	// commaLocale shows that the line's decimal mark is a comma, and threeDecimals what that puts in doubt.
	commaLocale   = regexp.MustCompile(`(^|[^\d,])\d+,\d\d? ?(%|[mnuµ]?s\b|sec)|\d\.\d{3},\d`)
	threeDecimals = regexp.MustCompile(`^[1-9]\d{0,2}\.\d{3}$`)
)

// read returns the operations a second that a matching line stands for.
func (r *reader) read(line string, above headings) (float64, error) {
	m, _ := r.lastMatch(line)
	numbers := numbersIn(line)
	first := slices.IndexFunc(numbers, m.group.overlaps)
	if first < 0 {
		return 0, fmt.Errorf("%s picks out %.40q, which holds no number", r.flag, m.group.in(line))
	}
	var err error
	if numbers[first], err = r.narrow(m, numbers[first]); err != nil {
		return 0, err
	}
	first, last := compoundTime(line, numbers, first)
	at := span{numbers[first].from, numbers[last].to}
	printed, before := at.in(line), justBefore(line, at.from)
	value, u, err := r.measure(line, numbers[first:last+1])
	if err != nil {
		return 0, err
	}
	if named := unitNamed(above.labelOf(line, numbers, first)); u.kind == unknown || u.kind == named.kind && u.seconds == 0 {
		u = unit{named.kind, cmp.Or(u.prefix, named.prefix), named.seconds}
	}
	rate := value * cmp.Or(u.prefix, 1) / cmp.Or(u.seconds, 1)
	if r.wanted == aTime {
		rate = 1 / (value * cmp.Or(u.prefix, 1) * cmp.Or(u.seconds, 1))
	}
	asOnceRead, unparsed := strconv.ParseFloat(strings.TrimSpace(m.group.in(line)), 64)
	problem := ""
	switch {
	case last+1 < len(numbers) && numbers[last+1].overlaps(m.group):
		problem = "is one of several numbers in the pattern's group: narrow it"
	case minusBefore.MatchString(before) && value != 0:
		problem = "is negative"
	case marginBefore.MatchString(before):
		problem = "is a margin of error: have the pattern pick out the number before it"
	case powerBefore.MatchString(before) || powerNext.MatchString(line[at.to:]):
		problem = "is part of a power of ten: have the program print it as 1.2e6"
	case at.from <= m.whole.from && letterBefore.MatchString(before):
		problem = "is the end of a word: have the pattern match the text around the figure too"
	case r.decimal == "" && threeDecimals.MatchString(printed) && commaLocale.MatchString(line):
		problem = text.ErrTwoReadings.Error() + ": " + nameTheMark
	case u.kind == aTime && r.wanted == aRate:
		problem = "is a time, for which lower is better: give the pattern to --duration, not --rate"
	case u.kind == aRate && r.wanted == aTime:
		problem = "is a rate, for which higher is better: give the pattern to --rate, not --duration"
	case value == 0 && r.wanted == aTime:
		problem = "is too short a time to compare: give the program more work"
	case rate != 0 && (rate < leastRate || rate > mostRate):
		problem = fmt.Sprintf("is out of range: a rate must be 0, or from %g to %g a second", leastRate, mostRate)
	case !r.scaled && unparsed == nil && asOnceRead != rate:
		problem = fmt.Sprintf("stands for %g a second, but the release that measured the stored result took it for %g: start a new sweep, and save that as the baseline", rate, asOnceRead)
	default:
		return rate, nil
	}
	return 0, fmt.Errorf("%.40q %s", printed, problem)
}

// narrow decides whether a number that the group takes only a part of, such as
// 12,345, is one number or a list.
func (r *reader) narrow(m match, number span) (span, error) {
	const separators = ",: "
	line, field := m.line, span{max(number.from, m.group.from), min(number.to, m.group.to)}
	field.from += len(field.in(line)) - len(strings.TrimLeft(field.in(line), separators))
	field.to = field.from + len(strings.TrimRight(field.in(line), separators))
	for field.from > number.from && !strings.Contains(separators, line[field.from-1:field.from]) {
		field.from--
	}
	for field.to < number.to && !strings.Contains(separators, line[field.to:field.to+1]) {
		field.to++
	}
	if field.from >= field.to || field == number || r.wanted == aTime && clockTime.MatchString(number.in(line)) {
		return number, nil
	}
	left, right := span{number.from, field.from}, span{field.to, number.to}
	rest := left.in(line) + right.in(line)
	_, err := parseNumber(number.in(line), r.decimal)
	valid := err == nil || errors.Is(err, text.ErrTwoReadings)
	matchesMarks := (left.from == left.to || m.whole.from < field.from) && (right.from == right.to || m.whole.to > field.to)
	switch {
	case matchesMarks && (!valid || strings.HasSuffix(line[:number.from], ",") || r.demandsDigits(m, left) && r.demandsDigits(m, right)),
		strings.Contains(rest, ":") && !strings.Contains(rest, ",") && !clockTime.MatchString(number.in(line)):
		return field, nil
	case valid && (matchesMarks || strings.Contains(rest, " ") || !strings.ContainsFunc(line, unicode.IsLetter)):
		return number, fmt.Errorf(`%s picks out a part of %.40q, which may be one number or several: have the group take all of it, or match the others with \d+`, r.flag, number.in(line))
	}
	return number, nil
}

var digits = regexp.MustCompile(`\d+`)

// demandsDigits reports whether the pattern spells out each number in a part of the
// line, and does not merely pass over it, as .* would.
func (r *reader) demandsDigits(m match, part span) bool {
	for _, at := range digits.FindAllStringIndex(part.in(m.line), -1) {
		masked := m.line[:part.from+at[0]] + strings.Repeat("x", at[1]-at[0]) + m.line[part.from+at[1]:]
		if again, ok := r.lastMatch(masked); ok && again.group == m.group {
			return false
		}
	}
	return true
}

var (
	wordBetween = regexp.MustCompile(`^ ?\pL+ ?$`)
	wordNext    = regexp.MustCompile(`^ ?(\pL*)`)
)

func secondsNext(rest string) float64 { return secondsIn(wordNext.FindStringSubmatch(rest)[1]) }

// compoundTime returns the first and last of the numbers that make one time with
// the given one, as those of 1m2.5s do.
func compoundTime(line string, numbers []span, i int) (first, last int) {
	joined := func(a, b span) bool {
		larger, smaller := secondsNext(line[a.to:]), secondsNext(line[b.to:])
		return wordBetween.MatchString(line[a.to:b.from]) && smaller > 0 && larger > smaller && larger >= 1 && !strings.ContainsAny(a.in(line), ".,")
	}
	for first = i; first > 0 && joined(numbers[first-1], numbers[first]); {
		first--
	}
	for last = i; last+1 < len(numbers) && joined(numbers[last], numbers[last+1]); {
		last++
	}
	return first, last
}

// measure returns the value of one number or compound time, and the unit that follows it.
func (r *reader) measure(line string, parts []span) (value float64, u unit, err error) {
	printed, inSeconds := parts[0].in(line), unit{kind: aTime, seconds: 1}
	if len(parts) > 1 {
		for _, part := range parts {
			amount, err := parseNumber(strings.Replace(part.in(line), ",", ".", 1), ".")
			if err != nil {
				return 0, u, err
			}
			value += amount * secondsNext(line[part.to:])
		}
		return value, inSeconds, nil
	}
	if clockTime.MatchString(printed) {
		return parseClock(printed), inSeconds, nil
	}
	if value, err = parseNumber(printed, r.decimal); err != nil {
		return 0, u, err
	}
	if u, err = unitFollowing(line[parts[0].to:]); err != nil {
		return 0, u, fmt.Errorf("%.40q %w", printed, err)
	}
	return value, u, nil
}

var anyFigure = regexp.MustCompile(`(?:-?` + digitRun.String() + `(?: \d{3}\b)*|\b(?i:nan|inf)\b)( ?)(?:[kKMG]i?)?`)

// nearlyMatches reports whether the pattern would match a line but for the way in
// which its number is written, as '([0-9.]+) ops/s' would match "56.2k ops/s".
func (r *reader) nearlyMatches(line string) bool {
	for _, ending := range []string{"", "${1}", "${1}k", "${1}K", "${1}M", "${1}G", "${1}Ki", "${1}Mi", "${1}Gi"} {
		for _, number := range []string{"7777", "7777.0"} {
			if r.pattern.MatchString(anyFigure.ReplaceAllString(line, number+ending)) {
				return true
			}
		}
	}
	return false
}

// describe words a rate as it was understood.
func (r *reader) describe(rate float64) string {
	if r.wanted == aTime {
		return text.Nanoseconds(1e9 / rate)
	}
	return strconv.FormatFloat(rate, 'g', 10, 64) + " a second"
}

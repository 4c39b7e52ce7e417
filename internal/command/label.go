package command

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	// statistic leaves open what it is a statistic of.
	statistic = anyOf(`avg|average|mean|median|min|max|minimum|maximum|p|th|percentile`)
	labelWord = regexp.MustCompile(`\pL+(/\pL+)?`)
	camelHump = regexp.MustCompile(`(\p{Ll})(\p{Lu}\p{Ll})`)
	clauseEnd = regexp.MustCompile(`^.*(,[\s"]|[;|])`)
	cellEnd   = regexp.MustCompile(`\s*[,;|\t]\s*| {2,}`)
)

// headings holds the earlier lines that may say what a number is.
type headings struct {
	// section ends in a colon or a parenthesis, as "Latency (ms):" does. Columns is
	// the last line of words alone, which may head a table.
	section, columns string
}

// note must be quick, since the command waits while its output is read.
func (h *headings) note(line string) {
	for i := range len(line) {
		if '0' <= line[i] && line[i] <= '9' && (i == 0 || strings.IndexByte(" \t,;|\"", line[i-1]) >= 0) {
			return
		}
	}
	switch line = strings.TrimSpace(line); {
	case strings.HasSuffix(line, ":"), strings.HasSuffix(line, ")") && !cellEnd.MatchString(line):
		h.section = line
	case strings.ContainsFunc(line, unicode.IsLetter):
		h.columns = line
	}
}

// column returns the heading of a number that fills a cell of a table, or "".
func (h headings) column(line string, number span) string {
	split := func(row string) []string { return cellEnd.Split(strings.TrimSpace(row), -1) }
	names, cells, i := split(h.columns), split(line), len(split(line[:number.from+1]))-1
	if len(names) < 2 || len(names) != len(cells) || strings.Trim(cells[i], `"`) != number.in(line) {
		return ""
	}
	return names[i]
}

// labelOf returns the text that says what the i-th number of a line is: its column's
// heading or the words before it. Where those name only a statistic, it is the start
// of the line, or the heading of an indented line's section.
func (h headings) labelOf(line string, numbers []span, i int) string {
	label := line[:numbers[i].from]
	for _, earlier := range slices.Backward(numbers[:i]) {
		// The numbers of p99 and 95% belong to the label.
		if !letterBefore.MatchString(justBefore(line, earlier.from)) && line[earlier.to] != '%' {
			label = label[earlier.to:]
			// In "10 seconds: 1234" the unit is the earlier number's, and in "10 ms=5" it is not.
			if its := unitAfter.FindStringSubmatch(label); secondsIn(its[2]) > 0 && !strings.HasPrefix(label[len(its[0]):], "=") {
				label = label[len(its[0]):]
			}
			break
		}
	}
	label = cmp.Or(h.column(line, numbers[i]), label[len(clauseEnd.FindString(label)):])
	switch start := line[:numbers[0].from]; {
	case !namesOnlyAStatistic(label):
		return label
	case namesOnlyAStatistic(start) && strings.TrimLeft(line, " \t") != line:
		return h.section
	case labelWord.MatchString(label):
		return start
	}
	return ""
}

// unitNamed reads the label before a number, in which the last telling word counts.
func unitNamed(label string) (u unit) {
	words := labelWord.FindAllString(camelHump.ReplaceAllString(perWord.ReplaceAllString(label, "/$1"), "$1 $2"), -1)
	for i, pair := range words {
		word, per, _ := strings.Cut(pair, "/")
		if per == "" && (len(word) == 1 || strings.EqualFold(word, "min") || strings.EqualFold(word, "sec") || strings.EqualFold(word, "second")) {
			continue // As in request(s), a minimum, and ops_sec.
		}
		next := unitOf(word, per)
		if i == len(words)-1 && clockWord.MatchString(word) {
			next.kind = aTime
		}
		if next.kind == u.kind {
			next.seconds, next.prefix = cmp.Or(next.seconds, u.seconds), cmp.Or(next.prefix, u.prefix)
		}
		if next.kind != unknown {
			u = next
		}
	}
	return u
}

// namesOnlyAStatistic is true of a label such as "avg=", which leaves open of what.
func namesOnlyAStatistic(label string) bool {
	for _, word := range labelWord.FindAllString(label, -1) {
		if !statistic.MatchString(word) {
			return false
		}
	}
	return true
}

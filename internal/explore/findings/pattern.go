package findings

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Pattern selects tests and subtests as go test's -run does: it is a list of
// alternatives, each with an expression for each level of a name.
type Pattern [][]*regexp.Regexp

// ParsePattern splits text at each bar and slash outside brackets.
func ParsePattern(text string) (Pattern, error) {
	pattern := Pattern{nil}
	start, parentheses, inClass := 0, 0, false
	for i := 0; i <= len(text); i++ {
		switch {
		case i == len(text) || parentheses == 0 && !inClass && (text[i] == '/' || text[i] == '|'):
			level, err := regexp.Compile(Underscored(text[start:i]))
			if err != nil {
				return nil, err
			}
			pattern[len(pattern)-1] = append(pattern[len(pattern)-1], level)
			if start = i + 1; i < len(text) && text[i] == '|' {
				pattern = append(pattern, nil)
			}
		case text[i] == '\\' && i+1 < len(text):
			i++
		case text[i] == '[' || text[i] == ']':
			inClass = text[i] == '['
		case text[i] == '(' && !inClass:
			parentheses++
		case text[i] == ')' && !inClass:
			parentheses--
		}
	}
	return pattern, nil
}

// Admits reports whether the test of that name is run, if only for its subtests.
func (p Pattern) Admits(name string) bool {
	parts := strings.Split(name, "/")
	return slices.ContainsFunc(p, func(levels []*regexp.Regexp) bool {
		n := min(len(levels), len(parts))
		return slices.EqualFunc(levels[:n], parts[:n], (*regexp.Regexp).MatchString)
	})
}

// Underscored is a subtest's name as go test shows it, on one line and with no spaces.
func Underscored(name string) string {
	return strings.Map(func(r rune) rune {
		if r == ' ' || !unicode.IsPrint(r) {
			return '_'
		}
		return r
	}, name)
}

package command

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// script is a command that is ready for the shell.
type script struct {
	Text string
	// Values holds, as NAME=VALUE, the variables that stand in for placeholders.
	Values []string
}

const valuePrefix = "ATOMSTRESS_VALUE_"

// After a dollar or a backslash, braces are the shell's.
var placeholder = regexp.MustCompile(`[$\\]?\{[\w.-]+\}`)

var wholeNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)$`)

// mentions reports whether command has the placeholder {name}.
func mentions(command, name string) bool {
	return slices.Contains(placeholder.FindAllString(command, -1), "{"+name+"}")
}

// fill replaces each {name} that has a value. The value itself never enters the
// text: the shell takes it from a variable, quoted to suit the place.
func fill(command string, values map[string]string) (script, error) {
	var spans [][]int
	// The parser sees a plain word of the same length in each placeholder's stead.
	masked := []byte(command)
	for _, span := range placeholder.FindAllStringIndex(command, -1) {
		if _, known := values[command[span[0]+1:span[1]-1]]; known && command[span[0]] == '{' {
			spans = append(spans, span)
			copy(masked[span[0]:], strings.Repeat("_", span[1]-span[0]))
		}
	}
	if len(spans) == 0 {
		return script{Text: command}, nil
	}
	parsed, err := syntax.NewParser().Parse(strings.NewReader(string(masked)), "")
	if err != nil {
		return script{}, fmt.Errorf("%q is not a shell command: %w", command, err)
	}
	var s script
	done := 0
	for i, span := range spans {
		name, variable := command[span[0]+1:span[1]-1], fmt.Sprint(valuePrefix, i)
		reference := "${" + variable + "}"
		switch quotingAt(parsed, uint(span[0])) {
		case unquoted:
			reference = `"` + reference + `"`
		case singleQuoted:
			reference = `'"` + reference + `"'`
		case arithmetic:
			if !wholeNumber.MatchString(values[name]) {
				return script{}, fmt.Errorf("{%s} is used in arithmetic, and %q is not a whole number", name, values[name])
			}
		case verbatim:
			return script{}, fmt.Errorf("{%s} cannot be filled in inside $'...' or a quoted here-document: use plain quotes, or leave the delimiter unquoted", name)
		}
		s.Text, done = s.Text+command[done:span[0]]+reference, span[1]
		s.Values = append(s.Values, variable+"="+values[name])
	}
	s.Text += command[done:]
	return s, nil
}

// quoting is how the shell reads a part of a command.
type quoting int

const (
	unquoted quoting = iota
	singleQuoted
	doubleQuoted
	arithmetic
	verbatim
)

// quotingAt goes by the innermost construct, which the walk reaches last.
func quotingAt(file *syntax.File, offset uint) (q quoting) {
	holds := func(n syntax.Node) bool { return n.Pos().Offset() <= offset && offset < n.End().Offset() }
	syntax.Walk(file, func(node syntax.Node) bool {
		if r, ok := node.(*syntax.Redirect); ok && r.Hdoc != nil && holds(r.Hdoc) {
			if q = doubleQuoted; r.Word.Lit() == "" || strings.Contains(r.Word.Lit(), `\`) {
				q = verbatim
			}
		}
		if node == nil || !holds(node) {
			return true
		}
		switch n := node.(type) {
		case *syntax.CmdSubst:
			q = unquoted
		case *syntax.DblQuoted:
			if q != arithmetic {
				q = doubleQuoted
			}
		case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
			q = arithmetic
		case *syntax.SglQuoted:
			if n.Dollar {
				q = verbatim
			} else if q == unquoted {
				q = singleQuoted
			}
		}
		return true
	})
	return q
}

package text

import (
	"strings"

	"github.com/mattn/go-runewidth"
)

// LineWidth is the width of the terminal that output is laid out for.
const LineWidth = 100

// terminal ignores the locale, so that output is the same everywhere.
var terminal = runewidth.Condition{StrictEmojiNeutral: true}

// Width returns how many columns of a terminal s takes.
func Width(s string) int { return terminal.StringWidth(s) }

// Clip shortens s to so many columns. It cuts out the middle, since names that
// start alike differ at the end.
func Clip(s string, columns int) string {
	runes := []rune(s)
	for keep := min(len(runes), columns) - 1; keep >= 0 && Width(s) > columns; keep-- {
		s = string(runes[:keep/2]) + "…" + string(runes[len(runes)-(keep+1)/2:])
	}
	return s
}

// Paragraph makes s [Plain] and breaks it between words into lines of [LineWidth],
// each ending in a newline. The first line starts with first, and the others with
// rest. A flag stays on the line of the word before it, so that a command can be copied.
func Paragraph(first, rest, s string) string {
	const glue = "\x00" // Plain leaves none.
	var out strings.Builder
	line, empty := first, true
	for _, word := range strings.Fields(strings.ReplaceAll(Plain(s), " --", glue+"--")) {
		word = strings.ReplaceAll(word, glue, " ")
		switch {
		case empty:
			line += word
		case Width(line)+1+Width(word) <= LineWidth:
			line += " " + word
		default:
			out.WriteString(line + "\n")
			line = rest + word
		}
		empty = false
	}
	return out.String() + strings.TrimRight(line, " ") + "\n"
}

package text

import (
	"regexp"
	"strings"
)

// terminalCode matches the control sequences of ECMA-48: colours and cursor
// movements, titles and links, and choices of character set.
var terminalCode = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(\a|\x1b\\)|[ -/]*[0-~])`)

// Uncolored returns what a program printed without its codes for the terminal.
func Uncolored(s string) string {
	if !strings.Contains(s, "\x1b") {
		return s
	}
	return terminalCode.ReplaceAllString(s, "")
}

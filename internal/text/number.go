package text

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// GroupMarks, in a character class, matches what parts thousands in some locale and is
// never a decimal mark. U+FFFD is how a regexp sees the no-break space of Latin-1.
const GroupMarks = `'’_\x{a0}\x{2007}-\x{200a}\x{202f}\x{66c}\x{fffd}`

// ErrTwoReadings is the error for a number such as 1,234.
var ErrTwoReadings = errors.New("could have a decimal mark or a mark of thousands")

var (
	groupMark = regexp.MustCompile(`[ ` + GroupMarks + `]`)
	// withPoint is a number whose decimal mark is a point. The last grouping is India's.
	withPoint = regexp.MustCompile(`^\+?(\d*|[1-9]\d{0,2}((,\d{3})+|(_\d{3})+)|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?([eE][-+]?\d+)?$`)
	swapMarks = strings.NewReplacer(".", ",", ",", ".")
	dropMarks = strings.NewReplacer(",", "", "_", "")
)

// ParseNumber reads a number that is not negative, as any locale prints it. Decimal
// is ".", "," or, if unknown, "". Then 1.234 has a decimal point, and 1,234 is an error.
func ParseNumber(printed, decimal string) (float64, error) {
	plain := strings.ReplaceAll(groupMark.ReplaceAllString(printed, "_"), "\u066b", ".")
	point, comma := decimal != "," && withPoint.MatchString(plain), decimal != "." && withPoint.MatchString(swapMarks.Replace(plain))
	if point && comma && strings.Contains(plain, ",") {
		return 0, fmt.Errorf("%q %w", printed, ErrTwoReadings)
	}
	if !point {
		plain = swapMarks.Replace(plain)
	}
	value, err := strconv.ParseFloat(dropMarks.Replace(plain), 64)
	switch {
	case err == nil && (point || comma):
		return value, nil
	case decimal != "" && strings.ContainsAny(printed, ".,"):
		return 0, fmt.Errorf("%.40q is not a number with the decimal mark %q", printed, decimal)
	}
	return 0, fmt.Errorf("%.40q is not a number", printed)
}

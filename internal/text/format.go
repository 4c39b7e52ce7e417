package text

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// None stands for a figure that does not exist.
const None = "-"

// Number gives v to three significant digits, without an exponent: 0.0123, 1.20, 4570.
func Number(v float64) string {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return None
	}
	if v == 0 {
		return "0"
	}
	v = round(v)
	return strconv.FormatFloat(v, 'f', max(0, 2-int(math.Floor(math.Log10(math.Abs(v))+1e-9))), 64)
}

func round(v float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', 2, 64), 64)
	return rounded
}

// Scale returns the power of 1000 that suits v, and its SI prefix. Values
// under 1000 get none.
func Scale(v float64) (factor float64, prefix string) {
	factor = 1
	for _, next := range []string{"k", "M", "G", "T", "P", "E"} {
		if !(round(math.Abs(v)) >= 1000*factor) {
			break
		}
		factor, prefix = 1000*factor, next
	}
	return factor, prefix
}

// SI gives v to three significant digits with an SI prefix: 40.6M.
func SI(v float64) string {
	if math.IsInf(v, 0) {
		return None
	}
	factor, prefix := Scale(v)
	return Number(v/factor) + prefix
}

// Bytes gives a size to three significant digits: 83.9 MB.
func Bytes(n float64) string {
	factor, prefix := Scale(n)
	return Number(n/factor) + " " + prefix + "B"
}

// Nanoseconds gives a time to three significant digits: 12.0 ns, 4.57 ms.
func Nanoseconds(ns float64) string {
	if math.IsNaN(ns) || math.IsInf(ns, 0) {
		return None
	}
	for _, unit := range []string{" ns", " µs", " ms"} {
		if round(ns) < 1000 {
			return Number(ns) + unit
		}
		ns /= 1000
	}
	return Number(ns) + " s"
}

// Percent gives a change, as a fraction, with its sign: 0.152 is +15.2%.
func Percent(change float64) string {
	if math.IsNaN(change) || math.IsInf(change, 0) {
		return None
	}
	if change >= 10 {
		return "+" + Number(100*change) + "%"
	}
	return strings.Replace(fmt.Sprintf("%+.1f%%", 100*change), "-0.0%", "+0.0%", 1)
}

// Ratio gives a ratio finely enough to show a change of 0.1%: 1.152.
func Ratio(r float64) string {
	if !(r < 10) {
		return SI(r)
	}
	return strconv.FormatFloat(r, 'f', 3, 64)
}

// Count gives n with its noun: "1 worker", "8 workers", "2 processes".
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "s"):
		noun += "es"
	default:
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// List joins items as prose does: "a, b and c".
func List(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

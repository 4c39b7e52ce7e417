package scenarios

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Param is a setting of a scenario, changed with --set.
// Make one with [Choice], [Int] or [Duration].
type Param struct {
	Name    string
	Purpose string
	// Default also stands for the parameter in results that are older than it.
	Default string
	// Range describes the valid values.
	Range string

	canonical func(string) (string, bool)
}

// Choice declares a parameter with a fixed set of values. The first is the default.
func Choice(name, purpose, first string, others ...string) Param {
	values := append([]string{first}, others...)
	return Param{name, purpose, first, strings.Join(values, ", "), func(text string) (string, bool) {
		return text, slices.Contains(values, text)
	}}
}

// Int declares a whole-number parameter from low to high.
func Int(name, purpose string, byDefault, low, high int) Param {
	span := fmt.Sprintf("%d to %d", low, high)
	return Param{name, purpose, strconv.Itoa(byDefault), span, func(text string) (string, bool) {
		n, err := strconv.Atoi(text)
		return strconv.Itoa(n), err == nil && low <= n && n <= high
	}}
}

// Duration declares a parameter from zero to high.
func Duration(name, purpose string, byDefault, high time.Duration) Param {
	span := "0 to " + formatDuration(high) + ", with a unit such as ns or us"
	return Param{name, purpose, formatDuration(byDefault), span, func(text string) (string, bool) {
		d, err := time.ParseDuration(text)
		return formatDuration(d), err == nil && 0 <= d && d <= high
	}}
}

func formatDuration(d time.Duration) string {
	if d == 0 {
		return "0"
	}
	return strings.ReplaceAll(d.String(), "µ", "u")
}

// Parse checks a value and returns its one spelling, so that 1000ns and 1us
// name the same point.
func (p Param) Parse(text string) (string, error) {
	if p.canonical == nil {
		return "", fmt.Errorf("parameter %q has no type: declare it with Choice, Int or Duration", p.Name)
	}
	value, ok := p.canonical(strings.TrimSpace(text))
	if !ok {
		return "", fmt.Errorf("%s cannot be %q: valid values are %s", p.Name, text, p.Range)
	}
	return value, nil
}

// Choice returns the value of a parameter declared with [Choice].
// Like the other accessors, it panics if the scenario has no such parameter.
func (e *Env) Choice(name string) string {
	return parsed(e, name, func(text string) (string, error) { return text, nil })
}

// Int returns the value of a parameter declared with [Int].
func (e *Env) Int(name string) int { return parsed(e, name, strconv.Atoi) }

// Duration returns the value of a parameter declared with [Duration].
func (e *Env) Duration(name string) time.Duration { return parsed(e, name, time.ParseDuration) }

func parsed[T string | int | time.Duration](e *Env, name string, parse func(string) (T, error)) T {
	text, declared := e.Params[name]
	value, err := parse(text)
	if !declared || err != nil {
		panic(fmt.Sprintf("the scenario declares no parameter %q of type %T", name, value))
	}
	return value
}

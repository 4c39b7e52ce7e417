package scenarios

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/atomstress/atomstress/internal/workload"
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
	// Needs, if set, names a parameter at whose default this one changes nothing.
	Needs string

	spell func(text string) (spelling string, valid bool)
}

// Choice declares a parameter with a fixed set of values. The first is the default.
func Choice(name, purpose, first string, others ...string) Param {
	return wordParam(name, purpose, append([]string{first}, others...)...).Param
}

// Int declares a whole-number parameter from low to high.
func Int(name, purpose string, byDefault, low, high int) Param {
	return intParam(name, purpose, byDefault, low, high).Param
}

// Duration declares a parameter from zero to high.
func Duration(name, purpose string, byDefault, high time.Duration) Param {
	return durationParam(name, purpose, byDefault, high).Param
}

// Parse checks a value and returns its one spelling, so that 1000ns and 1us
// name the same point.
func (p Param) Parse(text string) (string, error) {
	if p.spell == nil {
		return "", fmt.Errorf("parameter %q has no type: declare it with Choice, Int or Duration", p.Name)
	}
	value, ok := p.spell(strings.TrimSpace(text))
	if !ok {
		return "", fmt.Errorf("%s cannot be %q: valid values are %s", p.Name, text, p.Range)
	}
	return value, nil
}

// Choice returns the value of a parameter declared with [Choice].
// Like the other accessors, it panics if the scenario has no such parameter.
func (e *Env) Choice(name string) string {
	return byName(e, name, func(text string) (string, error) { return text, nil })
}

// Int returns the value of a parameter declared with [Int].
func (e *Env) Int(name string) int { return byName(e, name, strconv.Atoi) }

// Duration returns the value of a parameter declared with [Duration].
func (e *Env) Duration(name string) time.Duration { return byName(e, name, time.ParseDuration) }

func byName[T string | int | time.Duration](e *Env, name string, parse func(string) (T, error)) T {
	text, declared := e.Params[name]
	value, err := parse(text)
	if !declared || err != nil {
		panic(fmt.Sprintf("the scenario declares no parameter %q of type %T", name, value))
	}
	return value
}

// param is a [Param] that still knows its type. The built-in scenarios read their
// values through it, which leaves no name to misspell and no type to mistake.
type param[T any] struct {
	Param
	parse func(text string) (value T, spelling string, valid bool)
}

func declare[T any](name, purpose, byDefault, span string, parse func(string) (T, string, bool)) param[T] {
	spell := func(text string) (string, bool) {
		_, spelling, valid := parse(text)
		return spelling, valid
	}
	return param[T]{Param{Name: name, Purpose: purpose, Default: byDefault, Range: span, spell: spell}, parse}
}

// in returns the parameter's value, or its default in a scenario that lacks it.
func (p param[T]) in(e *Env) T {
	text, declared := e.Params[p.Name]
	if !declared {
		text = p.Default
	}
	value, _, valid := p.parse(text)
	if !valid {
		panic(fmt.Sprintf("parameter %s cannot be %q", p.Name, text))
	}
	return value
}

// needing returns p with [Param.Needs] set.
func (p param[T]) needing(other Param) param[T] {
	p.Needs = other.Name
	return p
}

func intParam(name, purpose string, byDefault, low, high int) param[int] {
	return declare(name, purpose, strconv.Itoa(byDefault), fmt.Sprintf("%d to %d", low, high), func(text string) (int, string, bool) {
		n, err := strconv.Atoi(text)
		return n, strconv.Itoa(n), err == nil && low <= n && n <= high
	})
}

func durationParam(name, purpose string, byDefault, high time.Duration) param[time.Duration] {
	spell := func(d time.Duration) string {
		if d == 0 {
			return "0"
		}
		return strings.ReplaceAll(d.String(), "µ", "u")
	}
	return declare(name, purpose, spell(byDefault), "0 to "+spell(high)+", with a unit such as ns or us", func(text string) (time.Duration, string, bool) {
		d, err := time.ParseDuration(text)
		return d, spell(d), err == nil && 0 <= d && d <= high
	})
}

// computing is a duration that is spent on [Work].
type computing struct{ param[time.Duration] }

func workParam(name, purpose string, byDefault, high time.Duration) computing {
	return computing{durationParam(name, purpose, byDefault, high)}
}

func (p computing) in(e *Env) Work { return Work(workload.Units(p.param.in(e), e.Calibration)) }

// option is one value of a choice, and the word for it.
type option[T any] struct {
	word  string
	value T
}

// choiceParam declares a choice, whose first option is the default.
func choiceParam[T any](name, purpose string, options ...option[T]) param[T] {
	words := make([]string, len(options))
	for i, o := range options {
		words[i] = o.word
	}
	return declare(name, purpose, words[0], strings.Join(words, ", "), func(text string) (T, string, bool) {
		i := slices.Index(words, text)
		return options[max(0, i)].value, text, i >= 0
	})
}

// wordParam is a choice among values that are their own words.
func wordParam[T ~string](name, purpose string, words ...T) param[T] {
	options := make([]option[T], len(words))
	for i, word := range words {
		options[i] = option[T]{string(word), word}
	}
	return choiceParam(name, purpose, options...)
}

// switchParam is a choice of two words, and is off by default.
func switchParam(name, purpose, off, on string) param[bool] {
	return choiceParam(name, purpose, option[bool]{off, false}, option[bool]{on, true})
}

func paramNames(params ...Param) []string {
	names := make([]string, len(params))
	for i, p := range params {
		names[i] = p.Name
	}
	return names
}

package scenarios

import (
	"strconv"
	"time"

	"github.com/atomstress/atomstress/internal/workload"
)

// typedParam is a parameter of a built-in scenario. Reading it through its
// declaration leaves no name to misspell and no type to mistake.
type typedParam[T any] struct {
	Param
	read func(e *Env, text string) (T, error)
}

// in returns the parameter's value, or its default in a scenario that lacks it.
func (p typedParam[T]) in(e *Env) T {
	text, declared := e.Params[p.Name]
	if !declared {
		text = p.Default
	}
	value, err := p.read(e, text)
	if err != nil {
		panic("parameter " + p.Name + ": " + err.Error())
	}
	return value
}

func intParam(name, purpose string, byDefault, low, high int) typedParam[int] {
	return typedParam[int]{Int(name, purpose, byDefault, low, high), func(_ *Env, text string) (int, error) {
		return strconv.Atoi(text)
	}}
}

func durationParam(name, purpose string, byDefault, high time.Duration) typedParam[time.Duration] {
	return typedParam[time.Duration]{Duration(name, purpose, byDefault, high), func(_ *Env, text string) (time.Duration, error) {
		return time.ParseDuration(text)
	}}
}

// workParam is a duration that is spent computing.
func workParam(name, purpose string, byDefault, high time.Duration) typedParam[Work] {
	return typedParam[Work]{Duration(name, purpose, byDefault, high), func(e *Env, text string) (Work, error) {
		d, err := time.ParseDuration(text)
		return Work(workload.Units(d, e.Calibration)), err
	}}
}

// option is one value of a choice, and the word for it.
type option[T any] struct {
	word  string
	value T
}

// choiceParam declares a choice, whose first option is the default.
func choiceParam[T any](name, purpose string, options ...option[T]) typedParam[T] {
	words, values := make([]string, len(options)), map[string]T{}
	for i, o := range options {
		words[i], values[o.word] = o.word, o.value
	}
	p := Choice(name, purpose, words[0], words[1:]...)
	return typedParam[T]{p, func(_ *Env, text string) (T, error) {
		word, err := p.Parse(text)
		return values[word], err
	}}
}

// wordParam is a choice among values that are their own words.
func wordParam[T ~string](name, purpose string, words ...T) typedParam[T] {
	options := make([]option[T], len(words))
	for i, word := range words {
		options[i] = option[T]{string(word), word}
	}
	return choiceParam(name, purpose, options...)
}

// switchParam is a choice of two words, and is off by default.
func switchParam(name, purpose, off, on string) typedParam[bool] {
	return choiceParam(name, purpose, option[bool]{off, false}, option[bool]{on, true})
}

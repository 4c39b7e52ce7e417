package cli

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"
)

// decimal is a whole number in which a leading zero does not mean octal.
type decimal uint64

func (d *decimal) UnmarshalText(value []byte) error {
	n, err := strconv.ParseUint(string(value), 10, 64)
	if err != nil {
		return fmt.Errorf("%q is not a whole number of at most 19 digits, without a sign", value)
	}
	*d = decimal(n)
	return nil
}

// typedFlags is those that are on the command line, as opposed to defaulted.
type typedFlags []*kong.Flag

func typedIn(parsed *kong.Context) (flags typedFlags) {
	for _, step := range parsed.Path {
		if step.Flag != nil {
			flags = append(flags, step.Flag)
		}
	}
	return flags
}

// among returns those of the names that were typed, with their dashes.
func (flags typedFlags) among(names ...string) (typed []string) {
	for _, name := range names {
		if slices.ContainsFunc(flags, func(f *kong.Flag) bool { return f.Name == name }) {
			typed = append(typed, "--"+name)
		}
	}
	return typed
}

// refuseBlank refuses a value that is empty, as an unset shell variable leaves it, or
// zero. Either would be taken for a flag that was not given.
func (flags typedFlags) refuseBlank(mayBeZero ...string) error {
	for _, f := range flags {
		switch value := f.Target; {
		case f.IsBool() || slices.Contains(mayBeZero, f.Name):
		case value.Kind() == reflect.Slice && value.Len() == 0, value.Kind() == reflect.String && strings.TrimSpace(value.String()) == "":
			return fmt.Errorf("--%s is empty: give it a value, or leave it out", f.Name)
		case value.IsZero():
			return fmt.Errorf("--%s 0 is out of range: give more than 0, or leave it out", f.Name)
		}
	}
	return nil
}

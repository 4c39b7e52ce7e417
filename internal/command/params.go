package command

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/scenarios"
)

// ownParams collects the values of the parameters that the scenario has not
// declared, and spells out their ranges in asked.Set.
func ownParams(asked *plan.Request, declared []string, stored results.Experiment, resume bool) (map[string][]string, error) {
	params := map[string][]string{}
	asked.Set = slices.Clone(asked.Set)
	for i, setting := range asked.Set {
		name, list, ok := strings.Cut(setting, "=")
		name = strings.TrimSpace(name)
		own := ok && !slices.Contains(declared, name)
		switch {
		case resume && (!own || stored.Params[name] == nil):
			return nil, errors.New("--resume takes --set only to repeat the values of a command's own parameters; to change the plan, use --plan")
		case !own:
			continue
		case !utf8.ValidString(list):
			return nil, fmt.Errorf("--set %q is not UTF-8 text", setting)
		}
		var all []string
		for item := range strings.SplitSeq(list, ",") {
			values, err := expand(name, strings.TrimSpace(item))
			if err != nil {
				return nil, err
			}
			all = append(all, values...)
		}
		params[name], asked.Set[i] = append(params[name], all...), name+"="+strings.Join(all, ",")
	}
	// A program may run its arguments, so a file is trusted with plain words only.
	unusual := func(value string) bool { return !plainWord.MatchString(value) }
	for name, values := range stored.Params {
		switch setting := text.Plain(text.Shell(name + "=" + strings.Join(values, ","))); {
		case slices.Contains(declared, name):
		case params[name] == nil && slices.ContainsFunc(values, unusual):
			return nil, fmt.Errorf("a stored value that is more than a plain word is never passed to a command: give again --set %s", setting)
		case params[name] == nil:
			params[name] = slices.Clone(values)
		case resume && !slices.Equal(params[name], values):
			return nil, fmt.Errorf("--resume needs the values that the sweep began with: --set %s", setting)
		}
	}
	for i, variant := range slices.Concat(asked.Variants, stored.Variants) {
		for name, value := range plan.ParamChanges(variant) {
			switch value = strings.TrimSpace(value); {
			case params[name] == nil, i >= len(asked.Variants) && unusual(value):
			case isRange(value):
				return nil, fmt.Errorf("the variant %s has one value of %s, not a range: give that to --set", text.Plain(variant), name)
			default:
				params[name] = append(params[name], value)
			}
		}
	}
	return params, nil
}

const (
	maxValues   = 10_001
	decimalForm = `-?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d\d?)?`
	amountForm  = `(?:` + decimalForm + `[a-zA-Zµμ%]{0,5})+`
)

var (
	rangeStart   = regexp.MustCompile(`^` + amountForm + ` *\.\.`)
	rangeForm    = regexp.MustCompile(`^(` + amountForm + `)\.\.(` + amountForm + `)(?:([+*])(` + amountForm + `))?$`)
	integerRange = regexp.MustCompile(`^-?(0|[1-9]\d*)\.\.-?\d+(\+\d+|\*.*)?$`)
	amountParts  = regexp.MustCompile(`(` + decimalForm + `)([a-zA-Zµμ%]*)$`)
	commitRange  = regexp.MustCompile(`^[0-9a-f]*[a-f][0-9a-f]*\.\.`)
)

// isRange is true for 0.1..0.9 and 1ms..5ms, and false for ../data and main..HEAD.
func isRange(item string) bool {
	const shortCommit = 7
	return rangeStart.MatchString(item) && len(commitRange.FindString(item)) < shortCommit+len("..")
}

// expand returns the values that an item of --set stands for: those of a range, or else its own text.
func expand(name, item string) ([]string, error) {
	if !isRange(item) {
		return []string{item}, nil
	}
	compact := strings.ReplaceAll(item, " ", "")
	if integerRange.MatchString(compact) {
		return plan.Values(scenarios.Int(name, "", 0, math.MinInt, math.MaxInt), []string{item})
	}
	values, err := expandAmounts(compact)
	if err != nil {
		return nil, fmt.Errorf("--set %s=%s: %w", name, text.Plain(item), err)
	}
	return values, nil
}

// expandAmounts expands a range of decimals, or of numbers with a unit. The values
// have the unit of its start, which is one that the program is known to take.
func expandAmounts(item string) (values []string, err error) {
	parts := rangeForm.FindStringSubmatch(item)
	if parts == nil || parts[3] == "" {
		return nil, errors.New("a range needs two ends and a step, as in 0.1..0.9+0.2, 10ms..1s*10 or 4k..64k*2; or list the values")
	}
	from, to, multiply, by := parts[1], parts[2], parts[3] == "*", parts[4]
	unit := amountParts.FindStringSubmatch(from)[2]
	if from == "0" {
		unit = amountParts.FindStringSubmatch(by)[2]
	}
	stepUnit := unit
	if multiply {
		stepUnit = ""
	}
	value, last, step := amountIn(from, unit), amountIn(to, unit), amountIn(by, stepUnit)
	switch {
	case value == nil || last == nil || step == nil:
		return nil, errors.New("write the ends and a step to add in one unit, or all as durations, and a factor as a plain number")
	case value.Cmp(last) > 0:
		return nil, fmt.Errorf("the range runs backwards: write %s..%s", to, from)
	case multiply && (value.Sign() <= 0 || step.Cmp(big.NewRat(101, 100)) < 0):
		return nil, errors.New("a range that multiplies needs a start above 0, and a factor of 1.01 or more")
	case step.Sign() <= 0:
		return nil, errors.New("the step must be above 0")
	}
	for value.Cmp(last) <= 0 {
		if len(values) == maxValues {
			return nil, fmt.Errorf("it has more than the limit of %d values: take larger steps", maxValues)
		}
		nearest, _ := value.Float64()
		values = append(values, strconv.FormatFloat(nearest, 'f', -1, 64)+unit)
		if multiply {
			// Rounding keeps the digits from piling up.
			factor, _ := step.Float64()
			value.SetString(strconv.FormatFloat(min(nearest*factor, math.MaxFloat64), 'e', 11, 64))
		} else {
			value.Add(value, step)
		}
	}
	return values, nil
}

// amountIn returns how many of unit an amount is, or nil if it is of another kind.
func amountIn(amount, unit string) *big.Rat {
	if exact, ok := new(big.Rat).SetString(strings.TrimSuffix(amount, unit)); ok && (strings.HasSuffix(amount, unit) || exact.Sign() == 0) {
		return exact
	}
	d, err := time.ParseDuration(amount)
	one, badUnit := time.ParseDuration("1" + unit)
	if err != nil || badUnit != nil {
		return nil
	}
	return big.NewRat(int64(d), int64(one))
}

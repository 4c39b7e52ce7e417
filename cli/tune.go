package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/scenarios"
	"github.com/atomstress/atomstress/sweep"
)

func init() {
	register[tuneCmd]("tune", "Find the fastest setting of a scenario's parameters on this machine.")
}

type tuneCmd struct {
	Scenario string        `arg:"" help:"What to tune. See atomstress list."`
	Set      []string      `sep:"none" placeholder:"NAME=VALUES" help:"A range or list, such as 1..200 or each,once, is a knob to tune. One value fixes the parameter."`
	Variant  string        `placeholder:"NAME" help:"The variant to tune (default: tuned, or else the scenario's first)."`
	Workers  string        `default:"cpus" placeholder:"N" help:"One worker count, such as 64 or 3cpus (default: cpus)."`
	Time     time.Duration `default:"30s" placeholder:"D" help:"Budget for the search and its confirmation (default 30s)."`

	MaxP99      *waitLimit `name:"max-p99" group:"Limits" placeholder:"D|Nx" help:"Accept no longer p99 wait than this: a time such as 50us, or 2x for twice the default's."`
	MinFairness float64    `group:"Limits" placeholder:"INDEX" help:"Accept no lower fairness across workers than this, from 0 to 1."`

	Place   string `group:"Where" placeholder:"NAME" help:"Placement, as for sweep."`
	Mem     string `group:"Where" placeholder:"NAME" help:"Home of the shared state, as for sweep."`
	Sched   string `group:"Where" placeholder:"kernel|go" help:"Worker model, as for sweep."`
	CPUs    string `group:"Where" name:"cpus" placeholder:"LIST" help:"Use only these CPUs."`
	Sockets string `group:"Where" placeholder:"LIST" help:"Use only these sockets."`

	JSON bool `help:"Print the answer as JSON."`
}

func (*tuneCmd) Help() string {
	return `Settings race side by side, and each race closes in on the last one's leaders. The winner is then measured afresh against the default.

Examples:

  atomstress tune lwlock --set spin=0..1000+10 --set wakeup=each,once --workers 2cpus
  atomstress tune lwlock --set 'spin=1..10000*2' --set reads=0 --max-p99 1x --json`
}

// waitLimit is a time, or else a multiple of the default setting's wait.
type waitLimit struct {
	time  time.Duration
	times float64
}

func (w *waitLimit) UnmarshalText(value []byte) (err error) {
	if number, relative := strings.CutSuffix(string(value), "x"); relative {
		w.times, err = strconv.ParseFloat(number, 64)
	} else {
		w.time, err = time.ParseDuration(number)
	}
	if err != nil || !(w.times > 0 || w.time > 0) {
		return fmt.Errorf("%q is neither a time such as 50us nor a multiple such as 2x", value)
	}
	return nil
}

// broken names the limit that m is not known to keep, or returns "".
func (c *tuneCmd) broken(m, byDefault *analysis.Measurement) string {
	p99, known := m.Metrics["p99"]
	switch {
	case c.MaxP99 != nil && (!known || p99 > float64(c.MaxP99.time)+c.MaxP99.times*byDefault.Metrics["p99"]):
		return "--max-p99"
	case m.Metrics["fairness"] < c.MinFairness:
		return "--min-fairness"
	}
	return ""
}

// knob is a parameter and the values to try.
type knob struct {
	scenarios.Param
	values []string
}

func (c *tuneCmd) Run(a *app) error {
	t, err := c.prepare(a)
	if err != nil {
		return err
	}
	answer, err := t.tune()
	if err != nil {
		return err
	}
	if c.JSON {
		return writeJSON(a.stdout, answer)
	}
	return answer.write(a.stdout)
}

func (c *tuneCmd) prepare(a *app) (*tuning, error) {
	switch {
	case c.Time <= 0:
		return nil, fmt.Errorf("--time %v is out of range: give more than 0", c.Time)
	case !(0 <= c.MinFairness && c.MinFairness <= 1):
		return nil, fmt.Errorf("--min-fairness %v is out of range: give 0 to 1, where 1 means equal shares", c.MinFairness)
	}
	offered, err := plan.NewCatalog(a.extra...)
	if err != nil {
		return nil, err
	}
	scenario, err := offered.Find(c.Scenario)
	if err != nil {
		return nil, err
	}
	t := &tuning{tuneCmd: c, app: a, base: cmp.Or(c.Variant, scenario.Defaults[0])}
	if c.Variant == "" && plan.Offers(scenario, "tuned") {
		t.base = "tuned"
	}
	if t.knobs, t.fixed, err = knobsOf(scenario, c.Set); err != nil {
		return nil, err
	}
	t.config, err = sweep.Resolve(sweep.Request{
		Scenarios: []string{c.Scenario}, Variants: []string{t.base}, Set: t.fixed, Workers: c.Workers, Time: c.Time,
		Places: strings.Fields(c.Place), Mems: strings.Fields(c.Mem), Sched: c.Sched, CPUs: c.CPUs, Sockets: c.Sockets,
	}, a.extra...)
	if err == nil && len(t.config.Header.Plan.Experiments[0].Points()) != 1 {
		err = fmt.Errorf("tune works at one point, and --workers %s gives several: name one count", c.Workers)
	}
	return t, err
}

// knobsOf divides --set into the knobs and the settings that stay fixed.
func knobsOf(scenario scenarios.Scenario, sets []string) (knobs []knob, fixed []string, err error) {
	items := map[string][]string{}
	for _, set := range sets {
		name, list, found := strings.Cut(set, "=")
		if name = strings.TrimSpace(name); !found {
			return nil, nil, fmt.Errorf("--set %q must be name=value, or a range such as name=1..200", set)
		}
		items[name] = append(items[name], strings.Split(list, ",")...)
	}
	for _, name := range slices.Sorted(maps.Keys(items)) {
		at := slices.Index(plan.ParamNames(scenario), name)
		if at < 0 {
			return nil, nil, fmt.Errorf("%s has no parameter %q; it has %s", scenario.Name, name, cmp.Or(strings.Join(plan.ParamNames(scenario), ", "), "none"))
		}
		values, err := plan.Values(scenario.Params[at], items[name])
		if err != nil {
			return nil, nil, err
		}
		if len(values) == 1 {
			fixed = append(fixed, name+"="+values[0])
		} else {
			knobs = append(knobs, knob{scenario.Params[at], values})
		}
	}
	if len(knobs) == 0 {
		return nil, nil, errors.New("there is nothing to tune: give a parameter several values, as in --set spin=1..200")
	}
	return knobs, fixed, nil
}

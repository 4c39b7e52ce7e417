package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/internal/tune"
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
	Time     time.Duration `placeholder:"D" help:"Budget for the search and its confirmation (default: 30s, or more for very many workers)."`

	MaxP99      tune.WaitLimit `name:"max-p99" group:"Limits" placeholder:"D|Nx" help:"Accept no longer p99 wait than this: a time such as 50us, or 2x for twice the default's. Where a scenario cannot time its waits, this limits the whole operation."`
	MinFairness float64        `group:"Limits" placeholder:"INDEX" help:"Accept no lower fairness across workers than this, from 0 to 1."`

	Place   string `group:"Where" placeholder:"NAME" help:"Placement, as for sweep."`
	Mem     string `group:"Where" placeholder:"NAME" help:"Home of the shared state, as for sweep."`
	Sched   string `group:"Where" placeholder:"kernel|go" help:"Worker model, as for sweep."`
	CPUs    string `group:"Where" name:"cpus" placeholder:"LIST" help:"Use only these CPUs."`
	Sockets string `group:"Where" placeholder:"LIST" help:"Use only these sockets."`

	JSON bool `help:"Print the answer as JSON."`
}

func (*tuneCmd) Help() string {
	return `Settings race side by side, and each race closes in on the last one's leaders. The winner is then measured afresh against the default. Exits 4 if no setting keeps the limits.

Examples:

  atomstress tune lwlock --set spin=0..1000+10 --set wakeup=each,once --workers 2cpus
  atomstress tune lwlock --set 'spin=1..10000*2' --set reads=0 --max-p99 1x --json`
}

func (c *tuneCmd) Run(a *app, parsed *kong.Context) error {
	if err := typedIn(parsed).refuseBlank("min-fairness"); err != nil {
		return err
	}
	point := a.onThisComputer(sweep.Request{
		Scenarios: []string{c.Scenario}, Set: c.Set, Workers: c.Workers, Time: c.Time,
		Places: strings.Fields(c.Place), Mems: strings.Fields(c.Mem), Sched: c.Sched, CPUs: c.CPUs, Sockets: c.Sockets,
	})
	answer, err := tune.Run(a.ctx, tune.Request{
		Sweep: point, Variant: c.Variant, Limits: tune.Limits{MaxP99: c.MaxP99, MinFairness: c.MinFairness},
		Progress: func(line string) { fmt.Fprintln(a.stderr, text.Plain(line)) },
	}, a.extra...)
	switch {
	case answer == nil:
		return err
	case c.JSON:
		return cmp.Or(writeJSON(a.stdout, answer), err)
	}
	_, unwritten := fmt.Fprint(a.stdout, tuneText(answer))
	return cmp.Or(unwritten, err)
}

func tuneText(a *tune.Answer) string {
	out := text.Paragraph("", "  ", a.Verdict)
	if a.Winner == nil {
		return out
	}
	var ranges []string
	for _, name := range slices.Sorted(maps.Keys(a.AsGood)) {
		ends := a.AsGood[name]
		ranges = append(ranges, name+" "+strings.Join(slices.Compact(ends[:]), " to "))
	}
	out += text.Paragraph("", "  ", "As fast as the winner, within noise: "+strings.Join(ranges, "; ")+".")

	table := text.NewTable(text.Left(""), text.Right("rate"), text.Right(strings.TrimSpace("p99 "+string(a.Winner.Latency))), text.Right("longest"), text.Right("fairness"), text.Right("idle"), text.Left("setting"))
	measured := func(format func(float64) string, v float64) string {
		if v == 0 {
			return "-"
		}
		return format(v)
	}
	for i, s := range []*tune.Measured{&a.Default, a.Winner} {
		table.Add([]string{"default", "winner"}[i], text.SI(s.Throughput.Value)+"/s", measured(text.Nanoseconds, s.P99), measured(text.Nanoseconds, s.Max),
			measured(text.Number, s.Fairness), fmt.Sprint(s.Idle), s.Values.String())
	}
	out += "\n" + table.String()
	if doubts := slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Default.Doubts, a.Winner.Doubts)))); len(doubts) > 0 {
		for i, doubt := range doubts {
			doubts[i] = analysis.DoubtText(doubt)
		}
		out += text.Paragraph("doubts: ", "  ", strings.Join(doubts, ", "))
	}
	return out + "\nto see it: " + text.Plain(a.Command) + "\n"
}

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/alecthomas/kong"

	"github.com/atomstress/atomstress/internal/command"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// commandLimit is --hang-after for commands, which show no progress until they end.
const commandLimit = 2 * time.Minute

// commandFlags makes variants of shell commands.
type commandFlags struct {
	Command  []string `sep:"none" placeholder:"NAME=COMMAND" help:"Measure a shell command as the variant NAME. {workers}, {cpus} and each parameter of --set are filled in. A stored result needs its commands given again."`
	Rate     string   `placeholder:"REGEXP" help:"Read the rate from the first group of the last match in a command's output (default: count runs a second)."`
	Setup    []string `sep:"none" aliases:"set-up" placeholder:"NAME=COMMAND" help:"Run this, untimed, each time before NAME's command, as to start a server."`
	Teardown []string `sep:"none" aliases:"tear-down" placeholder:"NAME=COMMAND" help:"Run this each time after it, even on a failure or Ctrl-C."`
	Unit     string   `placeholder:"PLURAL" help:"What the rate counts, such as transactions."`

	// limit is zero unless --hang-after was typed.
	limit time.Duration
}

// AfterApply is called by kong.
func (c *sweepCmd) AfterApply(parsed *kong.Context) error {
	if slices.ContainsFunc(parsed.Path, func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == "hang-after" }) {
		c.limit = c.HangAfter
	}
	return nil
}

// programs returns nil if no command was given.
func (f commandFlags) programs() (*results.Programs, error) {
	p := &results.Programs{Rate: f.Rate, Limit: f.limit, Given: true}
	for _, flag := range []struct {
		name  string
		typed []string
		field func(*results.Command) *string
	}{
		{"--command", f.Command, func(c *results.Command) *string { return &c.Run }},
		{"--setup", f.Setup, func(c *results.Command) *string { return &c.SetUp }},
		{"--teardown", f.Teardown, func(c *results.Command) *string { return &c.TearDown }},
	} {
		for _, typed := range flag.typed {
			name, script, _ := strings.Cut(typed, "=")
			if !plainWord.MatchString(name) || strings.TrimSpace(script) == "" || !utf8.ValidString(script) {
				return nil, fmt.Errorf("%s %q needs a name and a command, in UTF-8: write %[1]s NAME='COMMAND'", flag.name, typed)
			}
			if flag.name == "--command" && p.Command(name) == nil {
				p.Commands = append(p.Commands, results.Command{Name: name})
			}
			switch command := p.Command(name); {
			case command == nil:
				return nil, fmt.Errorf("%s is for %s, and no --command has that name", flag.name, name)
			case *flag.field(command) != "":
				return nil, fmt.Errorf("%s is given twice for %s: use another name, or join the two with &&", flag.name, name)
			default:
				*flag.field(command) = script
			}
		}
	}
	if len(p.Commands) > 0 {
		return p, nil
	}
	if f.Rate+f.Unit != "" {
		return nil, errors.New("--rate and --unit describe the output of a command: add --command NAME='COMMAND'")
	}
	return nil, nil
}

// commandWords returns the flags that give p's commands.
func commandWords(p *results.Programs) (words []string) {
	if p == nil {
		return nil
	}
	for _, c := range p.Commands {
		for _, flag := range [][2]string{{"--command", c.Run}, {"--setup", c.SetUp}, {"--teardown", c.TearDown}} {
			if flag[1] != "" {
				words = append(words, flag[0], c.Name+"="+flag[1])
			}
		}
	}
	return words
}

// withCommands adds the commands to a scenario of offered, and has c ask for that
// scenario. It returns nil for a sweep without commands.
func (c *sweepCmd) withCommands(a *app, offered *plan.Catalog, stored *results.Result) (*results.Programs, error) {
	p, err := c.programs()
	if err != nil {
		return nil, err
	}
	before := results.Experiment{Scenario: command.Scenario}
	if stored != nil {
		if err := c.matchStored(a, p, stored.Header.Plan.Programs); err != nil {
			return nil, err
		}
		if experiments := stored.Header.Plan.Experiments; len(experiments) > 0 {
			before = experiments[0]
		}
	}
	switch {
	case p == nil:
		return nil, nil
	case len(c.Preset) > 0 || len(c.Scenarios) > 1:
		return nil, errors.New("commands are measured by themselves or beside one scenario: leave out --preset, and name one scenario at most")
	case len(c.Scenarios) == 0:
		c.Scenarios = []string{before.Scenario}
	}
	if p.Limit = cmp.Or(p.Limit, commandLimit); p.Rate != "" {
		if err := command.CheckRate(p.Rate); err != nil {
			return nil, err
		}
	}
	s := command.Alone(p, cmp.Or(c.Unit, before.Unit))
	if name := c.Scenarios[0]; name == command.Scenario {
		c.NoProfile = true
	} else if s, err = offered.Find(name); err != nil {
		return nil, err
	} else if p.Rate == "" || c.Unit != "" {
		return nil, fmt.Errorf("beside %s, a command must print its rate in the same unit: give --rate, and no --unit", name)
	}
	params, err := c.commandParams(plan.ParamNames(s), before)
	if err != nil {
		return nil, err
	}
	if s, err = command.Join(s, p, params); err != nil {
		return nil, err
	}
	*offered = slices.Insert(*offered, 0, s) // The first of a name is the one that is found.
	c.includeCommands(p, stored, before.Variants)
	return p, nil
}

// includeCommands sees that --variants, or a stored plan, leaves out no new command.
func (c *sweepCmd) includeCommands(p *results.Programs, stored *results.Result, planned []string) {
	if len(c.Variants) > 0 {
		planned = c.Variants
	}
	for _, command := range p.Commands {
		named := slices.ContainsFunc(planned, func(v string) bool { return plan.BaseName(strings.TrimSpace(v)) == command.Name })
		if len(planned) > 0 && !named && (stored == nil || stored.Header.Plan.Programs.Command(command.Name) == nil) {
			planned = append(slices.Clip(planned), command.Name)
			c.Variants = planned
		}
	}
}

// matchStored holds the given commands against those that a result records, and
// takes from it what is not a command.
func (c *sweepCmd) matchStored(a *app, given, recorded *results.Programs) error {
	if recorded == nil {
		if given != nil {
			return errors.New("the stored plan has no commands: leave out --command, or start a new sweep")
		}
		return nil
	}
	again := func(problem string) error {
		return fmt.Errorf("%s. A stored result records its commands but never runs them: read these, and give them again on the command line:\n  %s",
			problem, text.Plain(text.Shell(commandWords(recorded)...)))
	}
	for _, was := range recorded.Commands {
		switch is := given.Command(was.Name); {
		case is == nil:
			return again(fmt.Sprintf("there is no --command for %q", was.Name))
		case is.SetUp == "" && was.SetUp != "", is.TearDown == "" && was.TearDown != "":
			return again(fmt.Sprintf("the --setup or --teardown of %q is missing", was.Name))
		case *is != was && c.Resume == "":
			a.warnf("the commands of %s are not those that the stored result records", is.Name)
		}
	}
	switch {
	case given == nil:
		return again("there is no --command")
	case c.Resume != "" && !slices.Equal(commandWords(given), commandWords(recorded)):
		return again("--resume needs the very commands that the sweep began with, in their order")
	case given.Rate != "" && given.Rate != recorded.Rate && (c.Resume != "" || recorded.Rate == ""):
		return fmt.Errorf("the stored figures were not read with --rate %q: leave it out, or start a new sweep", given.Rate)
	}
	given.Rate, given.Limit = cmp.Or(given.Rate, recorded.Rate), cmp.Or(given.Limit, max(0, recorded.Limit))
	return nil
}

// plainWord is text that means nothing special to a shell, awk or the like.
var plainWord = regexp.MustCompile(`^[\w.+-]+$`)

// commandParams collects the values of the parameters that the scenario has not
// declared, and spells out their ranges in c.Set.
func (c *sweepCmd) commandParams(declared []string, stored results.Experiment) (map[string][]string, error) {
	params := map[string][]string{}
	c.Set = slices.Clone(c.Set)
	for i, setting := range c.Set {
		name, list, ok := strings.Cut(setting, "=")
		if name = strings.TrimSpace(name); !ok || slices.Contains(declared, name) {
			continue
		}
		if !utf8.ValidString(list) {
			return nil, fmt.Errorf("--set %q is not UTF-8 text", setting)
		}
		var all []string
		for item := range strings.SplitSeq(list, ",") {
			values, err := command.Values(name, item)
			if err != nil {
				return nil, err
			}
			all = append(all, values...)
		}
		params[name], c.Set[i] = append(params[name], all...), name+"="+strings.Join(all, ",")
	}
	// A program may run its arguments, so a file is trusted with plain words only.
	unusual := func(value string) bool { return !plainWord.MatchString(value) }
	for name, values := range stored.Params {
		switch {
		case slices.Contains(declared, name):
		case params[name] == nil && slices.ContainsFunc(values, unusual):
			return nil, fmt.Errorf("a stored value that is more than a plain word is never passed to a command: give again --set %s", text.Plain(text.Shell(name+"="+strings.Join(values, ","))))
		case params[name] == nil:
			params[name] = slices.Clone(values)
		case c.Resume != "" && !slices.Equal(params[name], values):
			return nil, fmt.Errorf("--resume needs the values that the sweep began with: --set %s", text.Plain(text.Shell(name+"="+strings.Join(values, ","))))
		}
	}
	if c.Resume != "" && slices.ContainsFunc(c.Set, func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return params[name] == nil || stored.Params[name] == nil
	}) {
		return nil, errors.New("--resume takes --set only to repeat the values of a command's own parameters; to change the plan, use --plan")
	}
	for i, variant := range slices.Concat(c.Variants, stored.Variants) {
		for name, value := range plan.ParamChanges(variant) {
			if params[name] != nil && (i < len(c.Variants) || !unusual(value)) {
				params[name] = append(params[name], strings.TrimSpace(value))
			}
		}
	}
	return params, nil
}

// recordedIn keeps the flags that belong to one of several baselines.
func (f commandFlags) recordedIn(p *results.Programs) commandFlags {
	if p == nil {
		return commandFlags{}
	}
	for _, list := range []*[]string{&f.Command, &f.Setup, &f.Teardown} {
		*list = slices.DeleteFunc(slices.Clone(*list), func(typed string) bool {
			name, _, _ := strings.Cut(typed, "=")
			return p.Command(name) == nil
		})
	}
	return f
}

// checkRecorded refuses a command that none of the baselines would run.
func (f commandFlags) checkRecorded(baselines []storedBaseline) error {
	p, err := f.programs()
	if p == nil {
		return err
	}
	for _, c := range p.Commands {
		if !slices.ContainsFunc(baselines, func(b storedBaseline) bool { return b.Header.Plan.Programs.Command(c.Name) != nil }) {
			return fmt.Errorf("no baseline has a command named %s: leave it out, or save a sweep that has it", c.Name)
		}
	}
	return nil
}

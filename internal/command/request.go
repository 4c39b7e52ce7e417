package command

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// defaultLimit is long because a command shows no progress until it ends.
const defaultLimit = 2 * time.Minute

// plainWord is text that means nothing special to a shell, awk or the like.
var plainWord = regexp.MustCompile(`^[\w.+-]+$`)

// Request is the commands of a sweep, written as the flags of the same names are.
type Request struct {
	Command                 []string
	Rate, Duration, Decimal string
	Setup, Teardown         []string
	Unit                    string
	// Limit is how long any one command may take. Zero means the stored limit, or the default.
	Limit time.Duration
}

// Join adds the commands to a scenario of offered, and changes asked to ask for it.
// Stored is the result to repeat or resume, if any. Without commands Join returns nil.
func (r Request) Join(offered *plan.Catalog, asked *plan.Request, stored *results.Result, resume bool, warn func(string)) (*results.Programs, error) {
	p, err := r.programs()
	if err != nil {
		return nil, err
	}
	before := results.Experiment{Scenario: Scenario}
	var recorded *results.Programs
	if stored != nil {
		recorded = stored.Header.Plan.Programs
		if err := matchStored(p, recorded, resume, warn); err != nil {
			return nil, err
		}
		if experiments := stored.Header.Plan.Experiments; len(experiments) > 0 {
			before = experiments[0]
		}
	}
	switch {
	case p == nil:
		return nil, nil
	case len(asked.Presets) > 0 || len(asked.Scenarios) > 1:
		return nil, errors.New("commands are measured by themselves or beside one scenario: leave out --preset, and name one scenario at most")
	case resume && r.Unit != "" && r.Unit != before.Unit:
		return nil, errors.New("--resume keeps the unit that the sweep began with: leave out --unit")
	case len(asked.Scenarios) == 0:
		asked.Scenarios = []string{before.Scenario}
	}
	p.Limit = cmp.Or(p.Limit, defaultLimit)
	if _, err := newReader(p); err != nil {
		return nil, err
	}
	s := alone(p, cmp.Or(r.Unit, before.Unit))
	if name := asked.Scenarios[0]; name != Scenario {
		if s, err = offered.Find(name); err != nil {
			return nil, err
		}
		if !printsFigure(p) || r.Unit != "" {
			return nil, fmt.Errorf("beside %s, a command must print its rate or its time for the same operation: give --rate or --duration, and no --unit", name)
		}
	} else if asked.Sched == plan.SchedGo {
		return nil, errors.New("a command schedules its own threads: leave out --sched")
	}
	params, err := ownParams(asked, plan.ParamNames(s), before, resume)
	if err != nil {
		return nil, err
	}
	if s, err = extend(s, p, params); err != nil {
		return nil, err
	}
	*offered = slices.Insert(*offered, 0, s) // The first of a name is the one that is found.
	includeNew(asked, p, recorded, before.Variants)
	return p, nil
}

// programs returns nil if no command was given.
func (r Request) programs() (*results.Programs, error) {
	p := &results.Programs{Rate: r.Rate, Duration: r.Duration, Decimal: r.Decimal, Scaled: true, Limit: r.Limit, Given: true}
	for _, flag := range []struct {
		name  string
		typed []string
		field func(*results.Command) *string
	}{
		{"--command", r.Command, func(c *results.Command) *string { return &c.Run }},
		{"--setup", r.Setup, func(c *results.Command) *string { return &c.SetUp }},
		{"--teardown", r.Teardown, func(c *results.Command) *string { return &c.TearDown }},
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
	if r.Rate+r.Duration+r.Decimal+r.Unit != "" {
		return nil, errors.New("--rate, --duration, --decimal and --unit describe the output of a command: add --command NAME='COMMAND'")
	}
	return nil, nil
}

// Flags returns the words of a command line that give p's commands. P may be nil.
func Flags(p *results.Programs) (words []string) {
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

// includeNew sees that --variants, or a stored plan, leaves out no new command.
func includeNew(asked *plan.Request, given, recorded *results.Programs, planned []string) {
	if len(asked.Variants) > 0 {
		planned = asked.Variants
	}
	for _, c := range given.Commands {
		named := slices.ContainsFunc(planned, func(v string) bool { return plan.BaseName(strings.TrimSpace(v)) == c.Name })
		if len(planned) > 0 && !named && recorded.Command(c.Name) == nil {
			planned = append(slices.Clip(planned), c.Name)
			asked.Variants = planned
		}
	}
}

// matchStored checks the given commands against those that a result records, and
// takes from it what is not a command.
func matchStored(given, recorded *results.Programs, resume bool, warn func(string)) error {
	if recorded == nil {
		if given != nil {
			return errors.New("the stored plan has no commands: leave out --command, or start a new sweep")
		}
		return nil
	}
	again := func(problem string) error {
		return fmt.Errorf("%s. A stored result records its commands but never runs them: read these, and give them again on the command line:\n  %s",
			problem, text.Plain(text.Shell(Flags(recorded)...)))
	}
	for _, was := range recorded.Commands {
		switch is := given.Command(was.Name); {
		case is == nil:
			return again(fmt.Sprintf("there is no --command for %q", was.Name))
		case is.SetUp == "" && was.SetUp != "", is.TearDown == "" && was.TearDown != "":
			return again(fmt.Sprintf("the --setup or --teardown of %q is missing", was.Name))
		case *is != was && !resume && warn != nil:
			warn(fmt.Sprintf("the commands of %s are not those that the stored result records", is.Name))
		}
	}
	if given == nil {
		return again("there is no --command")
	}
	if resume && !slices.Equal(Flags(given), Flags(recorded)) {
		return again("--resume needs the very commands that the sweep began with, in their order")
	}
	// A new build may word its output differently, but must print the same kind of figure.
	for _, flag := range [][3]string{{"--rate", given.Rate, recorded.Rate}, {"--duration", given.Duration, recorded.Duration}} {
		if is, was := flag[1], flag[2]; is != "" && is != was && (resume || was == "") {
			return fmt.Errorf("the stored figures were not read with %s %q: leave it out, or start a new sweep", flag[0], is)
		}
	}
	given.Rate, given.Duration = cmp.Or(given.Rate, recorded.Rate), cmp.Or(given.Duration, recorded.Duration)
	given.Decimal, given.Scaled = cmp.Or(given.Decimal, recorded.Decimal), recorded.Scaled
	given.Limit = cmp.Or(given.Limit, max(0, recorded.Limit))
	return nil
}

// Only keeps the commands that p records, for one of several baselines. P may be nil.
func (r Request) Only(p *results.Programs) Request {
	if p == nil {
		return Request{}
	}
	for _, list := range []*[]string{&r.Command, &r.Setup, &r.Teardown} {
		*list = slices.DeleteFunc(slices.Clone(*list), func(typed string) bool {
			name, _, _ := strings.Cut(typed, "=")
			return p.Command(name) == nil
		})
	}
	return r
}

// CheckRecorded refuses a command that none of the baselines would run.
func (r Request) CheckRecorded(baselines []*results.Programs) error {
	given, err := r.programs()
	if given == nil {
		return err
	}
	for _, c := range given.Commands {
		if !slices.ContainsFunc(baselines, func(p *results.Programs) bool { return p.Command(c.Name) != nil }) {
			return fmt.Errorf("no baseline has a command named %s: leave it out, or save a sweep that has it", c.Name)
		}
	}
	return nil
}

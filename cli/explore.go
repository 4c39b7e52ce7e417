package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/atomstress/atomstress/internal/explore"
	"github.com/atomstress/atomstress/internal/explore/findings"
	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/internal/text"
)

func init() {
	register[exploreCmd]("explore", "Run your own Go tests under every schedule, to find races, deadlocks and leaks.")
}

type exploreCmd struct {
	Packages    []string      `arg:"" optional:"" name:"package" help:"Packages, as for go test (default: the one here)."`
	Pattern     string        `name:"run" placeholder:"REGEXP" help:"Explore only the tests and subtests that match, as for go test."`
	Time        time.Duration `default:"10s" placeholder:"D" help:"The most to spend on each top-level test (default: 10s)."`
	Preemptions *decimal      `placeholder:"N" help:"Try every schedule with up to this many preemptions (default: as many as half the time allows)."`
	Random      *decimal      `placeholder:"N" help:"Then try this many random ones, unless none is left (default: until the time is up)."`
	Seed        *decimal      `placeholder:"N" help:"Repeat the random schedules of an earlier run (default: a new seed, which is printed)."`
	Leaks       bool          `help:"Also fail a test that leaves a worker idle in every schedule."`
	Stall       time.Duration `default:"1ms" placeholder:"D" help:"Let any timer shorter than this, a test's own too, beat a goroutine that could run (default: 1ms)."`
	Patience    time.Duration `default:"10s" placeholder:"D" help:"Give up on a goroutine that keeps others waiting this long between two steps (default: 10s)."`
	Tags        string        `placeholder:"LIST" help:"Build tags, as for go test."`
	Short       bool          `help:"Have testing.Short report true, as go test -short does."`
	Replay      *string       `placeholder:"SCHEDULE" help:"Run the one schedule that a fault printed, or saved in a file, step by step."`
	JSON        bool          `name:"json" help:"Print one JSON document in place of the report."`
	Keep        *string       `placeholder:"DIR" help:"Leave the test programs in this folder, and print how to run each fault in a debugger."`
}

func (*exploreCmd) Help() string {
	return `Builds the tests with every use of sync, sync/atomic, channels, select, go and timers as a scheduling point, and runs them again and again, one goroutine at a time, checking for data races, deadlocks and leaks. Your files are not changed. It exits 0 if every test passed, 3 on a fault, 4 if a test could not be checked, and 2 if one could not be built.

Examples:

  atomstress explore                          the tests of this package
  atomstress explore --run TestLock ./...     one test, wherever it is
  atomstress explore --time 5m --leaks
  atomstress explore golang.org/x/sync/semaphore`
}

const (
	defaultStall      = time.Millisecond
	mostScheduleBytes = 256 << 20
)

func limit(flag *decimal, most int) int {
	if flag == nil {
		return most
	}
	return int(min(*flag, decimal(most)))
}

func (c *exploreCmd) configure() (explore.Config, error) {
	config := explore.Config{Packages: c.Packages, Tags: c.Tags, Short: c.Short, Settings: findings.Settings{
		Run: c.Pattern, Time: c.Time, Stall: c.Stall, Patience: c.Patience,
		Preemptions: limit(c.Preemptions, math.MaxInt16), Random: limit(c.Random, math.MaxInt32), Seed: rand.Uint64N(1e6), Leaks: c.Leaks,
	}}
	if c.Seed != nil {
		config.Seed = uint64(*c.Seed)
	}
	if c.Keep != nil {
		config.Keep = *c.Keep
	}
	switch {
	case c.Time <= 0:
		return config, fmt.Errorf("--time is %v; give a positive duration, such as 30s", c.Time)
	case c.Stall <= 0:
		return config, fmt.Errorf("--stall is %v; give a positive duration, such as 20ms", c.Stall)
	case c.Patience < time.Millisecond:
		return config, fmt.Errorf("--patience is %v; give at least 1ms", c.Patience)
	case c.Keep != nil && *c.Keep == "":
		return config, errors.New("--keep is empty; name a folder")
	case c.Replay != nil && (c.Seed != nil || c.Preemptions != nil || c.Random != nil):
		return config, errors.New("--replay runs one schedule, so leave out --seed, --preemptions and --random")
	case c.Replay != nil:
		schedule, err := findings.ParseSchedule(*c.Replay)
		if file, unread := os.Open(*c.Replay); unread == nil {
			defer file.Close()
			var saved []byte
			if saved, err = sys.ReadText(file, mostScheduleBytes); err == nil {
				schedule, err = findings.ParseSchedule(string(saved))
			}
		}
		if config.Replay = &schedule; err != nil {
			return config, fmt.Errorf("--replay: %w", err)
		}
	}
	return config, nil
}

func (c *exploreCmd) Run(a *app) error {
	config, err := c.configure()
	if err != nil {
		return err
	}
	var unwritten error
	packages, err := explore.Run(a.ctx, config, func(p *explore.Package, test *findings.Test) {
		debugging, err := c.debugCommands(p, test, config.Settings)
		if unwritten = errors.Join(unwritten, err); !c.JSON {
			writePlainLines(a.stdout, c.report(p, test)+debugging)
		}
	})
	if err = errors.Join(err, unwritten); err != nil {
		return err
	}
	sum := explore.Summarize(packages)
	if c.JSON {
		encoder := json.NewEncoder(a.stdout)
		encoder.SetIndent("", "  ")
		err = encoder.Encode(struct {
			Seed     uint64             `json:"seed"`
			Packages []*explore.Package `json:"packages"`
		}{config.Seed, packages})
	} else if c.Replay == nil {
		sum.WriteText(a.stdout, config.Settings)
	}
	switch {
	case err != nil:
		return err
	case sum.Faulty > 0:
		return exitError{code: exitViolation}
	case c.Replay != nil && packages[0].Tests[0].Targets[0].Obstacle == findings.Misfit:
		return errors.New("--replay: explore the test again to get a schedule that fits")
	case sum.Hindered > 0:
		return exitError{exitCannotJudge, errors.New("not every test could be checked; do what the report says of each, or choose the others with --run")}
	case sum.Skipped == sum.Tests:
		return exitError{exitCannotJudge, errors.New("every test was skipped, so nothing was checked; go test -v says why")}
	}
	return nil
}

func (c *exploreCmd) report(p *explore.Package, test *findings.Test) string {
	var report strings.Builder
	if len(p.Tests) == 1 {
		fmt.Fprintln(&report, p.Path)
		for _, what := range p.Uncontrolled {
			fmt.Fprintln(&report, "      not controlled:", what)
		}
	}
	if c.Replay != nil && !test.Faulty() && !test.Hindered() {
		fmt.Fprintf(&report, "ok    %s: this schedule ends well; leave out --replay to try the others\n", test.Targets[0].Name)
	} else {
		test.WriteText(&report, func(s findings.Schedule) string { return c.replayCommand(p.Path, s) })
	}
	return report.String()
}

// debugCommands says how to step through each fault in the program that was kept.
func (c *exploreCmd) debugCommands(p *explore.Package, test *findings.Test, settings findings.Settings) (commands string, err error) {
	for _, target := range test.Targets {
		if target.Fault == nil || p.Program == "" {
			continue
		}
		orders, err := p.DebugOrders(settings, target.Fault.Schedule)
		if err != nil {
			return "", fmt.Errorf("--keep: %w", err)
		}
		commands += fmt.Sprintf("    To debug %s: %s\n", target.Name,
			text.Shell("env", orders, "dlv", "exec", "--wd", p.Dir, p.Program, "--", "-test.run=^"+test.Name+"$", fmt.Sprint("-test.short=", c.Short)))
	}
	return commands, nil
}

// replayCommand repeats the flags that a schedule's meaning depends on.
func (c *exploreCmd) replayCommand(path string, s findings.Schedule) string {
	words := []string{"atomstress", "explore", "--replay", replayArgument(s)}
	if strings.Contains(c.Pattern, "/") {
		words = append(words, "--run="+c.Pattern)
	}
	if c.Stall != defaultStall {
		words = append(words, "--stall", c.Stall.String())
	}
	if c.Short {
		words = append(words, "--short")
	}
	if c.Tags != "" {
		words = append(words, "--tags", c.Tags)
	}
	return text.Shell(append(words, path)...)
}

// replayArgument is the schedule, or a file that holds one too long to copy.
func replayArgument(s findings.Schedule) string {
	const mostDetours = 60
	if len(s.Detours) > mostDetours {
		if file, err := os.CreateTemp("", "atomstress-*.schedule"); err == nil {
			if _, err := fmt.Fprintln(file, s); errors.Join(err, file.Close()) == nil {
				return file.Name()
			}
		}
	}
	return s.String()
}

// writePlainLines keeps what a test said from steering the terminal.
func writePlainLines(w io.Writer, report string) {
	for line := range strings.Lines(report) {
		fmt.Fprintln(w, text.Plain(strings.ReplaceAll(strings.TrimRight(line, " \n"), "\t", "    ")))
	}
}

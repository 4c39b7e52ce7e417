package cli

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"time"

	"github.com/atomstress/atomstress/internal/explore"
	"github.com/atomstress/atomstress/internal/explore/findings"
	"github.com/atomstress/atomstress/internal/text"
)

func init() {
	register[exploreCmd]("explore", "Run your own Go tests under every schedule, to find races in their logic.")
}

type exploreCmd struct {
	Packages    []string      `arg:"" optional:"" name:"package" help:"Packages, as for go test (default: the one here)."`
	Pattern     string        `name:"run" placeholder:"REGEXP" help:"Explore only the tests and subtests that match, as for go test."`
	Time        time.Duration `default:"10s" placeholder:"D" help:"The most to spend on each top-level test (default: 10s)."`
	Preemptions decimal       `default:"3" placeholder:"N" help:"Try every schedule with up to this many preemptions (default: 3)."`
	Random      decimal       `default:"5000" placeholder:"N" help:"Then try this many random ones, unless none is left (default: 5000)."`
	Stall       time.Duration `default:"1ms" placeholder:"D" help:"Let timers shorter than this beat a goroutine that could run (default: 1ms)."`
	Patience    time.Duration `default:"10s" placeholder:"D" help:"Give up on a goroutine that keeps others waiting this long between two steps (default: 10s)."`
	Tags        string        `placeholder:"LIST" help:"Build tags, as for go test."`
	Short       bool          `help:"Have testing.Short report true, as go test -short does."`
	Replay      *string       `placeholder:"SCHEDULE" help:"Run the one schedule that a fault printed, or saved in a file, step by step."`
}

func (*exploreCmd) Help() string {
	return `Builds the tests with every use of sync, sync/atomic, channels, select, go and timers as a scheduling point, and runs them again and again, one goroutine at a time. Your files are not changed. It exits 0 if it finds nothing, 3 on a fault, and 2 if a test could not be built or explored.

Examples:

  atomstress explore                          the tests of this package
  atomstress explore --run TestLock ./...     one test, wherever it is
  atomstress explore --time 5m --preemptions 5
  atomstress explore golang.org/x/sync/semaphore`
}

const defaultStall = time.Millisecond

func (c *exploreCmd) configure() (explore.Config, error) {
	config := explore.Config{Packages: c.Packages, Tags: c.Tags, Short: c.Short, Settings: findings.Settings{
		Run: c.Pattern, Time: c.Time, Stall: c.Stall, Patience: c.Patience,
		Preemptions: int(min(c.Preemptions, math.MaxInt16)), Random: int(min(c.Random, math.MaxInt32)),
	}}
	switch {
	case c.Time <= 0:
		return config, fmt.Errorf("--time is %v; give a positive duration, such as 30s", c.Time)
	case c.Stall <= 0:
		return config, fmt.Errorf("--stall is %v; give a positive duration, such as 20ms", c.Stall)
	case c.Patience < time.Millisecond:
		return config, fmt.Errorf("--patience is %v; give at least 1ms", c.Patience)
	case c.Replay != nil:
		schedule, err := findings.ParseSchedule(*c.Replay)
		if saved, unread := os.ReadFile(*c.Replay); unread == nil {
			schedule, err = findings.ParseSchedule(string(saved))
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
	packages, err := explore.Run(a.ctx, config, func(p *explore.Package, test *findings.Test) {
		var report strings.Builder
		if len(p.Tests) == 1 {
			fmt.Fprintln(&report, p.Path)
			for _, what := range p.Uncontrolled {
				fmt.Fprintln(&report, "      not controlled:", what)
			}
		}
		if c.Replay != nil && !test.Faulty() && !test.Hindered() {
			fmt.Fprintf(&report, "ok    %s: this schedule ends well\n", config.Replay.Target)
		} else {
			test.WriteText(&report, func(s findings.Schedule) string { return c.replayCommand(p.Path, s) })
		}
		writePlainLines(a.stdout, report.String())
	})
	if err != nil {
		return err
	}
	sum := explore.Summarize(packages)
	if c.Replay == nil {
		sum.WriteText(a.stdout, c.Stall)
	}
	switch {
	case sum.Faulty > 0:
		return exitError{code: exitViolation}
	case sum.Hindered > 0:
		return errors.New("not every test could be explored; choose the others with --run")
	}
	return nil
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

// Peers measures atomstress beside C loops, PostgreSQL's own LWLock and
// sync.RWMutex, and prints the ratios as Markdown. Run it from the checkout, on
// a quiet machine:
//
//	go run ./bench/peers
//	go run ./bench/peers --sections c --loops xadd --cell-time 10s
//	go run ./bench/peers --sections rwmutex --workers 2,8 --reads 90 --work 0
//
// Every comparison is a real sweep. For C and PostgreSQL it is a two-build
// sweep in which the peer stands in for one build, so both sides get the same
// CPUs, slice length and work units, and take turns. A control puts the real
// binary on both sides.
//
// Two sections explain the figures against PostgreSQL. In bare, our side is the
// protocol in C with all else stripped away. In wake-once, it leaves the protocol
// at one step. Section nimble gives it the best of all its options.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/machine"
)

type options struct {
	Sections []string        `default:"c,interrupts,postgres,bare,wake-once,nimble,rwmutex" enum:"c,interrupts,postgres,bare,wake-once,nimble,rwmutex" help:"What to measure: ${enum}."`
	Loops    []string        `default:"xadd,or,bts,xchg,hoisted,reread" enum:"xadd,or,bts,xchg,hoisted,reread" help:"Loops of section c: ${enum}."`
	Workers  []int           `help:"Worker counts. The default is 1,2 for loops and 1,2,8,48 for locks."`
	Reads    []int           `default:"0,100,90" help:"Percentages of shared acquisitions."`
	Work     []time.Duration `default:"0,200ns" help:"Lengths of hold and think. Sections bare, wake-once and nimble have none."`
	Nimble   string          `default:"nimble" help:"The variant of section nimble, such as tuned:spin=100."`
	Runs     int             `default:"6" help:"Fresh processes for each cell. An interval needs two."`
	CellTime time.Duration   `default:"2500ms" help:"Time for a cell, all runs together. Cells with long slices take what they need."`
}

func (o options) Validate() error {
	switch {
	case o.Runs < 1 || o.CellTime <= 0:
		return errors.New("--runs and --cell-time must be positive")
	case len(o.Sections) == 0 || len(o.Loops) == 0 || len(o.Reads) == 0 || len(o.Work) == 0:
		return errors.New("--sections, --loops, --reads and --work each need a value")
	case slices.ContainsFunc(o.Workers, func(n int) bool { return n < 1 || n > mostPeerWorkers }):
		return fmt.Errorf("--workers must be from 1 to %d", mostPeerWorkers)
	case slices.Min(o.Reads) < 0 || slices.Max(o.Reads) > 100:
		return errors.New("--reads must be from 0 to 100")
	case slices.Min(o.Work) < 0:
		return errors.New("--work cannot be negative")
	}
	return nil
}

func (o options) wants(section string) bool { return slices.Contains(o.Sections, section) }

func (o options) workersOr(defaults ...int) []int {
	if len(o.Workers) > 0 {
		return slices.Compact(slices.Sorted(slices.Values(o.Workers)))
	}
	return defaults
}

func main() {
	var err error
	if len(os.Args) == 2 && os.Args[1] == harness.ChildArgument {
		err = playRole()
	} else {
		var o options
		kong.Parse(&o, kong.Description("Measure atomstress beside its peers. The whole takes about eight minutes."),
			kong.Exit(func(status int) { os.Exit(min(status, 2)) }))
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		if err = run(ctx, o, os.Stdout, os.Stderr); err != nil && ctx.Err() != nil {
			err = errors.New("interrupted")
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "peers:", err)
		os.Exit(2)
	}
}

func run(ctx context.Context, o options, out, progress io.Writer) error {
	b, err := prepare(ctx, o, progress)
	if err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	fmt.Fprintf(out, "Measured on %s, %s, with %s.\n%s\n", b.described.Class, machine.Using(b.described), b.versions, key)
	for _, section := range []struct {
		name string
		run  func(context.Context, io.Writer) error
	}{
		{"c", b.againstC}, {"interrupts", b.interrupts},
		{"postgres", b.faithful}, {"bare", b.bare}, {"wake-once", b.wakeOnce}, {"nimble", b.nimble},
		{"rwmutex", b.againstSync},
	} {
		if !o.wants(section.name) {
			continue
		}
		if err := section.run(ctx, out); err != nil {
			return fmt.Errorf("section %s: %w", section.name, err)
		}
	}
	return nil
}

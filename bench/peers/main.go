// Peers measures atomstress beside C loops, PostgreSQL's own LWLock and
// sync.RWMutex, and prints the ratios as Markdown. Run it on a quiet machine:
//
//	go run ./bench/peers
//	go run ./bench/peers --sections c --loops xadd --cell-time 10s
//	go run ./bench/peers --sections rwmutex --workers 2,8 --reads 90 --work 0
//
// Every comparison but that of costs is an ordinary sweep. The peers in C take part as commands, as
// with sweep --command, and run plain long loops on the same CPUs.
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

	"github.com/atomstress/atomstress/sweep"
)

type options struct {
	Sections []string        `default:"c,costs,postgres,rwmutex" enum:"c,costs,postgres,rwmutex" help:"What to measure: ${enum}."`
	Loops    []string        `default:"xadd,or,bts,xchg,hoisted,reread" enum:"xadd,or,bts,xchg,hoisted,reread" help:"Loops of section c: ${enum}."`
	Variants []string        `default:"tuned;nimble" sep:";" help:"Our locks in section postgres, such as tuned;tuned:wakeup=once."`
	Workers  []int           `help:"Worker counts. The default is 1,2 for loops and 1,2,8,48 for locks."`
	Reads    []int           `default:"0,100,90" help:"Percentages of shared acquisitions."`
	Work     []time.Duration `default:"0,200ns" help:"Lengths of hold and think."`
	Rounds   int             `default:"201" help:"Rounds of section costs."`
	CellTime time.Duration   `default:"4s" help:"Time for a cell. One with long slices takes what it needs."`
}

func (o options) Validate() error {
	const mostWorkers = 2048 // MOST_WORKERS in c/plain.h
	switch {
	case o.Rounds < 6:
		return errors.New("--rounds must be at least 6, to give an interval")
	case o.CellTime <= 0:
		return errors.New("--cell-time must be positive")
	case slices.ContainsFunc(o.Workers, func(n int) bool { return n < 1 || n > mostWorkers }):
		return fmt.Errorf("--workers must be from 1 to %d", mostWorkers)
	}
	return nil
}

func (o options) workersOr(defaults ...int) []int {
	if len(o.Workers) > 0 {
		return o.Workers
	}
	return defaults
}

func main() {
	sweep.ServeIfChild()
	var o options
	kong.Parse(&o, kong.Description("Measure atomstress beside its peers. The whole takes about six minutes."),
		kong.Exit(func(status int) { os.Exit(min(status, 2)) }))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, o, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "peers:", err)
		os.Exit(2)
	}
}

func run(ctx context.Context, o options, out io.Writer) error {
	b, err := prepare(ctx, o)
	if err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	fmt.Fprintf(out, "Measured on %s, with %s.\nRates are operations a second. Ratios have 95%% intervals across runs.\n", b.class, b.versions)
	sections := map[string]func(context.Context) (string, error){
		"c": tabled(b.againstC), "costs": b.againstCosts, "postgres": tabled(b.againstPostgres), "rwmutex": tabled(b.againstSync),
	}
	for _, name := range o.Sections {
		page, err := sections[name](ctx)
		if err != nil {
			return fmt.Errorf("section %s: %w", name, err)
		}
		if _, err := fmt.Fprintf(out, "\n### %s\n\n%s", name, page); err != nil {
			return err
		}
	}
	return nil
}

func tabled(section func(context.Context) ([]cell, error)) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		cells, err := section(ctx)
		if err != nil {
			return "", err
		}
		return tableOf(cells), nil
	}
}

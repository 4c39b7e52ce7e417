//go:build !race

package sweep_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"testing"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/sweep"
)

// TestMain stands for the main function of the examples' program.
func TestMain(m *testing.M) {
	sweep.ServeIfChild()
	m.Run()
}

// The program's main function must begin with sweep.ServeIfChild().
func ExampleResolve() {
	config, err := sweep.Resolve(sweep.Request{
		Scenarios: []string{"fetch-add"},
		Variants:  []string{"reread", "tuned"},
		Workers:   "1",
		Runs:      2,
		NoProfile: true,
	})
	if err != nil {
		log.Fatal(err)
	}
	durations, err := sweep.Estimate(config)
	if err != nil {
		log.Fatal(err)
	}
	if err := config.SetBudget(durations.Least); err != nil {
		log.Fatal(err)
	}
	if config.Dir, err = os.MkdirTemp("", "sweep"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(config.Dir)

	ctx := context.Background()
	session, err := sweep.Start(ctx, config)
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(session.Measure(ctx), session.Close()); err != nil {
		log.Fatal(err)
	}
	for _, m := range analysis.Summarize(session.Result()).Curves[0].Points[0].Variants {
		fmt.Println(m.Variant, "was measured in", m.Throughput.Runs, "runs")
	}
	// Output:
	// reread was measured in 2 runs
	// tuned was measured in 2 runs
}

// Workers that outnumber the CPUs must wait for each other, which makes a sweep longer.
func ExampleEstimate() {
	var needed []sweep.Durations
	for _, workers := range []string{"1", "8cpus"} {
		config, err := sweep.Resolve(sweep.Request{Scenarios: []string{"fetch-add"}, Workers: workers})
		if err != nil {
			log.Fatal(err)
		}
		durations, err := sweep.Estimate(config)
		if err != nil {
			log.Fatal(err)
		}
		needed = append(needed, durations)
	}
	fmt.Println(needed[1].Least > needed[0].Least)
	// Output: true
}

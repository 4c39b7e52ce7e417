// Gate counts how often atomstress check is wrong on this machine. Run it from the
// root of a clean checkout, with nothing else running:
//
//	go run ./bench/gate -keep DIR -prepare    # only build, which need not be quiet
//	go run ./bench/gate -keep DIR -for 25m    # measure, or carry on measuring
//	go run ./bench/gate -keep DIR -checks 0   # print what DIR holds
//
// It measures a baseline, runs the experiments in turn with a running count, and ends
// with exact binomial bounds. An experiment is named PLAN-METHOD-CODE:
//
//   - The plan is ci, or contended for sweep lwlock fetch-or --workers 1,2,4.
//   - The method is plain, for check with no flag, or stored, for check --no-rebuild.
//   - The code is same; slower, which loses -loss percent at one contended cell; or
//     busy, the same code beside a process that spins and sleeps.
//
// The rates hold for that one baseline, which is only minutes older than the checks.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// plans gives the arguments of the sweep behind each baseline.
var plans = map[string][]string{
	"ci":        {"--preset", "ci"},
	"contended": {"lwlock", "fetch-or", "--workers", "1,2,4", "--no-profile"},
}

// experiment is one condition under which the gate is tried.
type experiment struct {
	plan, method, code string
}

func (e experiment) String() string { return e.plan + "-" + e.method + "-" + e.code }

// chosen returns the experiments whose names match any of a list of patterns.
func chosen(patterns string) ([]experiment, error) {
	var found []experiment
	for pattern := range strings.SplitSeq(patterns, ",") {
		matched := false
		for _, plan := range []string{"ci", "contended"} {
			for _, method := range []string{"plain", "stored"} {
				for _, code := range []string{"same", "slower", "busy"} {
					e := experiment{plan, method, code}
					if ok, _ := path.Match(pattern, e.String()); ok {
						if matched = true; !slices.Contains(found, e) {
							found = append(found, e)
						}
					}
				}
			}
		}
		if !matched {
			return nil, fmt.Errorf("%q matches no experiment; their names are {ci,contended}-{plain,stored}-{same,slower,busy}", pattern)
		}
	}
	return found, nil
}

type study struct {
	experiments        []experiment
	keep               string
	checks, days, loss int
	checkTime, dayTime time.Duration
}

func main() {
	log.SetFlags(0)
	if os.Getenv(subjectVariable) != "" {
		beSubject()
	}
	var s study
	flag.StringVar(&s.keep, "keep", filepath.Join("atomstress-out", "gate"), "`directory` for the builds, the baselines and every result; what it already holds is not measured again")
	flag.IntVar(&s.checks, "checks", 100, "checks in each experiment")
	flag.DurationVar(&s.checkTime, "time", 0, "--time of each check (default: none is given)")
	flag.IntVar(&s.days, "days", 1, "sweeps joined into each baseline")
	flag.DurationVar(&s.dayTime, "day-time", 20*time.Second, "budget of each of those sweeps")
	flag.IntVar(&s.loss, "loss", 5, "`percent` that the slower build loses at one contended point")
	patterns := flag.String("experiments", "contended-plain-same,contended-plain-slower", "`patterns` for the names {ci,contended}-{plain,stored}-{same,slower,busy}")
	limit := flag.Duration("for", 24*time.Hour, "start no check after this long")
	prepare := flag.Bool("prepare", false, "build the programs, and measure nothing")
	flag.Parse()
	if flag.NArg() > 0 || s.checks < 0 || s.days < 1 || s.loss < 1 || s.loss > 99 {
		log.Fatal("gate takes only flags; -checks must be at least 0, -days at least 1, and -loss from 1 to 99")
	}
	var err error
	if s.experiments, err = chosen(*patterns); err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	if s.checks > 0 {
		if err := s.build(ctx); err != nil {
			log.Fatal(err)
		}
	}
	if *prepare {
		return
	}
	if err := s.measure(ctx, time.Now().Add(*limit)); err != nil && ctx.Err() == nil {
		log.Fatal(err)
	}
	stop()
	if err := s.report(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func (s *study) baselines(plan string) string { return filepath.Join(s.keep, "baseline-"+plan) }

func (s *study) checkDir(e experiment, check int) string {
	return filepath.Join(s.keep, e.String(), fmt.Sprintf("%03d", check))
}

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/atomstress/atomstress/internal/baseline"
	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/results"
)

// outcomeFile marks a check as finished.
const outcomeFile = "outcome.json"

// outcome is what a check printed, and how long it took.
type outcome struct {
	Printed json.RawMessage
	Took    time.Duration
}

// measure takes the experiments in turn, so that they all meet the same machine.
func (s *study) measure(ctx context.Context, deadline time.Time) error {
	for check := range s.checks {
		for _, e := range s.experiments {
			if _, err := os.Stat(filepath.Join(s.checkDir(e, check), outcomeFile)); err == nil {
				continue
			}
			if time.Now().After(deadline) {
				return nil
			}
			if err := s.measureBaseline(ctx, e.plan); err != nil {
				return err
			}
			if err := s.check(ctx, e, s.checkDir(e, check)); err != nil {
				return err
			}
			t, err := s.tally(e)
			if err != nil {
				return err
			}
			log.Printf("%v: %v", e, t)
		}
	}
	return nil
}

func (s *study) binary(loss int) string {
	return filepath.Join(s.keep, "bin", fmt.Sprintf("atomstress-%d", loss))
}

// build keeps the binaries that exist, so that a study that carries on is of one
// build.
func (s *study) build(ctx context.Context) error {
	const self = "github.com/atomstress/atomstress/bench/gate"
	if _, err := os.Stat(s.binary(s.loss)); err == nil {
		return nil
	}
	source, err := execute(ctx, "go", "list", "-f", "{{.Dir}}", self)
	if err != nil {
		return err
	}
	if _, err := execute(ctx, "go", "build", "-o", s.binary(0), self); err != nil {
		return err
	}
	// Only the build of HEAD that this leaves in the cache is wanted, so that no check waits for it.
	warming := filepath.Join(s.keep, "warming")
	if printed, err := execute(ctx, s.binary(0), "sweep", slowedScenario, "--workers=1", "--runs=1", "--time=1s", "--against=HEAD", "--no-plots", "--force", "--out", warming); len(printed) == 0 {
		return err
	}
	patch, overlay := filepath.Join(s.keep, "loss.go.txt"), filepath.Join(s.keep, "overlay.json")
	replacing, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{filepath.Join(strings.TrimSpace(string(source)), "loss.go"): patch}})
	if err := errors.Join(err, os.WriteFile(overlay, replacing, 0o666), os.WriteFile(patch, fmt.Appendln(nil, "package main; var lossPercent =", s.loss), 0o666)); err != nil {
		return err
	}
	_, err = execute(ctx, "go", "build", "-overlay", overlay, "-o", s.binary(s.loss), self)
	return err
}

func (s *study) measureBaseline(ctx context.Context, plan string) error {
	if _, err := os.Stat(s.baselines(plan)); err == nil {
		return nil
	}
	days, err := os.MkdirTemp(s.keep, "days-")
	if err != nil {
		return err
	}
	args, joined := plans[plan], filepath.Join(days, "joined")
	for day := range s.days {
		log.Printf("baseline %s: sweep %d of %d", plan, day+1, s.days)
		out := filepath.Join(days, fmt.Sprint(day))
		if _, err := execute(ctx, s.binary(0), append([]string{"sweep", "--no-plots", "--time", s.dayTime.String(), "--out", out}, args...)...); err != nil {
			return err
		}
		if _, err := execute(ctx, s.binary(0), "baseline", "save", out, "--add", "--widen", "--dir", joined); err != nil {
			return err
		}
		args = []string{"--plan", out}
	}
	base, err := readBaseline(joined)
	if err == nil {
		err = baseline.CheckStored(base.Header.Tool.Commit)
	}
	if err != nil {
		return err
	}
	return os.Rename(joined, s.baselines(plan))
}

func readBaseline(dir string) (*results.Result, error) {
	files, err := baseline.List(dir)
	if err != nil || len(files) != 1 {
		return nil, errors.Join(fmt.Errorf("%s must hold exactly one baseline", dir), err)
	}
	return results.ReadFile(files[0].Path)
}

func (s *study) check(ctx context.Context, e experiment, dir string) error {
	if err := os.RemoveAll(dir); err != nil { // what an interrupted check left
		return err
	}
	args := []string{"check", "--dir", s.baselines(e.plan), "--out", dir, "--no-plots", "--json"}
	if e.method == "stored" {
		args = append(args, "--no-rebuild")
	}
	if s.checkTime != 0 {
		args = append(args, "--time", s.checkTime.String())
	}
	program := s.binary(0)
	switch e.code {
	case "slower":
		program = s.binary(s.loss)
	case "busy":
		var disturbance sync.WaitGroup
		busy, stop := context.WithCancel(ctx)
		disturbance.Go(func() { comeAndGo(busy) })
		defer disturbance.Wait()
		defer stop()
	}
	// A regression and "cannot judge" exit with an error, but print a verdict.
	started := time.Now()
	printed, err := execute(ctx, program, args...)
	record, invalid := json.Marshal(outcome{printed, time.Since(started)})
	if len(printed) == 0 || invalid != nil {
		return errors.Join(fmt.Errorf("%s printed no verdict", dir), err)
	}
	var verdict compare.Document
	if json.Unmarshal(printed, &verdict) != nil || e.method == "plain" && !verdict.Paired {
		return fmt.Errorf("%s did not rebuild the baseline: %s", dir, verdict.Explanation)
	}
	return os.WriteFile(filepath.Join(dir, outcomeFile), record, 0o666)
}

// comeAndGo spins on a CPU, and sleeps, for up to a second at a time.
func comeAndGo(ctx context.Context) {
	for spin := rand.N(2) == 0; ctx.Err() == nil; spin = !spin {
		spell, end := context.WithTimeout(ctx, 100*time.Millisecond+rand.N(900*time.Millisecond))
		for spin && spell.Err() == nil {
		}
		<-spell.Done()
		end()
	}
}

func execute(ctx context.Context, program string, args ...string) (stdout []byte, err error) {
	command := exec.CommandContext(ctx, program, args...)
	var stderr bytes.Buffer
	command.Env, command.Stderr = append(os.Environ(), subjectVariable+"=1"), &stderr
	if stdout, err = command.Output(); err != nil {
		err = fmt.Errorf("%s: %w\n%s", command, err, &stderr)
	}
	return stdout, err
}

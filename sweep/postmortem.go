package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

func (b *build) violation(report string) error {
	if b.file == OldFile {
		report = "in " + b.name + ", " + report
	}
	return &Violation{Report: report}
}

// variant names the one that the child last ran. Begun is false only if it is
// known to have run none.
func (p *process) variant() (name string, begun bool) {
	if i, known := p.note.Variant(); known && 0 <= i && i < len(p.job.Variants) {
		return "variant " + p.job.Variants[i].Name, true
	}
	return "no known variant", p.note.File == nil
}

// postMortem explains a child that ended without answering. That is a violation
// only if a workload crashed it, and not for want of anything.
func (p *process) postMortem() error {
	variant, begun := p.variant()
	// Its output closes a moment before its status is known. A batch system that
	// signals the whole job may also reach the child just before the sweep.
	select {
	case <-p.ctx.Done():
	case <-time.After(200 * time.Millisecond):
	}
	p.stop()
	output := strings.TrimSpace(string(p.stderr))
	if err := exhausted(output); err != nil {
		return err
	}
	report := strings.TrimSpace(fmt.Sprintf("%s: the child process ended (%v)\n%s", variant, p.cmd.ProcessState, output))
	if !begun || !p.cmd.ProcessState.Exited() || strings.Contains(output, "SIGQUIT: quit") {
		return errors.New(report)
	}
	return p.build.violation(report)
}

// exhausted returns an error that names the limits, if output tells of running out
// of memory or threads.
func exhausted(output string) error {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(strings.ToLower(output), phrase) })
	}
	memory, threads := ulimits()
	switch {
	case says("failed to create new os thread", "pthread_create failed", "thread exhaustion", "resource temporarily unavailable"):
		// A thread's stack counts against the address space.
		limits := strings.Join(slices.Concat(memory, threads, []string{"the cgroup's pids.max"}), " or ")
		return fmt.Errorf("a child process could not start enough threads: raise %s, or use fewer workers", limits)
	case says("out of memory", "cannot allocate memory", "failed to reserve", "cannot reserve", "failed to allocate", "cannot map pages", "malloc failed"):
		limits := cmp.Or(strings.Join(memory, " or "), "the cgroup's memory limit")
		return fmt.Errorf("a child process ran out of memory: raise %s, or use fewer workers", limits)
	}
	return nil
}

// excerpt keeps the end of what is written to it, where a crash is reported.
type excerpt []byte

func (e *excerpt) Write(text []byte) (int, error) {
	const limit = 16 << 10
	all := append(*e, text...)
	if crash := crashStart.FindIndex(all); crash != nil {
		*e = all[crash[0]:min(len(all), crash[0]+limit)] // Every goroutine's stack may follow.
	} else {
		*e = all[max(0, len(all)-limit):]
	}
	return len(text), nil
}

var crashStart = regexp.MustCompile(`(?m)^(runtime: |runtime/cgo: |SIGQUIT: )|fatal error: `)

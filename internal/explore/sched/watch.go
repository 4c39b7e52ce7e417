package sched

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/atomstress/atomstress/internal/explore/findings"
)

const (
	// A goroutine that holds nobody up gets this many times the patience.
	lonePatience = 12
	// lateGrace is all that it gets once the test's time is up.
	lateGrace = 500 * time.Millisecond
)

// watch makes the scheduler, and ends the process if that stops taking steps.
func (s *survey) watch(report func(*findings.Test)) (stop func()) {
	made, stopped, gone := make(chan struct{}), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(gone)
		<-made
		// Counting ticks, not reading the clock, forgives a suspended process.
		tick := min(s.Patience/20, 50*time.Millisecond)
		ticker := time.NewTicker(tick)
		defer ticker.Stop()
		for last, still := int64(0), time.Duration(0); ; still += tick {
			select {
			case <-stopped:
				return
			case <-ticker.C:
			}
			if pulse := s.scheduler.pulse.Load(); pulse != last {
				last, still = pulse, 0
			}
			late := still >= lateGrace && time.Since(s.start) > s.Time
			if late || still/lonePatience >= s.Patience || still >= s.Patience && s.scheduler.crowded.Load() {
				s.abandon(still)
				report(s.findings())
				os.Exit(1)
			}
		}
	}()
	s.scheduler = newScheduler(s.Stall) // after the goroutine above, which it must count
	close(made)
	return func() {
		close(stopped)
		<-gone
	}
}

func (s *survey) abandon(waited time.Duration) {
	s.targets = slices.DeleteFunc(s.targets, func(t *target) bool { return t == s.current })
	s.targets = append(s.targets, s.current)
	s.current.Obstacle = fmt.Sprintf("a goroutine reached no scheduling point for %v%s.\n"+
		"It waits in the kernel or the standard library. If it is only slow, raise --time and --patience.", waited, whereStuck())
}

var frame = regexp.MustCompile(`(?m)^(\S.*)\n\t(.*):(\d+)( \+0x\w+)?$`)

// whereStuck finds the one goroutine of the scheduler's that is not suspended by it.
func whereStuck() string {
	stacks := make([]byte, 1<<22)
	for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
		header, _, _ := strings.Cut(stack, "\n")
		if !strings.Contains(stack, "sched.(*goroutine).run(") || strings.Contains(header, "coroutine") {
			continue
		}
		for _, f := range frame.FindAllStringSubmatch(stack, -1) {
			if line, _ := strconv.Atoi(f[3]); isUsers(f[1], f[2]) {
				return ", at " + findings.Place(f[2], line)
			}
		}
	}
	return ""
}

package survey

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
	"github.com/atomstress/atomstress/internal/explore/sched"
)

// A goroutine that holds nobody up gets this many times the patience.
const lonePatience = 12

// watch makes the scheduler, and ends the process if that stops taking steps.
func (s *survey) watch(report func(*findings.Test)) (stop func()) {
	made, stopped, gone := make(chan struct{}), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(gone)
		<-made
		const looks = 20 // Counting these, not reading the clock, forgives a suspended process.
		ticker := time.NewTicker(s.Patience / looks)
		defer ticker.Stop()
		for last, still := int64(0), 0; ; still++ {
			select {
			case <-stopped:
				return
			case <-ticker.C:
			}
			pulse, crowded := s.scheduler.Pulse()
			if pulse != last {
				last, still = pulse, 0
			}
			if still >= looks*lonePatience || crowded && still >= looks {
				s.abandon(s.Patience / looks * time.Duration(still))
				report(s.findings())
				os.Exit(1)
			}
		}
	}()
	s.scheduler = sched.New(s.Stall) // after the goroutine above, which it must count
	close(made)
	return func() {
		close(stopped)
		<-gone
	}
}

func (s *survey) abandon(waited time.Duration) {
	s.targets = slices.DeleteFunc(s.targets, func(t *target) bool { return t == s.current || t.open() && t.Preemptions < 0 })
	s.targets = append(s.targets, s.current)
	s.current.Obstacle = fmt.Sprintf("a goroutine reached no scheduling point for %v%s.\n"+
		"It waits in the kernel or the standard library, or spins on a plain variable. If it is only slow, raise --patience.", waited, whereStuck())
}

var frame = regexp.MustCompile(`(?m)^(\S.*)\n\t(.*):(\d+)( \+0x\w+)?$`)

// whereStuck finds the one goroutine of the scheduler's that is not suspended by it.
func whereStuck() string {
	stacks := make([]byte, 1<<22)
	for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
		header, _, _ := strings.Cut(stack, "\n")
		if !strings.Contains(stack, "sched.(*G).run(") || strings.Contains(header, "coroutine") {
			continue
		}
		for _, f := range frame.FindAllStringSubmatch(stack, -1) {
			if line, _ := strconv.Atoi(f[3]); sched.IsUsers(f[1], f[2]) {
				return ", at " + findings.Place(f[2], line)
			}
		}
	}
	return ""
}

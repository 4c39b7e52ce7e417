package torture

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
)

// ErrHang reports that a [Watchdog] ran out of patience.
var ErrHang = errors.New("hang")

// Watchdog waits for workers, and gives up once they have stopped getting anywhere.
type Watchdog struct {
	Patience time.Duration
	// Progress returns a count that changes whenever a worker gets somewhere.
	Progress func() uint64
	// Inspect, if set, is called at each tick. An error ends the wait.
	Inspect func(stalled bool) error
}

const (
	tick = 10 * time.Millisecond
	// A standstill is a hang only after this many ticks, however long they took.
	leastStalledTicks = 20
	// One tick counts for no more than this, since the process may have been stopped.
	longestTick = 10 * tick
)

// Await returns nil when done is closed.
func (w Watchdog) Await(ctx context.Context, done <-chan struct{}) error {
	timer := time.NewTimer(tick)
	defer timer.Stop()
	var seen uint64
	var stalled time.Duration
	for ticks, last := 0, time.Now(); stalled < w.Patience || ticks < leastStalledTicks; timer.Reset(tick) {
		select {
		case <-done:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-timer.C:
		}
		progress := w.Progress()
		if w.Inspect != nil {
			if err := w.Inspect(progress == seen); err != nil {
				return err
			}
		}
		if progress != seen {
			seen, stalled, ticks = progress, 0, 0
		} else {
			stalled, ticks = stalled+min(time.Since(last), longestTick), ticks+1
		}
		last = time.Now()
	}
	return fmt.Errorf("%w: no worker got anywhere for %v", ErrHang, w.Patience)
}

// letEveryoneRun keeps an overloaded machine from passing for a hang. Gosched
// waits behind the runnable goroutines, and ReadMemStats stops the world, which
// waits until the kernel has run every thread that is executing one.
func letEveryoneRun() {
	runtime.Gosched()
	runtime.ReadMemStats(new(runtime.MemStats))
}

var (
	stackLocation = regexp.MustCompile(`(?m)^\t\S+`)
	stackState    = regexp.MustCompile(`\[.*\]`)
	ourFrame      = regexp.MustCompile(`/(torture|locktest)\.`)
	// waitsForUs matches a goroutine that is parked in this package, not in the code under test.
	waitsForUs = regexp.MustCompile(`^.*\n\S*/torture\.\(\*\w+\)\.(stay|await)\(`)
)

// stuck shows where a goroutine and those that it started are, each place once.
func stuck(director string) string {
	const mostPlaces = 4
	dump := make([]byte, 16<<20)
	dump = dump[:runtime.Stack(dump, true)]
	var places []string
	example, count := map[string]string{}, map[string]int{}
	for stack := range strings.SplitSeq(string(dump), "\n\n") {
		isWorker := strings.Contains(stack, " in goroutine "+director+"\n")
		isBusyDirector := strings.HasPrefix(stack, "goroutine "+director+" ") && !strings.Contains(stack, "sync.(*WaitGroup).Wait")
		if !isWorker && !isBusyDirector || waitsForUs.MatchString(stack) {
			continue
		}
		place := strings.Join(stackLocation.FindAllString(stack, -1), "")
		if count[place]++; count[place] == 1 {
			places, example[place] = append(places, place), stack
		}
	}
	var text strings.Builder
	for _, place := range places[:min(len(places), mostPlaces)] {
		header, frames, _ := strings.Cut(example[place], "\n")
		// A stack has two lines a frame. What lies below our first is of no interest.
		lines := strings.Split(frames, "\n")
		if i := slices.IndexFunc(lines, ourFrame.MatchString); i >= 0 {
			lines = lines[:min(i+2, len(lines))]
		}
		fmt.Fprintf(&text, "\n%d stuck %s in:\n%s", count[place], stackState.FindString(header), strings.Join(lines, "\n"))
	}
	return text.String()
}

package machine

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

// usage is what happens on a machine, in CPUs' worth of time.
type usage struct {
	cpus, workers int
	// ours is the share of each remaining CPU that the workers use, and waking what they
	// cost in interrupts.
	ours, waking float64
	// foreign and stolen CPUs are wholly lost.
	foreign, stolen int
}

// over counts a span as the kernel would: it samples every 4 ms, and rounds down to ticks.
func (l usage) over(span time.Duration, random *rand.Rand) (c counters, own time.Duration) {
	const period = 4 * time.Millisecond
	rounded := func(d float64) int64 { return int64(d/float64(tick) + random.Float64()) }
	c.stolenEach = map[string]int64{}
	for cpu := range l.cpus {
		switch {
		case cpu < l.stolen:
			c.stolenEach[fmt.Sprint(cpu)] = rounded(float64(span))
			c.stolen += c.stolenEach[fmt.Sprint(cpu)]
		case cpu < l.stolen+l.foreign:
			c.programs += rounded(float64(span))
		default:
			var sampled float64
			for at := time.Duration(random.Int64N(int64(period))); at < span; at += period {
				if random.Float64() < l.ours {
					sampled += float64(period)
				}
			}
			c.programs, c.idle = c.programs+rounded(sampled), c.idle+rounded(float64(span)*(1-l.ours-l.waking))
			own += time.Duration(l.ours * float64(span))
		}
	}
	c.total = c.programs + c.idle + c.stolen
	return c, own
}

func TestOutsideLoadIsSeenAtAnySize(t *testing.T) {
	const span, tries, tolerated = 250 * time.Millisecond, 40, 0.02
	for name, c := range map[string]struct {
		usage
		cause string
	}{
		"busy workers":                      {usage{cpus: 2, workers: 64, ours: 1}, ""},
		"sleeping workers":                  {usage{cpus: 2, workers: 2, ours: 0.5, waking: 0.1}, ""},
		"384 busy workers":                  {usage{cpus: 384, workers: 384, ours: 1}, ""},
		"384 sleeping workers":              {usage{cpus: 384, workers: 384, ours: 0.3, waking: 0.1}, ""},
		"others on spare CPUs":              {usage{cpus: 4, workers: 2, ours: 1, foreign: 2}, ""},
		"one of 2 CPUs taken":               {usage{cpus: 2, workers: 2, ours: 1, foreign: 1}, "preempted"},
		"45 of 384 taken from sleepers":     {usage{cpus: 384, workers: 384, ours: 0.05, waking: 0.02, foreign: 45}, "preempted"},
		"7 of 384 taken from sleepers":      {usage{cpus: 384, workers: 384, ours: 0.3, waking: 0.1, foreign: 7}, "preempted"},
		"3 of 384 taken from 1,536 workers": {usage{cpus: 384, workers: 1536, ours: 1, foreign: 3}, "preempted"},
		"one of 384 stolen":                 {usage{cpus: 384, workers: 384, ours: 1, stolen: 1}, "stolen time"},
	} {
		random, wrong := rand.New(rand.NewPCG(1, 2)), 0
		for range tries {
			seen, own := c.over(span, random)
			share, cause := seen.withheld(c.cpus, c.workers, own, span)
			if share <= tolerated {
				cause = ""
			}
			if cause != c.cause {
				wrong++
			}
		}
		if wrong > tries/20 {
			t.Errorf("%s: %d of %d readings were not %q", name, wrong, tries, c.cause)
		}
	}
}

func TestAQuotaThatRanOutSpoilsEverything(t *testing.T) {
	if share, cause := (counters{throttled: 1, total: 400}).withheld(4, 4, time.Second, time.Second); share != 1 || cause != "throttled" {
		t.Errorf("%v for %q", share, cause)
	}
}

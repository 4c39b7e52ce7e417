package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/montanaflynn/stats"

	"github.com/atomstress/atomstress/internal/gotest"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

const (
	// shortestLength is the least -benchtime. Many short runs give a verdict soonest,
	// since two sides that are close in time meet the same machine.
	shortestLength = 20 * time.Millisecond
	// plainLength is go test's own, with which a shorter one must agree.
	plainLength = time.Second
)

// benchmarkTime is the default budget. A verdict mostly takes a quarter of it.
func (c *Config) benchmarkTime(points []*point) (total time.Duration) {
	runs, extra, times := max(c.Header.Plan.Runs, 10), 5*shortestLength, time.Duration(1)
	if c.Against != "" {
		runs, extra, times = max(c.Header.Plan.Runs, 12), 0, 4
	}
	tried := map[gotest.ID]bool{}
	for _, p := range points {
		total += time.Duration(runs) * p.leastCost()
		for _, v := range p.compared() {
			if total += time.Duration(runs) * extra; !tried[v.benchmark.ID] && c.Header.Plan.Slice == 0 {
				total += time.Duration(p.builds) * (plainLength*3/2 + 5*v.timing.Slice + 4*extra)
			}
			tried[v.benchmark.ID] = true
		}
	}
	return times * total
}

// tryBenchmarks finds each benchmark's length at its most crowded point, and leaves out
// the counts of workers with which it skips.
func (s *Session) tryBenchmarks(ctx context.Context) error {
	lengths, linking := s.knownLengths(), map[string]time.Duration{}
	short, long := s.trialLengths()
	for _, p := range slices.SortedStableFunc(slices.Values(s.points), func(a, b *point) int { return b.Workers - a.Workers }) {
		s.report(p)
		r, pkg, began := s.newRun(ctx, p), p.Params[results.PackageParam], s.clock.now()
		if _, linked := linking[pkg]; !linked {
			if _, err := s.config.benchmarks.Layout(ctx, pkg, 0, s.config.Header.Plan.Seed); err != nil {
				return blameEnvironment(err)
			}
			linking[pkg] = s.clock.now() - began
		}
		for _, v := range slices.Clone(p.compared()) {
			runs, err := r.runsHere(v)
			if id := v.benchmark.ID; runs && lengths[id] == 0 {
				lengths[id], err = r.findLength(v, min(max(short, v.benchmark.Least/2), long), long)
			}
			if err != nil {
				return s.explain(ctx, p, err)
			}
			if v.setLength(lengths[v.benchmark.ID]); !runs {
				p.variants = slices.DeleteFunc(p.variants, func(other *variant) bool { return other == v })
			}
			v.tried = true
		}
	}
	if s.points = slices.DeleteFunc(s.points, func(p *point) bool { return len(p.compared()) == 0 }); len(s.points) == 0 {
		return &Shortfall{errors.New("every benchmark skips with these --workers: give others")}
	}
	shareLinking(s.points, func(pkg string) time.Duration { return linking[pkg] })
	s.makeRoomForCommands(s.config.plannedRuns())
	return s.fitLengths(long)
}

// knownLengths holds those that the user chose, or that stored numbers were measured with.
func (s *Session) knownLengths() map[gotest.ID]time.Duration {
	lengths, points := map[gotest.ID]time.Duration{}, byKey(s.points)
	for _, p := range s.points {
		for _, v := range p.compared() {
			lengths[v.benchmark.ID] = s.config.Header.Plan.Slice
		}
	}
	if like := s.config.like; like != nil && len(s.builds) == 1 {
		for _, series := range like.Series {
			for _, v := range cmp.Or(points[series.Key()], &point{}).variants {
				if v.Name == series.Variant && v.benchmark != nil {
					lengths[v.benchmark.ID] = min(max(0, series.Timing.BenchTime), time.Hour)
				}
			}
		}
	}
	return lengths
}

// trialLengths returns the length that the budget suggests, and the one to check it against.
func (s *Session) trialLengths() (short, long time.Duration) {
	ids, cells := map[gotest.ID]bool{}, 0
	for _, p := range s.points {
		for _, v := range p.compared() {
			ids[v.benchmark.ID], cells = true, cells+1
		}
	}
	all := s.config.Budget + s.config.Reserve
	short, long = shortestLength, plainLength
	if len(s.builds) == 1 {
		short = min(max(short, all/time.Duration(50*cells)), plainLength).Round(time.Millisecond)
		long = max(long, 4*short)
	}
	if !s.config.Elastic {
		long = max(short, min(long, all/time.Duration(4*len(ids)*len(s.builds)))).Round(time.Millisecond)
	}
	return short, long
}

// runsHere reports whether v runs with the point's workers. It must on both sides or on neither.
func (r *run) runsHere(v *variant) (bool, error) {
	skipped := 0
	for side := range r.builds {
		if _, err := (benchmarkInstance{r, v, gotest.Side(side)}).invoke(time.Millisecond); errors.Is(err, gotest.ErrSkipped) {
			skipped++
		} else if err != nil {
			return false, err
		}
	}
	switch skipped {
	case 0:
		return true, nil
	case len(r.builds):
		return false, r.warn(fmt.Sprintf("%s is left out with %s, where it skips or has another name", v.benchmark.Name, text.Count(r.point.Workers, "worker")))
	}
	return false, &Shortfall{fmt.Errorf("%s skips here on one side only: choose other --workers, or leave it out with --skip", v.benchmark.Name)}
}

// findLength returns a length, from short up, at which both sides have the rate of a long run.
func (r *run) findLength(v *variant, short, long time.Duration) (length time.Duration, err error) {
	if 2*short > long {
		return long, nil
	}
	for side := range r.builds {
		t := lengthTrial{benchmarkInstance: benchmarkInstance{r, v, gotest.Side(side)}}
		if length = t.find(max(short, length), long); t.err != nil {
			return 0, t.err
		}
	}
	return length, nil
}

// lengthTrial holds short invocations of a benchmark against long ones. The short may
// miss stalls and garbage collections, and feel cold caches and timed set-up more.
type lengthTrial struct {
	benchmarkInstance
	// disturbed is the share of the last long invocation that others took.
	disturbed float64
	err       error
}

func (t *lengthTrial) find(short, long time.Duration) time.Duration {
	if 2*short > long {
		return short
	}
	// Short ones stand on both sides of the long, so that a drift of the machine shows as their spread.
	rates := t.logRates(short, 2)
	want := t.longRate(long)
	if rates = append(rates, t.logRates(short, 2)...); t.agree(rates, want) {
		return short
	}
	// That may have been chance. If not, even go test's length may be too short for a true rate.
	if len(t.builds) == 1 && (t.config.Elastic || t.left() > 40*long) {
		long *= 3
	}
	want = t.longRate(long)
	if t.agree(append(rates[2:], t.logRates(short, 2)...), want) {
		return short
	}
	for length := 4 * short; 3*length <= long; length *= 4 {
		if t.agree(t.logRates(length, 3), want) {
			return length
		}
	}
	return long
}

func (t *lengthTrial) logRates(length time.Duration, n int) []float64 {
	rates := make([]float64, n)
	for i := 0; i < n && t.err == nil; i++ {
		var report gotest.Report
		report, t.err = t.invoke(length)
		rates[i] = math.Log(float64(report.Ops) / float64(report.Time))
	}
	return rates
}

func (t *lengthTrial) longRate(length time.Duration) float64 {
	outside := t.outside()
	rate := t.logRates(length, 1)[0]
	t.disturbed = outside().Share
	return rate
}

// agree allows for noise, but for no more than a real bias would stand out from.
func (t *lengthTrial) agree(rates []float64, want float64) bool {
	const bias, mostNoise = 0.03, 0.1
	middle, _ := stats.Median(rates)
	spread, _ := stats.MedianAbsoluteDeviation(rates)
	return t.err != nil || math.Abs(middle-want) <= bias+min(2*spread, mostNoise)+t.disturbed
}

// fitLengths halves the longest lengths until the runs fit the time, and says what that costs.
func (s *Session) fitLengths(long time.Duration) error {
	var all []*variant
	for _, p := range s.points {
		all = append(all, p.compared()...)
	}
	var cut []string
	for !s.config.Elastic && s.config.Header.Plan.Slice == 0 && totalCost(s.points, s.config.plannedRuns()) > s.left()+s.config.Reserve {
		v := slices.MaxFunc(all, func(a, b *variant) int { return cmp.Compare(a.timing.BenchTime, b.timing.BenchTime) })
		if v.timing.BenchTime < 2*shortestLength {
			break
		}
		if v.setLength(v.timing.BenchTime / 2); v.timing.BenchTime > v.benchmark.Least {
			cut = append(cut, v.benchmark.Name)
		}
	}
	switch cut = slices.Compact(slices.Sorted(slices.Values(cut))); {
	case len(cut) > 0:
		return s.warn(fmt.Sprintf("%s had too little time for the rate of a long run, such as %s; give more --time", text.Count(len(cut), "benchmark"), cut[0]))
	case long < plainLength/2 && s.config.Header.Plan.Slice == 0:
		return s.warn(fmt.Sprintf("no benchmark ran for longer than %v, so rarer stalls are missed; give more --time", long))
	}
	return nil
}

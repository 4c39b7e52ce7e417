package compare

import (
	"math"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/results"
)

// ProcessRates returns the operations per second of each series of one child
// process: all its operations over all its time, or zero if it has no time.
func ProcessRates(process []results.Series) []float64 {
	rates := make([]float64, len(process))
	for i, s := range process {
		rates[i] = tallyOf(s).perSecond()
	}
	return rates
}

// opsTally is operations and the nanoseconds that they took, in floats so that
// no file can overflow it.
type opsTally struct{ ops, ns float64 }

func tallyOf(s results.Series) opsTally {
	var t opsTally
	for i := range min(len(s.Ops), len(s.NS)) {
		t.ops, t.ns = t.ops+float64(s.Ops[i]), t.ns+float64(s.NS[i])
	}
	return t
}

func (t opsTally) perSecond() float64 {
	if t.ns <= 0 {
		return 0
	}
	return t.ops * 1e9 / t.ns
}

// logRate counts no operations as half of one: that is evidence, and must have a log.
func (t opsTally) logRate() float64 { return math.Log(max(t.ops, 0.5) * 1e9 / t.ns) }

type processID struct{ day, stage, run int }

// processReading is what one child process says about one point.
type processReading struct {
	processID
	series map[string]*results.Series
	// level is the log of each variant's rate.
	level map[string]float64
}

// pointReadings is what one result says about one point.
type pointReadings struct {
	results.Point
	processes []*processReading
	// variants omits the yardstick. working holds those that ever finished an
	// operation, the yardstick included.
	variants []string
	working  map[string]bool
}

type resultReadings struct {
	points []*pointReadings
	byKey  map[results.Key]*pointReadings
}

func gatherPoints(r *results.Result) resultReadings {
	type place struct {
		results.Key
		processID
	}
	all := resultReadings{byKey: map[results.Key]*pointReadings{}}
	processes := map[place]*processReading{}
	for i := range r.Series {
		s := &r.Series[i]
		tally, at := tallyOf(*s), place{s.Key(), processID{s.Day, s.Stage, s.Run}}
		if tally.ns <= 0 {
			continue
		}
		point := all.byKey[at.Key]
		if point == nil {
			point = &pointReadings{Point: s.Point, working: map[string]bool{}}
			all.byKey[at.Key], all.points = point, append(all.points, point)
		}
		process := processes[at]
		if process == nil {
			process = &processReading{at.processID, map[string]*results.Series{}, map[string]float64{}}
			processes[at], point.processes = process, append(point.processes, process)
		}
		process.series[s.Variant], process.level[s.Variant] = s, tally.logRate()
		if !point.has(s.Variant) && s.Variant != results.Yardstick {
			point.variants = append(point.variants, s.Variant)
		}
		point.working[s.Variant] = point.working[s.Variant] || tally.ops > 0
	}
	return all
}

func (p *pointReadings) has(variant string) bool {
	if p == nil {
		return false
	}
	_, seen := p.working[variant]
	return seen
}

func (p *pointReadings) seriesOf(variant string) []results.Series {
	all := make([]results.Series, 0, len(p.processes))
	for _, process := range p.processes {
		if s, ran := process.series[variant]; ran {
			all = append(all, *s)
		}
	}
	return all
}

func (p *pointReadings) rate(variant string) (perSecond float64, runs int) {
	var all opsTally
	for _, s := range p.seriesOf(variant) {
		tally := tallyOf(s)
		all.ops, all.ns, runs = all.ops+tally.ops, all.ns+tally.ns, runs+1
	}
	return all.perSecond(), runs
}

func (p *pointReadings) unsettled(variant string) bool {
	return p.unsettledBeside(variant, p, results.Yardstick)
}

// unsettledBeside leaves out a trend that a control had in the same runs. A machine
// that is slow for a while after each start gives one to all that it runs.
func (p *pointReadings) unsettledBeside(variant string, controls *pointReadings, control string) bool {
	beside := map[processID]*results.Series{}
	for _, process := range controls.processes {
		beside[process.processID] = process.series[control]
	}
	own := p.seriesOf(variant)
	for i := range own {
		if s, c := &own[i], beside[processID{own[i].Day, own[i].Stage, own[i].Run}]; c != nil && c.Trend > 0 && c.Ramp > 0 {
			s.Trend, s.Ramp = s.Trend/c.Trend, s.Ramp/c.Ramp
		}
	}
	return analysis.StillChanging(own) && analysis.StillChanging(p.seriesOf(variant))
}

// needsMoreDays reports a contended point whose spread between days is not known.
func (p *pointReadings) needsMoreDays() bool {
	days := map[int]bool{}
	for _, process := range p.processes {
		days[process.day] = true
	}
	return p.Workers > 1 && len(days) < enoughDays
}

func (r resultReadings) cellsMissingFrom(other resultReadings) []Cell {
	var cells []Cell
	for _, point := range r.points {
		counterpart := other.byKey[point.Key()]
		for _, variant := range point.variants {
			if !counterpart.has(variant) {
				cells = append(cells, Cell{point.Point, variant})
			}
		}
	}
	return cells
}

// logRatios returns, grouped by day, each process's log ratio of a variant to
// another, or its log rate if against is empty.
func logRatios(processes []*processReading, variant, against string) [][]float64 {
	var days [][]float64
	index := map[int]int{}
	for _, p := range processes {
		level, ok := p.level[variant]
		control, controlled := p.level[against]
		if !ok || !controlled && against != "" {
			continue
		}
		if _, seen := index[p.day]; !seen {
			index[p.day], days = len(days), append(days, nil)
		}
		days[index[p.day]] = append(days[index[p.day]], level-control)
	}
	return days
}

// pairedLogRatios returns, for each pair of processes that took turns, the
// log ratio of new to old.
func pairedLogRatios(old, new []*processReading, variant string) []float64 {
	partners := map[processID]*processReading{}
	for _, p := range old {
		partners[p.processID] = p
	}
	var ratios []float64
	for _, p := range new {
		partner := partners[p.processID]
		if partner == nil {
			continue
		}
		before, hadIt := partner.level[variant]
		if after, hasIt := p.level[variant]; hadIt && hasIt {
			ratios = append(ratios, after-before)
		}
	}
	return ratios
}

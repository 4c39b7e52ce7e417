package sweep

import (
	"cmp"
	"time"
)

// profileSlices is how many instrumented slices a variant gets at each point.
const profileSlices = 3

// startCost is the time to start and finish one child.
func (p *point) startCost() time.Duration {
	return cmp.Or(p.start, 10*time.Millisecond+time.Duration(p.Workers)*200*time.Microsecond)
}

// sliceCost is the time from one slice to the next.
func (p *point) sliceCost(length time.Duration) time.Duration {
	drain := 200*time.Microsecond + time.Duration(p.Workers)*5*time.Microsecond
	if p.period > 0 {
		drain = 200*time.Microsecond + time.Duration(p.Workers)*60*time.Microsecond
	}
	return length + cmp.Or(p.drain, drain)
}

func (p *point) roundCost() (cost time.Duration) {
	for _, v := range p.variants {
		cost += p.variantCost(v, v.timing.Lead+p.sliceOf(v))
	}
	return time.Duration(p.builds) * cost
}

// variantCost is v's part of a round, with slices of that length. A command takes
// what it takes.
func (p *point) variantCost(v *variant, length time.Duration) time.Duration {
	if v.isCommand() {
		return cmp.Or(v.timing.Slice, 10*time.Millisecond)
	}
	// One that cannot keep up goes on trying for as long again.
	if v.timing.FlatOut > 0 && p.loadOf(v) > 0.9*v.timing.FlatOut {
		length *= 2
	}
	return p.sliceCost(length)
}

// untriedCost is the time for the trial runs of p's commands.
func (p *point) untriedCost() (cost time.Duration) {
	for _, v := range p.variants {
		if v.isCommand() && !v.tried && p.runs == 0 {
			cost += p.variantCost(v, 0)
		}
	}
	return cost
}

// trialCost is the least time for the trial runs of p's workloads, each of which has a
// child of its own, and another if it is to be instrumented.
func (p *point) trialCost() (cost time.Duration) {
	for _, v := range p.compared() {
		if !v.isCommand() && !p.fitted {
			cost += p.startCost() + p.sliceCost(p.slice)
		}
		if !v.isCommand() && !p.profiled {
			cost += p.startCost()
		}
	}
	return cost
}

// warmCost is the mean time for which v runs before a run's first round.
func (p *point) warmCost(v *variant) time.Duration {
	if length := v.timing.WarmUp + v.timing.Cycle/2 + v.timing.Stagger; length > 0 {
		return p.sliceCost(length)
	}
	return 0
}

// overheadCost is the time of a run outside its rounds.
func (p *point) overheadCost() time.Duration {
	cost := time.Duration(len(p.children())) * p.startCost()
	for _, v := range p.variants {
		cost += p.warmCost(v)
	}
	return time.Duration(p.builds)*cost + p.linking
}

// leastCost is the time of a run of one round.
func (p *point) leastCost() time.Duration { return p.overheadCost() + p.roundCost() }

// goodCost is the time of a run that spends little of it on starting.
func (p *point) goodCost() time.Duration {
	if p.hasCommands() { // Each invocation is a fresh start, and is best made a run.
		return max(7*p.overheadCost(), p.leastCost())
	}
	return max(7*p.overheadCost(), p.overheadCost()+2*p.roundCost())
}

func (p *point) profileCost() time.Duration {
	if p.profiled {
		return 0
	}
	return p.startCost() + time.Duration(profileSlices*len(p.compared()))*p.sliceCost(p.slice)
}

// remainingCost is the least time that brings p to so many runs.
func (p *point) remainingCost(runs int) time.Duration {
	return time.Duration(max(0, runs-p.runs))*p.leastCost() + p.profileCost() + p.untriedCost()
}

// barestCost is the same with the shortest slices and trial runs, and without warming
// up or profiling.
func (p *point) barestCost(runs int) time.Duration {
	slice := p.sliceCost(p.shortest)
	run := time.Duration(len(p.children()))*p.startCost() + p.linking/time.Duration(p.builds)
	for _, v := range p.variants {
		run += p.variantCost(v, p.shortest)
	}
	cost := time.Duration(max(0, runs-p.runs)*p.builds)*run + p.untriedCost()
	for _, v := range p.compared() {
		if !p.fitted && v.timing.Watched == 0 && !v.isCommand() {
			cost += p.startCost() + slice
		}
	}
	return cost
}

func totalCost(points []*point, runs int) (total time.Duration) {
	for _, p := range points {
		total += p.remainingCost(runs)
	}
	return total
}

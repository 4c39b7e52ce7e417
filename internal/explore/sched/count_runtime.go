package sched

import "unsafe"

// GOMAXPROCS stands for the runtime's, and changes nothing.
func GOMAXPROCS(n int) int {
	if g := scheduled(); g != nil && n > 0 && n != NumCPU() {
		g.w.uncontrolled["a change of GOMAXPROCS, which has no effect here"] = true
	}
	return NumCPU()
}

// NumCPU stands for the runtime's.
func NumCPU() int {
	if counting == nil {
		return 1
	}
	return len(counting.processors)
}

// ProcPin and ProcUnpin stand for the runtime's, which some packages reach by go:linkname.
func ProcPin() int {
	g := scheduled()
	if g == nil {
		return 0
	}
	me := counting.workerOf(g)
	me.pinned++
	return me.processor
}

func ProcUnpin() {
	if g := scheduled(); g != nil {
		counting.workerOf(g).pinned--
	}
}

// CompareExchange is one access, as the instruction is, where portable Go needs two.
func CompareExchange[W word](p *W, old, new W) (seen W) {
	if seen = old; !AtomicCompareAndSwap(p, old, new) {
		seen = read(p)
	}
	return seen
}

// Unseen comes before a call of f, whose accesses are not reported.
func Unseen[F any](what string, f F) F {
	if g := scheduled(); g != nil && counting.records(g) {
		g.w.uncontrolled[what] = true
	}
	return f
}

func (c *counter) draw() uint64 {
	dice := c.dice.Add(0x9E3779B97F4A7C15)
	return mix(mix(dice, 0), dice)
}

// processorPools is a sync.Pool as the real one is: a processor keeps one value
// to itself, and others take from the rest only when they have none.
type processorPools struct {
	kept  [][]any
	spare int
}

func (*processorPools) abandon() {}

func (c *counter) poolOf(g *goroutine, p *Pool) (*processorPools, int) {
	s := stateOf[processorPools](g.operate(op{name: "Pool", at: unsafe.Pointer(p)}, nil))
	if s.kept == nil {
		s.kept = make([][]any, len(c.processors))
	}
	return s, c.workerOf(g).processor
}

func (c *counter) put(g *goroutine, p *Pool, x any) {
	s, mine := c.poolOf(g, p)
	if s.kept[mine] = append(s.kept[mine], x); len(s.kept[mine]) > 1 {
		s.spare++
	}
}

func (c *counter) get(g *goroutine, p *Pool) any {
	s, from := c.poolOf(g, p)
	if len(s.kept[from]) == 0 && s.spare > 0 {
		for len(s.kept[from]) < 2 {
			from = (from + 1) % len(s.kept)
		}
	}
	if last := len(s.kept[from]) - 1; last >= 0 {
		x := s.kept[from][last]
		s.kept[from], s.spare = s.kept[from][:last], s.spare-min(last, 1)
		return x
	}
	if p.New == nil {
		return nil
	}
	return p.New()
}

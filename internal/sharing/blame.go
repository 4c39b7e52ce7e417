package sharing

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/atomstress/atomstress/internal/explore/findings"
)

const (
	// leastPerOperation is the smallest finding, and leastRise the smallest regression.
	leastPerOperation, leastRise = 0.001, 0.005
	// startingTransfers is what starting and ending may cost a worker. Fewer do not make a finding, unless they are steady.
	startingTransfers = 4
	mostFindings      = 20
)

// cause is the transfers of one kind that are due to a set of writing sites.
type cause struct {
	kind      Kind
	transfers int
	// stores of them were writes, and needless of those changed nothing.
	stores, needless int
	// lines counts the transfers of each, and cells holds those that were written.
	lines map[int32]int
	cells map[int32]bool
	parts map[role]*part
}

type role struct {
	site   int32
	writes bool
}

// part is a site's share in a cause.
type part struct {
	role
	transfers int
	workers   map[uint16]bool
	// sample is an event at its lowest address.
	sample int32
}

func (m *model) perOperation(transfers int) float64 {
	return float64(transfers) / float64(m.recording.Operations)
}

// analyse ranks what causes transfers, and then what would under another layout.
func (m *model) analyse() Benchmark {
	r, actual, inherent := m.recording, m.lines(lineSize, 0), m.inherent()
	b := Benchmark{Name: r.Name, Workers: m.workers, Findings: []Finding{}, Operations: r.Operations, Accesses: len(r.Accesses) - r.WarmUp, Cut: r.Cut}
	// accused holds the sites whose writes are known to share a line falsely.
	accused := make([]bool, len(m.sites))
	report := func(c *cause, l layout, size, shift uint64) Finding {
		for role := range c.parts {
			accused[role.site] = accused[role.site] || role.writes && c.kind == False
		}
		return m.describe(c, l, size, shift)
	}
	causes, total := m.blame(actual, inherent, func(Kind, int32) bool { return true })
	b.PerOperation = m.perOperation(total)
	for _, c := range causes {
		b.Findings = append(b.Findings, report(c, actual, lineSize, 0))
	}
	suppose := func(size, shift uint64, condition string) {
		l := m.lines(size, shift)
		if slices.Equal(l, actual) {
			return
		}
		causes, total := m.blame(l, inherent, func(k Kind, site int32) bool { return k == False && !accused[site] })
		for _, c := range causes {
			// Some transfers only change their name with the layout, and no cure removes those.
			if f := report(c, l, size, shift); m.perOperation(total)-f.Remaining > f.PerOperation/2 {
				f.OnlyIf, f.WouldBe, f.PerOperation = condition, f.PerOperation, 0
				b.Findings = append(b.Findings, f)
			}
		}
	}
	for shift := uint64(8); shift < lineSize; shift += 8 {
		suppose(lineSize, shift, fmt.Sprintf("at another alignment (%d bytes on)", shift))
	}
	suppose(2*lineSize, 0, "on 128-byte lines")
	slices.SortStableFunc(b.Findings[len(causes):], func(a, b Finding) int { return cmp.Compare(b.WouldBe, a.WouldBe) })
	return b
}

// blame returns the largest causes under a layout, of those that are wanted, and the number of all transfers.
// Writing sites belong to one cause if they write the same cell or, for false sharing, the same line.
func (m *model) blame(l layout, inherent []int32, wanted func(k Kind, writer int32) bool) (causes []*cause, total int) {
	type miss struct{ at, write, node int32 }
	var misses []miss
	// The nodes of true sharing come after those of false.
	parent := make([]int32, 2*len(m.sites))
	for i := range parent {
		parent[i] = int32(i)
	}
	root := func(node int32) int32 {
		for parent[node] != node {
			node, parent[node] = parent[node], parent[parent[node]]
		}
		return node
	}
	firstOnLine, firstOnCell := slices.Repeat([]int32{-1}, len(l)), slices.Repeat([]int32{-1}, len(l))
	total = m.replay(l, event.writes, func(at, write int32) {
		kind, node, first := False, m.events[write].site, &firstOnLine[l[m.events[at].cell]]
		if inherent[at] >= 0 {
			write = inherent[at]
			kind, node, first = True, m.events[write].site+int32(len(m.sites)), &firstOnCell[m.events[write].cell]
		}
		if !wanted(kind, m.events[write].site) {
			return
		}
		if *first < 0 {
			*first = node
		}
		parent[root(node)] = root(*first)
		misses = append(misses, miss{at, write, node})
	})

	byRoot := make([]*cause, len(parent))
	for _, miss := range misses {
		c := byRoot[root(miss.node)]
		if c == nil {
			c = &cause{kind: False, lines: map[int32]int{}, cells: map[int32]bool{}, parts: map[role]*part{}}
			if int(miss.node) >= len(m.sites) {
				c.kind = True
			}
			byRoot[root(miss.node)], causes = c, append(causes, c)
		}
		e := m.events[miss.at]
		c.transfers++
		c.lines[l[e.cell]]++
		c.cells[m.events[miss.write].cell] = true
		if c.involve(m, miss.at).transfers++; !e.writes() {
			c.involve(m, miss.write)
		} else if c.stores++; e.how&findings.Needless != 0 {
			c.needless++
		}
	}
	causes = slices.DeleteFunc(causes, func(c *cause) bool {
		rate, recurs := m.perOperation(c.transfers), c.transfers > startingTransfers*(c.workers(true)+c.workers(false))
		return rate < leastPerOperation || !recurs && (!m.recording.Steady || rate < leastRise)
	})
	slices.SortStableFunc(causes, func(a, b *cause) int { return cmp.Compare(b.transfers, a.transfers) })
	return causes[:min(len(causes), mostFindings)], total
}

func (c *cause) involve(m *model, at int32) *part {
	e := m.events[at]
	r := role{e.site, e.writes()}
	p := c.parts[r]
	if p == nil {
		p = &part{role: r, workers: map[uint16]bool{}, sample: at}
		c.parts[r] = p
	}
	if p.workers[e.worker] = true; e.cell < m.events[p.sample].cell {
		p.sample = at
	}
	return p
}

// workers counts those that write, or those that read.
func (c *cause) workers(writing bool) int {
	all := map[uint16]bool{}
	for _, p := range c.parts {
		if p.writes == writing {
			maps.Copy(all, p.workers)
		}
	}
	return len(all)
}

// ranked puts writers first, and leaves out the sites that hardly matter.
func (c *cause) ranked() []*part {
	parts := slices.SortedFunc(maps.Values(c.parts), func(a, b *part) int {
		if a.writes != b.writes {
			return map[bool]int{true: -1, false: 1}[a.writes]
		}
		return cmp.Or(b.transfers-a.transfers, int(a.site-b.site))
	})
	first := parts[0]
	return slices.DeleteFunc(parts, func(p *part) bool { return p != first && 200*p.transfers < c.transfers })
}

// hottest returns the line with the most transfers.
func (c *cause) hottest() int32 {
	return slices.MaxFunc(slices.Sorted(maps.Keys(c.lines)), func(a, b int32) int { return c.lines[a] - c.lines[b] })
}

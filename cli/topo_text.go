package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/internal/text"
)

// Past these sizes the text gives less detail, so that it fits a screen.
const (
	topoMaxRows    = 32
	topoMaxColumns = 16
)

func (v topoView) text() string {
	w := new(strings.Builder)
	d := v.described
	fmt.Fprintf(w, "%s (%s)\nclass %s\n", text.Plain(cmp.Or(d.Model, "unknown model")), cmp.Or(d.Arch, "unknown architecture"), d.Class)
	fmt.Fprintf(w, "%s, %s, %s\n", machine.Using(d), text.Count(d.Cores, "core"), text.Count(d.Nodes, "node"))
	if f := machine.Isolation(d); f.Status != machine.OK {
		fmt.Fprintf(w, "\nCPUs %s are isolated: %s\nto use them: %s\n", d.Isolated, f.Effect, f.Fix)
	}
	v.writeCPUs(w)
	v.writeNodes(w)
	if v.place != "" {
		v.writePlacement(w)
	}
	return w.String()
}

// cpuTally holds the distinct numbers found in some CPUs.
type cpuTally struct{ ids, cores, caches []int }

func tallyCPUs(cpus []machine.CPU) cpuTally {
	var t cpuTally
	for _, c := range cpus {
		t.ids, t.cores = append(t.ids, c.ID), append(t.cores, c.Core)
		if c.Cache >= 0 {
			t.caches = append(t.caches, c.Cache)
		}
	}
	set := func(ids []int) []int { return slices.Compact(slices.Sorted(slices.Values(ids))) }
	return cpuTally{set(t.ids), set(t.cores), set(t.caches)}
}

func (v topoView) writeCPUs(w io.Writer) {
	type row struct{ socket, node, cache, kind int }
	byCache := len(tallyCPUs(v.machine.CPUs).caches) <= topoMaxRows
	rows := map[row][]machine.CPU{}
	for _, c := range v.machine.CPUs {
		key := row{c.Socket, c.Node, 0, c.Kind}
		if byCache {
			key.cache = c.Cache
		}
		rows[key] = append(rows[key], c)
	}
	kinds := v.kindNames()
	table := text.NewTable(text.Left("socket"), text.Left("node"), text.Left("cache group"), text.Left("cores"), text.Left("CPUs"))
	for _, key := range slices.SortedFunc(maps.Keys(rows), func(a, b row) int {
		return cmp.Or(a.socket-b.socket, a.node-b.node, a.cache-b.cache, a.kind-b.kind)
	}) {
		tally, node := tallyCPUs(rows[key]), "?"
		if key.node >= 0 {
			node = fmt.Sprint(key.node)
		}
		table.Add(strconv.Itoa(key.socket), node, cmp.Or(sys.FormatList(tally.caches), "?"),
			strings.TrimSpace(fmt.Sprint(len(tally.cores), " ", kinds[key.kind])), sys.FormatList(tally.ids))
	}
	fmt.Fprint(w, "\n", table)
}

func (v topoView) writeNodes(w io.Writer) {
	nodes := v.machine.Nodes
	if len(nodes) < 2 {
		return
	}
	fmt.Fprintf(w, "\nmemory is usable on nodes %s\n", cmp.Or(sys.FormatList(v.machine.MemoryNodes()), "(none)"))
	if len(nodes) > topoMaxColumns {
		fmt.Fprintf(w, "--json gives the distances between the %d nodes\n", len(nodes))
		return
	}
	if !slices.ContainsFunc(nodes, func(n machine.Node) bool { return n.Distances != nil }) {
		return
	}
	table := text.NewTable(text.Left("distance"))
	for _, node := range nodes {
		table.Columns = append(table.Columns, text.Right(strconv.Itoa(node.ID)).AtLeast(3))
		row := []string{fmt.Sprint("node ", node.ID)}
		for _, distance := range node.Distances {
			row = append(row, strconv.Itoa(distance))
		}
		table.Add(row...)
	}
	fmt.Fprint(w, "\n", table)
}

func (v topoView) writePlacement(w io.Writer) {
	m := v.machine
	fmt.Fprintf(w, "\n%s, placement %s\n", text.Count(v.workers, "worker"), v.place)
	if v.placement == nil {
		fmt.Fprintf(w, "the kernel chooses among CPUs %s\n", sys.FormatList(m.IDs()))
		return
	}
	bySocket := map[int][]machine.CPU{}
	for _, id := range v.placement {
		c, _ := m.CPU(id)
		bySocket[c.Socket] = append(bySocket[c.Socket], c)
	}
	sockets := text.NewTable(text.Left("socket"), text.Left("workers"), text.Left("cores"), text.Left("CPUs"))
	for _, socket := range slices.Sorted(maps.Keys(bySocket)) {
		tally := tallyCPUs(bySocket[socket])
		sockets.Add(strconv.Itoa(socket), strconv.Itoa(len(bySocket[socket])), strconv.Itoa(len(tally.cores)), sys.FormatList(tally.ids))
	}
	order := text.NewTable(text.Left("workers"), text.Left("CPU of each"))
	once := v.placement[:min(v.workers, len(m.CPUs))]
	for first := 0; first < len(once); first += topoMaxColumns {
		row := once[first:min(first+topoMaxColumns, len(once))]
		order.Add(fmt.Sprintf("%d-%d", first, first+len(row)-1), strings.Trim(fmt.Sprintf("%3d", row), "[]"))
	}
	if v.workers > len(once) {
		order.Add(fmt.Sprintf("%d-%d", len(once), v.workers-1), "the same order again")
	}
	fmt.Fprint(w, "\n", sockets, "\n", order)
	var boundaries []string
	for _, b := range m.Boundaries(v.place) {
		boundaries = append(boundaries, fmt.Sprintf("%d (%s)", b.Workers, b.Name))
	}
	fmt.Fprintf(w, "\nboundaries: %s\n", strings.Join(boundaries, ", "))
}

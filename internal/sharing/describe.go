package sharing

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/atomstress/atomstress/internal/explore/findings"
	"github.com/atomstress/atomstress/internal/text"
)

// describe names a cause, and counts again with its cure. Its lines have size bytes, and memory is moved by shift.
func (m *model) describe(c *cause, l layout, size, shift uint64) Finding {
	f := Finding{Kind: c.kind, PerOperation: m.perOperation(c.transfers), Needless: 2*c.needless > c.stores, LineSize: int(size)}
	// A miss blames only the last of the writes before it.
	for _, e := range m.events[m.counted:] {
		if e.writes() && c.cells[e.cell] && c.parts[role{e.site, true}] != nil {
			c.parts[role{e.site, true}].workers[e.worker] = true
		}
	}
	parts := c.ranked()
	for _, p := range parts {
		at, v := m.sites[p.site], m.variableOf(m.events[p.sample])
		f.Sites = append(f.Sites, Site{
			File: at.file, Line: at.line, CalledFrom: at.caller, Variable: v.name, Offset: v.offset, Within: v.within,
			Writes: p.writes, Workers: len(p.workers), PerOperation: m.perOperation(p.transfers),
		})
	}
	v := m.variableOf(m.events[parts[0].sample])
	var objects map[int32]bool
	f.Variable = v.name
	f.Line, objects = m.fieldsOf(l, c.hottest(), size, shift)

	cured, writes := l, event.writes
	if c.kind == True {
		f.Description, f.Cure = trueSharing(c), "A copy for each worker"
		cured = slices.Clone(l)
		for cell := range c.cells {
			cured[cell] = private
		}
	} else {
		var repeats bool
		f.Description, repeats = falseSharing(f, v)
		if repeats && v.stride > 0 {
			f.Cure, cured = "Padding "+v.element+" to 128 bytes", m.padded(l, c.lines, v.stride)
		} else if cured = m.separated(l, c.lines); repeats {
			f.Cure = "Keeping each worker's " + v.name + " 128 bytes from the others'"
		} else {
			f.Cure = "Keeping " + v.name + " 128 bytes from its neighbours"
		}
		for o := range objects {
			if len(objects) > 1 {
				f.PlacedBy = map[bool]string{true: "linker", false: "allocator"}[m.objects[o].static]
			}
		}
	}
	if f.Needless {
		f.Description += "; the store writes the value already there"
		f.Cure, cured = "Storing only when the value differs", l
		own := make([]bool, len(m.sites))
		for role := range c.parts {
			own[role.site] = true
		}
		writes = func(e event) bool { return e.writes() && (e.how&findings.Needless == 0 || !own[e.site]) }
	}
	f.Remaining = m.perOperation(m.replay(cured, writes, nil))
	return f
}

func trueSharing(c *cause) string {
	description := "written by " + text.Count(c.workers(true), "worker")
	if readers := c.workers(false); readers > 0 {
		description += fmt.Sprint(" and read by ", readers)
	}
	return description
}

// falseSharing also reports whether the line holds several of v.
func falseSharing(f Finding, v variable) (description string, repeats bool) {
	alike, owners := 0, map[int]bool{}
	var others []string
	for _, field := range f.Line {
		if field.Name == v.name {
			if alike++; field.Writers == 1 {
				owners[field.Worker] = true
			}
		} else if slices.ContainsFunc(f.Sites, func(s Site) bool { return s.Variable == field.Name }) && !slices.Contains(others, field.Name) {
			others = append(others, field.Name)
		}
	}
	switch {
	case alike > 1 && len(owners) == alike:
		description = fmt.Sprintf("%d to a line, each written by another worker", alike)
	case alike > 1:
		description = fmt.Sprintf("%d to a line, used by different workers", alike)
	case len(others) > 0:
		description = "written on one line with " + text.List(others)
	default:
		description = "written on a line of which others use other bytes"
	}
	return description, alike > 1
}

// fieldsOf returns what is used of a line, and the objects to which that belongs.
func (m *model) fieldsOf(l layout, line int32, size, shift uint64) (fields []Field, objects map[int32]bool) {
	type use struct {
		sample           event
		writers, readers map[uint16]bool
	}
	uses := map[int32]*use{}
	for _, e := range m.events[m.counted:] {
		if l[e.cell] != line {
			continue
		}
		u := uses[e.cell]
		if u == nil {
			u = &use{e, map[uint16]bool{}, map[uint16]bool{}}
			uses[e.cell] = u
		}
		if e.writes() {
			u.writers[e.worker] = true
		} else {
			u.readers[e.worker] = true
		}
		if !u.sample.writes() {
			u.sample = e
		}
	}
	objects = map[int32]bool{}
	cells := slices.Sorted(maps.Keys(uses))
	for i := 0; i < len(cells); i++ {
		c := cells[i]
		u, offset := uses[c], int((m.cells[c].address+shift)%size)
		v := m.variableOf(u.sample)
		bytes := int(u.sample.size)
		if bytes == 1 {
			bytes = max(1, int(v.size))
		}
		// The words of one lock make one field.
		for ; i+1 < len(cells) && m.sameVariable(u.sample, uses[cells[i+1]].sample); i++ {
			next := uses[cells[i+1]]
			maps.Copy(u.writers, next.writers)
			maps.Copy(u.readers, next.readers)
			bytes = max(bytes, int(m.cells[cells[i+1]].address-m.cells[c].address)+int(next.sample.size))
		}
		if last := len(fields) - 1; last >= 0 {
			fields[last].Size = min(fields[last].Size, offset-fields[last].Offset)
		}
		objects[m.cells[c].object] = true
		fields = append(fields, Field{
			Name: v.name, Offset: offset, Size: min(bytes, int(size)-offset), Writers: len(u.writers), Readers: len(u.readers), Worker: int(u.sample.worker),
		})
	}
	return fields, objects
}

// sameVariable reports whether two events touch parts of one field or element.
func (m *model) sameVariable(a, b event) bool {
	first, second, v := m.cells[a.cell], m.cells[b.cell], m.variableOf(a)
	o := m.objects[first.object]
	index := func(c cell) int64 { return int64(c.address-o.address-o.header) / max(v.stride, v.size, 1) }
	return first.object == second.object && v.name == m.variableOf(b).name && int64(second.address-first.address) < v.size && index(first) == index(second)
}

// variableOf names what an event touches, from the source if it can, and else by its place in its object.
func (m *model) variableOf(e event) variable {
	c := m.cells[e.cell]
	o := m.objects[c.object]
	offset := int64(c.address - o.address - o.header)
	v := m.source.variableAt(m.sites[e.site], e.how, offset)
	if v.within == "" {
		v.offset, v.within = offset, cmp.Or(o.name, fmt.Sprintf("an allocation of %d bytes", o.size))
		if o.static && o.name == "" {
			v.within = "a page outside the heap"
		}
		if o.name != "" && v.element == "" {
			v.name = o.name
		}
	}
	v.name = cmp.Or(v.name, "memory")
	return v
}

package disasm

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/bufstate"
	"github.com/atomstress/atomstress/internal/cpu"
	"github.com/atomstress/atomstress/internal/loops"
	"github.com/atomstress/atomstress/lwlock"
)

// Place is where an operation is compiled.
type Place string

const (
	Library Place = "library"
	Loop    Place = "loop"
	Lock    Place = "lock"
)

// Finding is the code of one operation of one strategy.
type Finding struct {
	Strategy  string
	Place     Place
	Operation string
	Width     int
	// Sites has several elements for a loop of an or and an and, and otherwise one.
	Sites []Site
	// Function holds the sites, Depth calls below the operation's entry.
	Function string
	Depth    int
	Listing  []Line
	// Leaves counts the functions with atomic instructions that the operation
	// can reach. Function is the nearest.
	Leaves int
}

// Line is one instruction of a function.
type Line struct {
	Offset int
	Text   string
	// InSite marks the instructions of the atomic operations.
	InSite bool
}

// Shape describes the sites in words.
func (f Finding) Shape() string {
	if len(f.Sites) == 0 {
		return "no atomic operation found"
	}
	var shapes []string
	for _, site := range f.Sites {
		shapes = append(shapes, site.String())
	}
	// Sorted, because the compiler may lay out the same two sites either way round.
	slices.Sort(shapes)
	return strings.Join(slices.Compact(shapes), " + ")
}

// errPortable means that there are no shapes to find.
var errPortable = errors.New("this build uses portable Go, in which every CAS loop reads again; build for amd64 or arm64, without -race")

// Find returns every finding, strategy by strategy.
func Find() ([]Finding, error) {
	if !atomics.Assembly {
		return nil, errPortable
	}
	p := newProgram()
	var all []Finding
	for _, o := range loops.AllOps() {
		all = append(all, p.inLibrary(o)...)
		all = append(all, p.inLoops(o.Strategy, o.Width)...)
		if o.Width == 32 {
			all = append(all, p.inLocks(o.Strategy, lockEntriesOfByStrategy[o.Strategy]())...)
		}
	}
	return all, nil
}

func (p *program) find(f Finding, entry unsafe.Pointer) Finding {
	f.classify(p.reach(entry), cpu.LSE)
	return f
}

func (p *program) inLibrary(o loops.Ops) (found []Finding) {
	for _, op := range []struct {
		name  string
		entry unsafe.Pointer
	}{
		{"FetchOr", entryOf(o.FetchOr)}, {"FetchAnd", entryOf(o.FetchAnd)},
		{"FetchAdd", entryOf(o.FetchAdd)}, {"Exchange", entryOf(o.Exchange)},
		{"Or", entryOf(o.Or)}, {"And", entryOf(o.And)},
		{"TestAndSet", entryOf(o.TestAndSet)}, {"CompareExchange", entryOf(o.CompareExchange)},
	} {
		found = append(found, p.find(Finding{Strategy: o.Strategy, Place: Library, Operation: op.name, Width: o.Width}, op.entry))
	}
	return found
}

func (p *program) inLoops(strategy string, width int) (found []Finding) {
	for _, op := range []loops.Op{loops.Or, loops.And, loops.Add, loops.Exchange} {
		for _, result := range op.Results() {
			loop := loops.Timed(loops.Spec{Strategy: strategy, Op: op, Result: result, Width: width})
			name := fmt.Sprintf("%s result=%s", op, result)
			found = append(found, p.find(Finding{Strategy: strategy, Place: Loop, Operation: name, Width: width}, entryOf(loop)))
		}
	}
	return found
}

type lockEntries struct{ acquire, lockHeader unsafe.Pointer }

//strategies:each
func lockEntriesOf[S atomics.Strategy]() lockEntries {
	return lockEntries{entryOf((*lwlock.Worker[S]).Acquire), entryOf((*bufstate.Worker[S]).LockHeader)}
}

// inLocks follows the calls from the locks' own methods to each operation that
// the strategy governs, so it finds what they run and not what they should.
func (p *program) inLocks(strategy string, entries lockEntries) (found []Finding) {
	for _, op := range []struct {
		name, function string
		entry          unsafe.Pointer
	}{
		{"take the wait list", "atomics.testAndSet[", entries.acquire},
		{"drop the wait list", "atomics.and[", entries.acquire},
		{"set a flag", "atomics.or[", entries.acquire},
		{"lock a buffer header", "atomics.fetchOr[", entries.lockHeader},
	} {
		finding := Finding{Strategy: strategy, Place: Lock, Operation: op.name, Width: 32}
		for _, f := range p.reach(op.entry) {
			if strings.HasPrefix(f.name, op.function) {
				finding.Depth = f.depth
				finding = p.find(finding, f.entry)
				break
			}
		}
		found = append(found, finding)
	}
	return found
}

// Summary maps names such as "hoisted library FetchOr" to shapes, for a result
// file. A portable build has the one entry "all".
func Summary() map[string]string {
	findings, err := Find()
	if err != nil {
		return map[string]string{"all": "portable Go"}
	}
	summary := map[string]string{}
	for _, f := range findings {
		name, shape := fmt.Sprintf("%s %s %s", f.Strategy, f.Place, f.Operation), f.Shape()
		if narrow, ok := summary[name]; ok && narrow != shape {
			shape = fmt.Sprintf("32 bits: %s; 64 bits: %s", narrow, shape)
		}
		summary[name] = shape
	}
	return summary
}

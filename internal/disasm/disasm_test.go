package disasm

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/cpu"
	"github.com/atomstress/atomstress/internal/strategies"
)

// The tests of package atomics run these for arm64 too, with and without LSE.

// promised gives the shape of each use under each strategy: the name of an
// instruction, or of a CAS loop. It is written out, and not taken from the table
// of strategies, so that a slip there cannot change an experiment unseen.
var promised = map[string]map[string][3]string{
	"amd64": {
		// intrinsic, gcc, tuned
		"FetchOr":         {"reread", "hoisted", "hoisted"},
		"FetchAnd":        {"reread", "hoisted", "hoisted"},
		"FetchAdd":        {"LOCK XADD", "LOCK XADD", "LOCK XADD"},
		"Exchange":        {"XCHG", "hoisted", "XCHG"},
		"Or":              {"LOCK OR", "LOCK OR", "LOCK OR"},
		"And":             {"LOCK AND", "LOCK AND", "LOCK AND"},
		"Add":             {"LOCK XADD", "LOCK ADD", "LOCK ADD"},
		"TestAndSet":      {"reread", "hoisted", "LOCK BTS"},
		"TestAndClear":    {"reread", "hoisted", "LOCK BTR"},
		"CompareExchange": {"LOCK CMPXCHG", "LOCK CMPXCHG", "LOCK CMPXCHG"},
	},
	"arm64": {
		"FetchOr":         {"LDORAL", "LDORAL", "LDORAL"},
		"FetchAnd":        {"LDCLRAL", "LDCLRAL", "LDCLRAL"},
		"FetchAdd":        {"LDADDAL", "LDADDAL", "LDADDAL"},
		"Exchange":        {"SWPAL", "hoisted", "SWPAL"},
		"Or":              {"LDORAL", "LDORAL", "LDORAL"},
		"And":             {"LDCLRAL", "LDCLRAL", "LDCLRAL"},
		"Add":             {"LDADDAL", "LDADDAL", "LDADDAL"},
		"TestAndSet":      {"LDORAL", "LDORAL", "LDORAL"},
		"TestAndClear":    {"LDCLRAL", "LDCLRAL", "LDCLRAL"},
		"CompareExchange": {"CASAL", "CASAL", "CASAL"},
	},
}

// uses says what the timed loops and the locks are made of.
var uses = map[string][]string{
	"fetch-or result=used":     {"FetchOr", "FetchAnd"},
	"fetch-or result=ignored":  {"Or", "And"},
	"fetch-or result=bit":      {"TestAndSet", "And"},
	"fetch-and result=used":    {"FetchOr", "FetchAnd"},
	"fetch-and result=ignored": {"Or", "And"},
	"fetch-and result=bit":     {"TestAndClear", "Or"},
	"fetch-add result=used":    {"FetchAdd"},
	"fetch-add result=ignored": {"Add"},
	"exchange result=used":     {"Exchange"},
	"take the wait list":       {"TestAndSet"},
	"drop the wait list":       {"And"},
	"set a flag":               {"Or"},
	"lock a buffer header":     {"FetchOr"},
}

var loopKinds = map[string]Kind{"reread": Reread, "hoisted": Hoisted, "backoff": Backoff, "spinlock": Spinlock}

// promisedSite holds a strategy that has no column above, and is not named for
// its one shape, to its row of the table.
func promisedSite(strategy, use string) Site {
	const tuned = 2
	columns := promised[runtime.GOARCH][use]
	switch i := slices.Index([]string{"intrinsic", "gcc", "tuned"}, strategy); {
	case i >= 0:
		return siteNamed(columns[i])
	case use == "CompareExchange" && strategy != "spinlock":
		return siteNamed(columns[tuned])
	case loopKinds[strategy] != "":
		return siteNamed(strategy)
	case !methodOf(strategy, use).Retries:
		return siteNamed(columns[tuned])
	}
	return Site{Kind: kindOf(methodOf(strategy, use))}
}

func siteNamed(name string) Site {
	switch {
	case loopKinds[name] != "":
		return Site{Kind: loopKinds[name]}
	case runtime.GOARCH == "arm64" && !cpu.LSE:
		return Site{Kind: Exclusive}
	}
	return Site{Kind: Instruction, Mnemonic: name}
}

func promisedShape(strategy string, uses ...string) string {
	var want Finding
	for _, use := range uses {
		want.Sites = append(want.Sites, promisedSite(strategy, use))
	}
	return want.Shape()
}

func methodOf(strategy, use string) strategies.Method {
	r := strategies.Named(strategy).Recipe()
	return map[string]strategies.Method{
		"FetchOr": r.Fetch, "FetchAnd": r.Fetch, "TestAndSet": r.Bit, "TestAndClear": r.Bit, "Or": r.Blind, "And": r.Blind,
		"FetchAdd": r.Add, "Add": r.Add, "Exchange": r.Exchange,
	}[use]
}

func kindOf(m strategies.Method) Kind {
	switch {
	case !m.Retries:
		return siteNamed("").Kind
	case m.Rereads && m.BacksOff:
		return RereadBackoff
	case m.Rereads:
		return Reread
	case m.BacksOff:
		return Backoff
	}
	return Hoisted
}

// The loops that count failed swaps follow the table, even for the compiler's code.
func TestTheTableSaysWhatRuns(t *testing.T) {
	for _, f := range find(t) {
		if f.Place != Library || strategies.Named(f.Strategy).Source == strategies.Emulation {
			continue
		}
		if want := kindOf(methodOf(f.Strategy, f.Operation)); len(f.Sites) != 1 || f.Sites[0].Kind != want {
			t.Errorf("%s, %s: it is %s, but the table says %s", f.Strategy, f.Operation, f.Shape(), want)
		}
	}
}

var findOnce = sync.OnceValues(Find)

func find(t *testing.T) []Finding {
	findings, err := findOnce()
	if !atomics.Assembly && errors.Is(err, errPortable) {
		t.Skip(err)
	}
	if want := len(atomics.Names()) * (2*(8+9) + 4); err != nil || len(findings) != want {
		t.Fatalf("got %d findings, want %d: %v", len(findings), want, err)
	}
	return findings
}

func TestEveryOperationHasItsPromisedShape(t *testing.T) {
	for _, f := range find(t) {
		parts := uses[f.Operation]
		if f.Place == Library {
			parts = []string{f.Operation}
		}
		if want := promisedShape(f.Strategy, parts...); len(parts) == 0 || f.Shape() != want {
			t.Errorf("%s, %s, %s, %d bits:\n got %s\nwant %s\n%v", f.Strategy, f.Place, f.Operation, f.Width, f.Shape(), want, f.Listing)
		}
	}
}

func TestStrategiesSitAtTheSameCallDepth(t *testing.T) {
	depths := map[string]int{}
	for _, f := range find(t) {
		if f.Place == Loop || f.Strategy == "spinlock" {
			continue
		}
		if f.Strategy == "reread" {
			depths[f.Operation] = f.Depth
		}
		if f.Depth != depths[f.Operation] {
			t.Errorf("%s, %s: %d calls deep, but %d under reread", f.Strategy, f.Operation, f.Depth, depths[f.Operation])
		}
	}
}

// If the choice of strategy were made at run time, other leaves would be reachable.
func TestDispatchFoldsToOneLeaf(t *testing.T) {
	for _, f := range find(t) {
		if f.Strategy != "spinlock" && f.Leaves != 1 {
			t.Errorf("%s, %s, %s: reaches %d functions with atomic instructions", f.Strategy, f.Place, f.Operation, f.Leaves)
		}
	}
}

func TestTimedLoopsMakeNoCalls(t *testing.T) {
	for _, f := range find(t) {
		calls := slices.ContainsFunc(f.Listing, func(l Line) bool {
			return strings.HasPrefix(l.Text, "CALL") && !strings.Contains(l.Text, "runtime.morestack")
		})
		if f.Place == Loop && f.Strategy != "spinlock" && (calls || !strings.HasPrefix(f.Function, "loops.")) {
			t.Errorf("%s, %s: the operation is in %s\n%v", f.Strategy, f.Operation, f.Function, f.Listing)
		}
	}
}

// A spill between two locked instructions would slow one strategy alone.
func TestTimedLoopsStayInRegisters(t *testing.T) {
	for _, f := range find(t) {
		first := slices.IndexFunc(f.Listing, func(l Line) bool { return l.InSite })
		if f.Place != Loop || f.Strategy == "spinlock" || first < 0 {
			continue
		}
		for _, line := range f.Listing[first:] {
			if strings.HasSuffix(line.Text, "SP)") {
				t.Errorf("%s, %s, %d bits: %s", f.Strategy, f.Operation, f.Width, line.Text)
			}
		}
	}
}

func TestSummary(t *testing.T) {
	name, want := "hoisted lock take the wait list", string(Hoisted)
	if !atomics.Assembly {
		name, want = "all", "portable Go"
	}
	if got := Summary()[name]; got != want {
		t.Errorf("%s: got %q, want %q", name, got, want)
	}
}

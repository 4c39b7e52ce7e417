package workload

import (
	"debug/elf"
	"debug/gosym"
	"strings"
	"testing"
)

// codeSizes counts the functions of this program whose name holds part, and their bytes.
func codeSizes(t *testing.T, part string) (count int, bytes uint64) {
	t.Helper()
	binary, err := elf.Open("/proc/self/exe")
	if err != nil {
		t.Fatal(err)
	}
	defer binary.Close()
	lines, err := binary.Section(".gopclntab").Data()
	if err != nil {
		t.Fatal(err)
	}
	table, err := gosym.NewTable(nil, gosym.NewLineTable(lines, binary.Section(".text").Addr))
	if err != nil {
		t.Fatal(err)
	}
	for _, function := range table.Funcs {
		if strings.Contains(function.Name, part) {
			count++
			bytes += function.End - function.Entry
		}
	}
	return count, bytes
}

// An unchecked step has no branch, so all of it is hot. The other variants run
// the same work and their checks besides.
func TestHotCodeOverflowsTheInstructionCache(t *testing.T) {
	const largestCache, mostPadding = 64 << 10, stepCount * 32
	sizes := map[string]uint64{}
	for _, variant := range []string{"inPlace", "helper", "panicking", "unchecked"} {
		count, bytes := codeSizes(t, "workload."+variant+"[go.shape.")
		t.Logf("%s: %d bytes", variant, bytes)
		if count != stepCount || bytes-mostPadding <= largestCache {
			t.Errorf("%s has %d functions in %d bytes, want %d that overflow %d", variant, count, bytes, stepCount, largestCache)
		}
		sizes[variant] = bytes
	}
	if sizes["unchecked"] >= sizes["helper"] || sizes["helper"] >= min(sizes["inPlace"], sizes["panicking"]) {
		t.Errorf("sizes %v: checks should add code, and formatting in place more", sizes)
	}
}

// A compiler that stopped inlining these would void the experiment silently. A
// function that is inlined at every call is left out of the program.
func TestThePiecesOfAppendAreInlined(t *testing.T) {
	for method, want := range map[string]int{"reserve": 0, "put": 0, "terminate": 0, "append": 1, "enlarge": 1} {
		if got, _ := codeSizes(t, "workload.(*copyBuffer)."+method); got != want {
			t.Errorf("the program has %d functions for %s, want %d", got, method, want)
		}
	}
}

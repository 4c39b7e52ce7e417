package gotest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// heapVariable seeds heapShifter, so that both sides of a run shift alike.
const heapVariable = "ATOMSTRESS_HEAP_SEED"

// heapShifter keeps a random few objects of each small size. Without it, which of a benchmark's
// objects share a cache line is settled by what was allocated before, such as for our own flags,
// and is the same in every run. That can halve a rate. It is written for any version of Go.
const heapShifter = `package %s_test

import (
	"os"
	"runtime"
)

var atomstressKept []interface{}

func init() {
	runtime.GC() // so that the holes in the heap are filled first, as they will be later
	dice := uint64(1)
	for _, digit := range os.Getenv(%q) {
		dice = (dice + uint64(digit)) * 0x9E3779B97F4A7C15
	}
	for words := 1; words <= 16; words++ {
		dice = dice*6364136223846793005 + 1442695040888963407
		for n := dice >> 60; n > 0; n-- {
			atomstressKept = append(atomstressKept, &make([]*byte, words)[0], &make([]uint64, words)[0])
		}
	}
}
`

// shiftHeap returns the flags that add heapShifter to a package's tests. There are none
// for a dependency, whose files Go does not let an overlay change, or beside the user's own overlay.
func shiftHeap(ctx context.Context, p listedPackage, work string) (flags []string, err error) {
	own, err := exec.CommandContext(ctx, "go", "env", "GOFLAGS").Output()
	if err != nil || !p.Module.Main || strings.Contains(string(own), "-overlay") {
		return nil, err
	}
	source, overlay := filepath.Join(work, "heap.go"), filepath.Join(work, "overlay.json")
	replaced, err := json.Marshal(map[string]map[string]string{"Replace": {filepath.Join(p.Dir, "atomstress_heap_test.go"): source}})
	return []string{"-overlay=" + overlay}, errors.Join(err,
		os.WriteFile(source, fmt.Appendf(nil, heapShifter, p.Name, heapVariable), 0o666), os.WriteFile(overlay, replaced, 0o666))
}

package results_test

import (
	"bytes"
	"fmt"
	"runtime"
	"testing"

	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

func serverFile(t testing.TB, runs int) []byte {
	spec := testutil.Server(1)
	spec.Runs = runs
	var file bytes.Buffer
	if err := results.Write(&file, spec.Result()); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestMemoryGrowsLinearly(t *testing.T) {
	allocatedPerByte := func(runs int) float64 {
		file := serverFile(t, runs)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		if _, err := results.Read(bytes.NewReader(file), "f"); err != nil {
			t.Fatal(err)
		}
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc-before.TotalAlloc) / float64(len(file))
	}
	if small, large := allocatedPerByte(2), allocatedPerByte(20); large > 1.5*small {
		t.Errorf("reading allocates %.1f bytes for each in a small file, and %.1f in one ten times the size", small, large)
	}
}

// BenchmarkRead reads a default result of 144 CPUs, and one ten times its size.
func BenchmarkRead(b *testing.B) {
	for _, times := range []int{1, 10} {
		b.Run(fmt.Sprintf("size=%dx", times), func(b *testing.B) {
			file := serverFile(b, times*testutil.Server(1).Runs)
			b.SetBytes(int64(len(file)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := results.Read(bytes.NewReader(file), "f"); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

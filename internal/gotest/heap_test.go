package gotest

import (
	"os"
	"testing"
	"time"

	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

const neighbours = `package p

import (
	"testing"
	"unsafe"
)

var kept *[4]*int

func BenchmarkOffset(b *testing.B) {
	kept = new([4]*int)
	b.ReportMetric(1, "ns/op")
	b.ReportMetric(float64(uintptr(unsafe.Pointer(kept))%128), "offset")
}
`

func TestLayoutsMoveObjectsWithinTheirLines(t *testing.T) {
	testutil.Program(t, "go")
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{"go.mod": "module example.com/p\n\ngo 1.12\n", "p_test.go": neighbours} {
		if err := os.WriteFile(name, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	s, err := Open(t.Context(), Options{Packages: []string{"."}, Benchmarks: results.Benchmarks{Pattern: "."}, Note: func(string) {}})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	id, offsets := s.List(New)[0].ID, map[float64]bool{}
	for layout := 0; layout < 24 && len(offsets) < 3; {
		if layout, err = s.Layout(t.Context(), id.Package, layout, 1); err != nil {
			t.Fatal(err)
		}
		report, err := s.Run(t.Context(), Invocation{ID: id, Layout: layout, Workers: 1, Length: time.Nanosecond})
		if err != nil {
			t.Fatal(err)
		}
		offsets[report.Metrics["offset"]] = true
	}
	if len(offsets) < 3 {
		t.Errorf("an object of 32 bytes lay only at %v", offsets)
	}
}

package workload

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/testutil"
)

type initializer func(*Encoder, io.Writer)

func variantsOf[C Column]() []initializer {
	return []initializer{InitCopy[OutOfLine, C], InitCopy[InlineCheck, C], InitCopy[ExactSize, C], InitCopy[NoTerminator, C]}
}

var columnTypes = []struct {
	name     string
	rowSize  int
	variants []initializer
	signed   func(uint64) int64
}{
	{"int4", 82, variantsOf[Int4](), func(v uint64) int64 { return int64(int32(v)) }},
	{"int8", 122, variantsOf[Int8](), func(v uint64) int64 { return int64(v) }},
}

func stream(t *testing.T, start initializer, rows int) []byte {
	t.Helper()
	var (
		e   Encoder
		out bytes.Buffer
	)
	start(&e, &out)
	e.Run(rows)
	if _, err := e.Check(); err != nil {
		t.Error(err)
	}
	if err := e.Close(); err != nil {
		t.Error(err)
	}
	return out.Bytes()
}

func TestVariantsWriteTheSameStream(t *testing.T) {
	for _, column := range columnTypes {
		for _, rows := range []int{0, 1, 33, 34, 49, 50, 1000} {
			want := stream(t, column.variants[0], rows)
			if size := 19 + rows*column.rowSize + 2; len(want) != size {
				t.Errorf("%d rows of %s take %d bytes, want %d", rows, column.name, len(want), size)
			}
			for i, variant := range column.variants {
				if !bytes.Equal(stream(t, variant, rows), want) {
					t.Errorf("variant %d differs on %d rows of %s", i, rows, column.name)
				}
			}
		}
	}
}

func TestPostgreSQLLoadsTheStream(t *testing.T) {
	cluster, err := testutil.StartCluster(t.Context(), nil)
	if errors.Is(err, testutil.ErrNoPostgres) {
		testutil.Missing(t, "Debian's postgresql package")
	} else if err != nil {
		t.Fatal(err)
	}
	defer cluster.Stop()

	const rows = 1000
	for _, column := range columnTypes {
		var definitions, lines []string
		for i := range columns {
			definitions = append(definitions, fmt.Sprintf("c%d %s not null", i, column.name))
		}
		for row := range uint64(rows) {
			var cells []string
			for i := range columns {
				cells = append(cells, strconv.FormatInt(column.signed(Value(row, i)), 10))
			}
			lines = append(lines, strings.Join(cells, "|"))
		}
		load := "create temporary table t (" + strings.Join(definitions, ", ") + "); " +
			"copy t from stdin (format binary); select * from t order by ctid"
		got, err := cluster.SQL(t.Context(), load, bytes.NewReader(stream(t, column.variants[3], rows)))
		if err != nil {
			t.Fatal(err)
		}
		if got != strings.Join(lines, "\n") {
			t.Errorf("PostgreSQL read other %s values, starting %.200s", column.name, got)
		}
	}
}

func TestCheckCanFail(t *testing.T) {
	for name, damage := range map[string]func(*buffer){
		"a wrong byte": func(row *buffer) { row.data[9] ^= 1 },
		"a short row":  func(row *buffer) { row.length-- },
	} {
		var e Encoder
		InitCopy[ExactSize, Int4](&e, io.Discard)
		e.Run(500)
		e.encodeRow = func(e *Encoder) {
			encodeRow[ExactSize, Int4](e)
			damage(&e.row)
		}
		e.Run(1)
		if _, err := e.Check(); err == nil {
			t.Errorf("%s passed", name)
		}
	}
}

func TestCloseReportsAFailedWrite(t *testing.T) {
	reader, writer := io.Pipe()
	reader.Close()
	var e Encoder
	InitCopy[OutOfLine, Int4](&e, writer)
	e.Run(100)
	if err := e.Close(); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("Close = %v", err)
	}
}

func TestExactSizeAllocatesLess(t *testing.T) {
	c := &memoryContext{block: make([]byte, 4096)}
	if usual, exact := len(send[InlineCheck, Int4](c, 1)), len(send[ExactSize, Int4](c, 1)); usual != 1024 || exact != 9 {
		t.Errorf("field buffers of %d and %d bytes, want 1024 and 9", usual, exact)
	}
}

func TestOnlyTheLastVariantOmitsTheTerminator(t *testing.T) {
	for i, start := range variantsOf[Int4]() {
		var e Encoder
		start(&e, io.Discard)
		e.row.data[82] = 1
		e.Run(1)
		if terminated := e.row.data[82] == 0; terminated != (i < 3) {
			t.Errorf("variant %d: terminated = %v", i, terminated)
		}
	}
}

func TestBufferDoublesAndKeepsItsContent(t *testing.T) {
	for name, add := range map[string]func(*buffer, []byte){
		"out of line": (*buffer).append,
		"inline":      func(b *buffer, p []byte) { b.reserve(len(p)); b.put(p); b.terminate() },
	} {
		var b buffer
		b.init(&memoryContext{block: make([]byte, 4096)}, 8)
		want := ""
		for _, step := range []struct{ bytes, capacity int }{{7, 8}, {1, 16}, {100, 128}} {
			text := strings.Repeat(strconv.Itoa(step.capacity)[:1], step.bytes)
			add(&b, []byte(text))
			want += text
			if got := string(b.data[:b.length+1]); got != want+"\x00" || len(b.data) != step.capacity {
				t.Errorf("%s: %q in %d bytes, want %q in %d", name, got, len(b.data), want, step.capacity)
			}
		}
	}
}

func TestEnlargeRejectsImpossibleSizes(t *testing.T) {
	for _, n := range []int{-1, maxCapacity - 5} {
		func() {
			defer func() {
				if complaint, _ := recover().(string); !strings.Contains(complaint, "invalid") {
					t.Errorf("enlarge(%d) was not rejected", n)
				}
			}()
			(&buffer{data: make([]byte, 8), length: 5}).enlarge(n)
		}()
	}
}

// A compiler that stopped inlining these would void the experiment silently.
func TestThePiecesOfAppendAreInlined(t *testing.T) {
	report, err := exec.Command(testutil.Program(t, "go"), "build", "-gcflags=-m", ".").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, report)
	}
	for method, want := range map[string]bool{"reserve": true, "put": true, "terminate": true, "append": false, "enlarge": false} {
		if got := bytes.Contains(report, []byte("can inline (*buffer)."+method+"\n")); got != want {
			t.Errorf("%s can be inlined: %v, want %v", method, got, want)
		}
	}
}

func TestCheckHoldsPastFourBillionRows(t *testing.T) {
	const rows, rowSize = 1<<32 - 100, 2 + columns*(4+4)
	var e Encoder
	InitCopy[OutOfLine, Int4](&e, io.Discard)
	e.flush()
	e.rows, e.flushed = rows, e.flushed+rows*rowSize
	for range 4 {
		e.Run(67)
		if _, err := e.Check(); err != nil {
			t.Error(err)
		}
	}
}

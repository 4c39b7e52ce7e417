package workload

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/testutil"
)

type initializer func(*CopyEncoder, io.Writer)

func variantsOf[C CopyColumn]() []initializer {
	return []initializer{InitCopy[AppendOutOfLine, C], InitCopy[AppendInlineCheck, C], InitCopy[AppendExactSize, C], InitCopy[AppendNoTerminator, C]}
}

var columnTypes = []struct {
	name     string
	rowSize  int
	variants []initializer
	signed   func(uint64) int64
}{
	{"int4", 82, variantsOf[Int4Column](), func(v uint64) int64 { return int64(int32(v)) }},
	{"int8", 122, variantsOf[Int8Column](), func(v uint64) int64 { return int64(v) }},
}

func stream(t *testing.T, start initializer, rows int) []byte {
	t.Helper()
	var (
		e   CopyEncoder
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
	testutil.Long(t)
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
		for i := range copyColumns {
			definitions = append(definitions, fmt.Sprintf("c%d %s not null", i, column.name))
		}
		for row := range uint64(rows) {
			var cells []string
			for i := range copyColumns {
				cells = append(cells, strconv.FormatInt(column.signed(cellValue(row, i)), 10))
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

func TestCopyCheckCanFail(t *testing.T) {
	for name, damage := range map[string]func(*copyBuffer){
		"a wrong byte": func(row *copyBuffer) { row.data[9] ^= 1 },
		"a short row":  func(row *copyBuffer) { row.length-- },
	} {
		var e CopyEncoder
		InitCopy[AppendExactSize, Int4Column](&e, io.Discard)
		e.Run(500)
		e.encodeRow = func(e *CopyEncoder) {
			encodeRow[AppendExactSize, Int4Column](e)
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
	var e CopyEncoder
	InitCopy[AppendOutOfLine, Int4Column](&e, writer)
	e.Run(100)
	if err := e.Close(); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("Close = %v", err)
	}
}

func TestExactSizeAllocatesLess(t *testing.T) {
	c := &memoryContext{block: make([]byte, 4096)}
	if usual, exact := len(send[AppendInlineCheck, Int4Column](c, 1)), len(send[AppendExactSize, Int4Column](c, 1)); usual != 1024 || exact != 9 {
		t.Errorf("field buffers of %d and %d bytes, want 1024 and 9", usual, exact)
	}
}

func TestOnlyTheLastVariantOmitsTheTerminator(t *testing.T) {
	for i, start := range variantsOf[Int4Column]() {
		var e CopyEncoder
		start(&e, io.Discard)
		e.row.data[82] = 1
		e.Run(1)
		if terminated := e.row.data[82] == 0; terminated != (i < 3) {
			t.Errorf("variant %d: terminated = %v", i, terminated)
		}
	}
}

func TestBufferDoublesAndKeepsItsContent(t *testing.T) {
	for name, add := range map[string]func(*copyBuffer, []byte){
		"out of line": (*copyBuffer).append,
		"inline":      func(b *copyBuffer, p []byte) { b.reserve(len(p)); b.put(p); b.terminate() },
	} {
		var b copyBuffer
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
			(&copyBuffer{data: make([]byte, 8), length: 5}).enlarge(n)
		}()
	}
}

func TestCheckHoldsPastFourBillionRows(t *testing.T) {
	const rows, rowSize = 1<<32 - 100, 2 + copyColumns*(4+4)
	var e CopyEncoder
	InitCopy[AppendOutOfLine, Int4Column](&e, io.Discard)
	e.flush()
	e.rows, e.flushed = rows, e.flushed+rows*rowSize
	for range 4 {
		e.Run(67)
		if _, err := e.Check(); err != nil {
			t.Error(err)
		}
	}
}

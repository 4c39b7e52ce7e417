package results

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/atomstress/atomstress/internal/sys"
)

const (
	headerLine = `{"kind":"header","format":1,"label":"é","tool":{},"machine":{},"plan":{}}` + "\n"
	seriesLine = `{"kind":"series","run":0,"scenario":"lwlock","params":{"reads":"90"},"place":"cores","sched":"kernel","workers":8,"variant":"hoisted","ops":[81234,0],"ns":[2000113,2000000]}` + "\n"
	endLine    = `{"kind":"end","complete":true}` + "\n"
	minimal    = headerLine + seriesLine + endLine
)

func minimalResult() *Result {
	return &Result{
		Header: Header{Format: 1, Label: "é"},
		Series: []Series{{
			Point:   Point{Scenario: "lwlock", Params: map[string]string{"reads": "90"}, Place: "cores", Sched: "kernel", Workers: 8},
			Variant: "hoisted", Ops: []uint64{81234, 0}, NS: []int64{2000113, 2000000},
		}},
		Complete: true,
	}
}

func edited(old, new string) string { return strings.Replace(minimal, old, new, 1) }

func zipped(content string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	w.Write([]byte(content))
	w.Close()
	return out.String()
}

func utf16(content string) string {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(content)
	return wide
}

func readString(content string) (*Result, error) { return Read(strings.NewReader(content), "f") }

var sameFiles = map[string]string{
	"clean":           minimal,
	"BOM":             "\uFEFF" + minimal,
	"CRLF":            strings.ReplaceAll(minimal, "\n", "\r\n"),
	"blank lines":     "\n \n" + strings.ReplaceAll(minimal, "\n", "\n\t\n"),
	"no last newline": strings.TrimSpace(minimal),
	"spaces":          strings.NewReplacer(",", " , ", ":", ": ", "[", "[ ").Replace(minimal),
	"unknown field":   edited(`"run":0`, `"run":0,"new":{"ops":[null]}`),
	"unknown kind":    `{"kind":"first"}` + "\n" + edited(endLine, `{"kind":"new","ops":"text"}`+"\n"+endLine) + `{"kind":"last"}`,
	"kind last":       edited(`"kind":"series","run":0`, `"run":0,"kind":"series"`),
	"exponents":       edited("2000113,2000000", "2000113.0,2e6"),
	"resumed":         headerLine + `{"kind":"end","complete":false}` + "\n" + seriesLine + endLine,
	"UTF-16":          utf16(minimal),
	"gzipped UTF-16":  zipped(utf16(minimal)),
	"gzip":            zipped("\uFEFF" + minimal),
}

func TestFilesAsPeopleSaveThemReadTheSame(t *testing.T) {
	for name, content := range sameFiles {
		if got, err := readString(content); err != nil || !reflect.DeepEqual(got, minimalResult()) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

var damagedFiles = []struct{ content, want string }{
	{"", "f: the file is empty"},
	{"\x00{\x00\"", "line 1: not UTF-8"},
	{edited("é", "\xe9"), "line 1: not UTF-8"},
	{strings.ReplaceAll(minimal, "\n", "\r"), "line 1: the lines end in a bare carriage return"},
	{"scenario,params\n", "line 1: not a JSON object"},
	{"{\n  \"kind\": \"header\"\n}\n", "line 1: not a JSON object on one line"},
	{"version https://git-lfs.github.com/spec/v1\n", "line 1: a Git LFS pointer"},
	{`{"name":"x"}`, `line 1: the record has no "kind"`},
	{headerLine[:30], "line 1: damaged JSON"},
	{seriesLine + endLine, `line 1: a "series" record comes before the header`},
	{edited(`"format":1,"label":"é"`, `"format":2,"label":[]`), "line 1: the result is in format 2"},
	{edited(`"format":1,`, ""), `line 1: the header needs "format":1`},
	{edited(`"machine":{}`, `"machine":{"cpus":8193}`), "the limit is 8192"},
	{minimal + minimal, "line 4: a second header (the first is on line 1)"},
	{headerLine + seriesLine + "\n" + seriesLine, "line 4: a duplicate of the series on line 2"},
	{headerLine + "<<<<<<< HEAD\n" + seriesLine, "line 2: a merge conflict mark"},
	{minimal + ">>>>>>> theirs", "line 4: a merge conflict mark"},
	{minimal + "garbage", "line 4: not a JSON object"},
	{headerLine + seriesLine[:60] + "\n" + endLine, "line 2: damaged JSON"},
	{headerLine + strings.TrimSpace(seriesLine) + endLine, "line 2: damaged JSON"},
	{edited("81234,0", "81234"), `line 2: "ops" and "ns" differ in length (1 and 2)`},
	{headerLine + strings.TrimSpace(strings.Replace(seriesLine, "81234,0", "1", 1)), "line 2: \"ops\" and \"ns\" differ"},
	{edited(`[81234,0],"ns":[2000113,2000000]`, `[],"ns":[]`), "line 2: \"ops\" and \"ns\" are empty"},
	{edited(`"ops"`, `"oops"`), `line 2: the series needs "ops"`},
	{edited("81234", "null"), `line 2: ops[0] is "null"`},
	{edited("81234", "1.5"), `line 2: ops[0] is "1.5"`},
	{edited("81234", "-1"), `line 2: ops[0] is "-1"`},
	{edited("81234", "1e30"), `line 2: ops[0] is "1e30"`},
	{edited("2000000", "0"), "line 2: ns[1] is 0"},
	{edited("2000000", "-5"), `line 2: ns[1] is "-5"`},
	{edited("2000000", "9223372036854775808"), "line 2: ns[1] is"},
	{edited(`"workers":8`, `"workers":0`), `line 2: "workers" is 0`},
	{edited(`"workers":8`, `"workers":8193`), "limit of 8192"},
	{edited(`"workers":8`, `"workers":"8"`), `line 2: "workers" holds a JSON string where a whole number`},
	{edited(`"90"`, `90`), `line 2: "params" holds a JSON number where a quoted string`},
	{edited(`"run":0`, `"run":-1`), "cannot be negative"},
	{edited(`"variant":"hoisted",`, ""), `line 2: the series has no "variant"`},
	{edited(`"scenario":"lwlock",`, ""), `line 2: the series has no "scenario"`},
	{"\x1f\x8b\x00", "damaged gzip"},
}

func TestDamageIsNamedWithItsLine(t *testing.T) {
	for _, test := range damagedFiles {
		if _, err := readString(test.content); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("reading %q\n got %v\nwant %s", test.content, err, test.want)
		}
	}
}

func TestTornAnywhereKeepsTheWholeLines(t *testing.T) {
	next := strings.Replace(seriesLine, "hoisted", "tunéd", 1)
	for cut := 1; cut < len(next)-1; cut++ {
		for _, tail := range []string{"", "\r\n\n", "\x00\x00\x00"} {
			r, err := readString(minimal + next[:cut] + tail)
			if err != nil || len(r.Series) != 1 || r.Complete || len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0].Text, "line 4") {
				t.Fatalf("cut after %q%q: %+v, %v", next[:cut], tail, r, err)
			}
		}
	}
}

func TestSeriesAfterTheEndMakeItUnfinished(t *testing.T) {
	if r, err := readString(headerLine + endLine + seriesLine); err != nil || r.Complete || len(r.Series) != 1 {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestDamagedGzipIsNeverComplete(t *testing.T) {
	whole := zipped(minimal)
	for cut := range len(whole) {
		if r, err := readString(whole[:cut]); err == nil && (r.Complete || len(r.Warnings) == 0) {
			t.Errorf("%d of %d bytes read as %+v", cut, len(whole), r)
		}
	}
	flipped := []byte(whole)
	flipped[len(flipped)-6] ^= 1
	if _, err := readString(string(flipped)); !errors.Is(err, gzip.ErrChecksum) {
		t.Errorf("a wrong checksum gave %v", err)
	}
}

func TestLimits(t *testing.T) {
	if _, err := readString(headerLine + strings.Repeat("x", maxLineBytes+10)); !errors.Is(err, errLineLimit) {
		t.Errorf("a long line gave %v", err)
	}
	path := saved(t, minimal)
	if err := os.Truncate(path, maxFileBytes+1); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadFile(path); !errors.Is(err, sys.ErrTooLarge) {
		t.Errorf("a large file gave %v", err)
	}
}

func saved(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), FileName)
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestReadFileFindsTheResultInADirectory(t *testing.T) {
	path := saved(t, zipped(minimal))
	for _, name := range []string{path, path + ".gz"} {
		if err := os.Rename(path, name); err != nil {
			t.Fatal(err)
		}
		if r, err := ReadFile(filepath.Dir(path)); err != nil || !reflect.DeepEqual(r, minimalResult()) {
			t.Errorf("%s: got %+v, %v", name, r, err)
		}
	}
	if _, err := ReadFile(t.TempDir()); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), FileName) {
		t.Errorf("an empty directory gave %v", err)
	}
}

// FuzzRead checks that whatever reads can be written, and then reads the same.
func FuzzRead(f *testing.F) {
	for _, content := range sameFiles {
		f.Add(content)
	}
	for _, test := range damagedFiles {
		f.Add(test.content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		r, err := readString(content)
		if err != nil {
			return
		}
		var first, second bytes.Buffer
		if err := Write(&first, r); err != nil {
			t.Fatal(err)
		}
		again, err := readString(first.String())
		if err != nil {
			t.Fatal(err)
		}
		if err := Write(&second, again); err != nil || first.String() != second.String() {
			t.Fatalf("%v\n%s\n%s", err, &first, &second)
		}
	})
}

// The sample is a real sweep's file. Every later build must read all of it.
func TestTheSampleOfFormat1LosesNoField(t *testing.T) {
	sample, err := os.ReadFile("testdata/format1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	r, err := Read(bytes.NewReader(sample), "sample")
	if err != nil {
		t.Fatal(err)
	}
	var again strings.Builder
	if err := Write(&again, r); err != nil {
		t.Fatal(err)
	}
	sorted := func(file string) []string { return slices.Sorted(slices.Values(strings.Fields(file))) }
	if !r.Complete || len(r.Series) != 18 || !slices.Equal(sorted(again.String()), sorted(string(sample))) {
		t.Errorf("the sample became:\n%s", &again)
	}
}

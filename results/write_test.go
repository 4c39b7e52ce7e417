package results

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/internal/sys"
)

func runNumbered(run int) *Result {
	part := minimalResult()
	part.Series[0].Run = run
	return part
}

func TestWriteKeepsEveryRecord(t *testing.T) {
	want := minimalResult()
	point, zero := want.Series[0].Point, uint64(0)
	want.Series[0].Ops[0] = 1<<64 - 1
	want.Profiles = []Profile{{Point: point, Variant: "hoisted", Usage: &Usage{Ops: 5, Switches: &zero}, Counts: &Counts{Ops: 5, Sites: map[string]Tries{"a": {3, 2}}}}}
	want.Placements = []Placement{{Point: point, CPUs: []int{0, 1}}}
	want.Warnings = []Warning{{"two\nlines"}}
	var file bytes.Buffer
	if err := Write(&file, want); err != nil {
		t.Fatal(err)
	}
	if got, err := Read(&file, "f"); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestCreateOverwritesOnlyByForce(t *testing.T) {
	path := saved(t, minimal)
	if _, err := Create(path, Header{}, false); !errors.Is(err, fs.ErrExist) || !strings.Contains(err.Error(), "--force") {
		t.Fatalf("got %v", err)
	}
	if content, _ := os.ReadFile(path); string(content) != minimal {
		t.Fatalf("the refusal left %q", content)
	}
	w, err := Create(path, Header{Label: "new"}, true)
	if err != nil {
		t.Fatal(err)
	}
	if err := w.Close(false); err != nil {
		t.Fatal(err)
	}
	if r, err := ReadFile(path); err != nil || !reflect.DeepEqual(r, &Result{Header: Header{Format: Format, Label: "new"}}) {
		t.Errorf("got %+v, %v", r, err)
	}
}

// fullDisk takes all but the last byte or two of each write.
type fullDisk struct{ appendFile }

var errFull = errors.New("no space left")

func (d fullDisk) WriteAt(p []byte, offset int64) (int, error) {
	n, _ := d.appendFile.WriteAt(p[:len(p)-2], offset)
	return n, errFull
}

func TestAFailedAppendLeavesTheFileAsItWas(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", FileName)
	w, err := Create(path, Header{}, false)
	if err != nil {
		t.Fatal(err)
	}
	if err := w.Append(runNumbered(0)); err != nil {
		t.Fatal(err)
	}
	before, _ := os.ReadFile(path)
	timeless := runNumbered(1)
	timeless.Series[0].NS[0] = 0
	for name, part := range map[string]*Result{"a duplicate": runNumbered(0), "a round of no time": timeless} {
		if w.Append(part) == nil {
			t.Errorf("%s was accepted", name)
		}
	}
	disk := w.file
	w.file = fullDisk{disk}
	if err := w.Append(runNumbered(1)); !errors.Is(err, errFull) {
		t.Errorf("a full disk gave %v", err)
	}
	if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
		t.Fatalf("the file became %q", after)
	}
	w.file = disk
	if err := errors.Join(w.Append(runNumbered(1)), w.Close(true)); err != nil {
		t.Fatal(err)
	}
	if r, err := ReadFile(path); err != nil || len(r.Series) != 2 || !r.Complete {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestReopenContinuesFromAnyCut(t *testing.T) {
	for name, content := range map[string]string{
		"whole line":    headerLine + seriesLine,
		"end record":    minimal,
		"no newline":    headerLine + strings.TrimSpace(seriesLine),
		"long tear":     headerLine + seriesLine + `{"kind":"warning","text":"` + strings.Repeat("x", 900),
		"zeros":         headerLine + seriesLine + strings.Repeat("\x00", 900),
		"BOM and blank": "\uFEFF" + headerLine + seriesLine + "\r\n\r\n",
	} {
		path := saved(t, content)
		w, old, err := Reopen(filepath.Dir(path))
		if err != nil || len(old.Series) != 1 {
			t.Fatalf("%s: got %+v, %v", name, old, err)
		}
		if w.Append(runNumbered(0)) == nil {
			t.Errorf("%s: a series from before was accepted again", name)
		}
		if err := errors.Join(w.Append(runNumbered(1)), w.Close(true)); err != nil {
			t.Fatal(err)
		}
		if r, err := ReadFile(path); err != nil || len(r.Series) != 2 || !r.Complete || len(r.Warnings) != 0 {
			t.Errorf("%s: got %+v, %v", name, r, err)
		}
	}
}

func TestReopenLeavesAloneWhatItCannotContinue(t *testing.T) {
	for want, content := range map[string]string{"gunzip": zipped(minimal), "line 2": headerLine + "junk\n" + seriesLine} {
		path := saved(t, content)
		_, _, err := Reopen(path)
		if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), want) || string(after) != content {
			t.Errorf("got %v and %q, want an error with %q", err, after, want)
		}
	}
}

func TestAFileHasOneWriter(t *testing.T) {
	path := saved(t, minimal)
	first, _, err := Reopen(path)
	if err != nil {
		t.Fatal(err)
	}
	_, _, reopened := Reopen(path)
	_, forced := Create(path, Header{}, true)
	if content, _ := os.ReadFile(path); !errors.Is(reopened, sys.ErrLocked) || !errors.Is(forced, sys.ErrLocked) || string(content) != minimal {
		t.Errorf("a second writer got %v and %v, and left %q", reopened, forced, content)
	}
	if err := first.Close(true); err != nil {
		t.Fatal(err)
	}
	second, _, err := Reopen(path)
	if err != nil {
		t.Fatal(err)
	}
	second.Close(true)
}

package promises_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/results"
)

// checkResults reads each file of the release and writes it again. Whatever the
// reader dropped or misread is then missing from the copy.
func (source trees) checkResults(t *testing.T) {
	for _, path := range slices.Concat(glob(t, source.old, "results", "testdata", "*.jsonl"), glob(t, source.old, "baselines", "*", "*.jsonl")) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			original, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			r, err := results.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			var copied bytes.Buffer
			if err := results.Write(&copied, r); err != nil {
				t.Fatal(err)
			}
			kept, lost := factsOf(t, copied.Bytes()), 0
			for fact, times := range factsOf(t, original) {
				if kept[fact] < times {
					if lost++; lost <= 5 {
						t.Errorf("lost %s", fact)
					}
				}
			}
			if !r.Complete || len(analysis.Summarize(r).Curves) == 0 {
				t.Errorf("it gives no curves, or reads as unfinished (complete: %v)", r.Complete)
			}
		})
	}
}

// factsOf counts each value in a file, with its place in its kind of record. It
// knows only JSON, and so shares nothing with the reader.
func factsOf(t *testing.T, file []byte) map[string]int {
	facts := map[string]int{}
	var note func(place string, value any)
	note = func(place string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, member := range value {
				note(place+"."+key, member)
			}
		case []any:
			for i, element := range value {
				note(fmt.Sprintf("%s[%d]", place, i), element)
			}
		default:
			facts[fmt.Sprintf("%s = %v", place, value)]++
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(file))
	for decoder.UseNumber(); ; {
		var record map[string]any
		if err := decoder.Decode(&record); err == io.EOF {
			return facts
		} else if err != nil {
			t.Fatal(err)
		}
		note(fmt.Sprint(record["kind"]), record)
	}
}

package test

import (
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/results"
)

// TestStoredResultsOpenWhole reads each release's results and baselines, and writes
// them again. Whatever the reader dropped or misread is then missing from the copy.
func TestStoredResultsOpenWhole(t *testing.T) {
	for _, commit := range []string{"ca9b50d", release} {
		old := checkOut(t, commit, "results/testdata", "baselines")
		for _, path := range slices.Concat(glob(t, old, "results", "testdata", "*.jsonl"), glob(t, old, "baselines", "*", "*.jsonl")) {
			t.Run(commit+"/"+filepath.Base(path), func(t *testing.T) {
				r := readResult(t, path)
				if !r.Complete {
					t.Error("it reads as unfinished")
				}
				var copied strings.Builder
				if err := results.Write(&copied, r); err != nil {
					t.Fatal(err)
				}
				kept, lost := factsOf(t, copied.String()), 0
				for fact, times := range factsOf(t, readText(t, path)) {
					if kept[fact] < times {
						if lost++; lost <= 5 {
							t.Errorf("lost %s", fact)
						}
					}
				}
				exported := run(t, old, atomstress(t), "export", path)
				for _, series := range r.Series {
					contains(t, exported, ","+series.Variant+",")
				}
			})
		}
	}
}

// factsOf counts each value in a file, with its place in its kind of record. It
// knows only JSON, and so shares nothing with the reader.
func factsOf(t *testing.T, file string) map[string]int {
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
	decoder := json.NewDecoder(strings.NewReader(file))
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

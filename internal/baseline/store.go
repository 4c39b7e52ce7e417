package baseline

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

const (
	// SizeGoal is the size in bytes past which a baseline is condensed.
	SizeGoal  = 1_000_000
	extension = ".jsonl"
)

// File is where a baseline is kept.
type File struct {
	Class, Name, Path string
}

// checkName rejects a name that would not be a plain file name everywhere.
func checkName(name string) error {
	if name != text.FileName(name) {
		return fmt.Errorf("%q cannot name a baseline: use up to 100 letters, digits, dots, dashes and underscores, starting with a letter or digit", name)
	}
	return nil
}

// List finds the baselines in dir, sorted by class and name. A directory that
// does not exist has none.
func List(dir string) ([]File, error) {
	classes, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var files []File
	for _, class := range classes {
		folder := filepath.Join(dir, class.Name())
		if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			continue
		}
		entries, err := os.ReadDir(folder)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			name, ok := strings.CutSuffix(strings.TrimSuffix(entry.Name(), ".gz"), extension)
			if ok && !strings.HasPrefix(entry.Name(), ".") {
				files = append(files, File{class.Name(), name, filepath.Join(folder, entry.Name())})
			}
		}
	}
	return files, nil
}

// filedFor picks the files that stand under a machine's class, or under the name
// that the class once had, one for each name.
func filedFor(files []File, m results.Machine) []File {
	var found []File
	for _, class := range []string{m.Class, cmp.Or(m.FormerClass, m.Class)} {
		for _, file := range files {
			if file.Class == text.FileName(class) && !slices.ContainsFunc(found, func(f File) bool { return f.Name == file.Name }) {
				found = append(found, file)
			}
		}
	}
	return found
}

// Days describes in order the sweeps that were joined in r, as far as r says.
func Days(r *results.Result) []results.Day {
	numbers := map[int]bool{}
	for _, s := range r.Series {
		numbers[s.Day] = true
	}
	var days []results.Day
	for _, number := range slices.Sorted(maps.Keys(numbers)) {
		day, h := results.Day{Day: number}, r.Header
		if i := slices.IndexFunc(h.Days, func(d results.Day) bool { return d.Day == number }); i >= 0 {
			day = h.Days[i]
		} else if len(days) == 0 {
			day = results.Day{Day: number, ID: h.ID, Started: h.Started, Commit: h.Tool.Commit}
		}
		days = append(days, day)
	}
	return days
}

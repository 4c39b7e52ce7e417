package baseline

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// Mode says what [Save] does about a baseline that exists.
type Mode int

// The modes.
const (
	Create Mode = iota
	Replace
	// AddDay refuses a day whose speed is at another level, and Widen does not.
	AddDay
	Widen
)

// Saved describes a baseline that has just been written.
type Saved struct {
	File
	Result      *results.Result
	Bytes, Days int
	Condensed   bool
	// Others names the other baselines of the machine.
	Others []string
}

// Save files r in dir under its machine class. An empty name stands for r's
// preset, or else "default". The file changes completely or not at all, and
// saves into one directory take turns.
func Save(dir, name string, r *results.Result, mode Mode) (Saved, error) {
	if name == "" {
		name = text.FileName(cmp.Or(r.Header.Plan.Preset, "default"))
	}
	if err := cmp.Or(checkName(name), checkFit(r)); err != nil {
		return Saved{}, err
	}
	unlock, err := lock(dir)
	if err != nil {
		return Saved{}, err
	}
	defer unlock()
	files, err := List(dir)
	if err != nil {
		return Saved{}, err
	}
	class := text.FileName(r.Header.Machine.Class)
	saved, exists := Saved{File: File{class, name, filepath.Join(dir, class, name+extension)}}, false
	for _, file := range filedFor(files, r.Header.Machine) {
		if file.Name == name {
			saved.File, exists = file, true
		} else {
			saved.Others = append(saved.Others, file.Name)
		}
	}
	switch {
	case exists && mode == Create:
		return Saved{}, fmt.Errorf("%s exists: join another day to it with --add, replace it with --force, or choose another --name", saved.Path)
	case exists && mode != Replace:
		old, err := results.ReadFile(saved.Path)
		if err != nil {
			return Saved{}, err
		}
		if r, err = join(old, r, mode == Widen); err != nil {
			return Saved{}, fmt.Errorf("cannot add to %s: %w", saved.Path, err)
		}
	}
	return saved, saved.write(r)
}

func (s *Saved) write(r *results.Result) error {
	var file bytes.Buffer
	err := results.Write(&file, r)
	if s.Condensed = err == nil && file.Len() >= SizeGoal; s.Condensed {
		file.Reset()
		err = results.Write(&file, condense(r))
	}
	if strings.HasSuffix(s.Path, ".gz") {
		plain := file
		file = bytes.Buffer{}
		zipper := gzip.NewWriter(&file)
		_, zipErr := plain.WriteTo(zipper)
		err = errors.Join(err, zipErr, zipper.Close())
	}
	if err != nil {
		return err
	}
	s.Result, s.Bytes, s.Days = r, file.Len(), len(Days(r))
	return sys.WriteFile(s.Path, file.Bytes())
}

// lock takes the directory, since a baseline's own file is replaced by each save.
func lock(dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	return sys.Lock(dir, time.Minute)
}

func checkFit(r *results.Result) error {
	switch {
	case !slices.ContainsFunc(r.Series, func(s results.Series) bool { return s.Variant != results.Yardstick }):
		return errors.New("the result holds no measurements, so it cannot be a baseline")
	case r.Header.Plan.Sequential:
		return errors.New("check cannot run Go benchmark text again, so it cannot be a baseline; keep the text, and judge a later run with atomstress compare OLD.txt NEW.txt")
	case !r.Complete:
		return errors.New("the result is truncated or its sweep did not finish, so it cannot be a baseline; finish it with sweep --resume")
	case r.Header.Machine.Class == "":
		return errors.New("the result names no machine class to be filed under")
	}
	return nil
}

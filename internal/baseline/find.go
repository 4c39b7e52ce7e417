package baseline

import (
	"cmp"
	"slices"

	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// Stored is a baseline and what it holds.
type Stored struct {
	File
	*results.Result
}

// Search says which baselines to [Search.Find].
type Search struct {
	Dir string
	// Name, unless it is empty, is the only one wanted.
	Name string
	Host results.Machine
	// IsPart reports whether a header is that of a sweep on some part of the host.
	IsPart func(results.Header) bool
	// Warn hears of files of other machines that cannot be read.
	Warn func(error)
}

// Find reads the host's own baselines, and those of other machines.
func (s Search) Find() (own, foreign []Stored, err error) {
	files, err := List(s.Dir)
	if err != nil {
		return nil, nil, err
	}
	here := filedFor(files, s.Host)
	for _, file := range files {
		filedHere := slices.Contains(here, file)
		// A file under the class's former name gives way to one under its present name.
		superseded := !filedHere && len(filedFor([]File{file}, s.Host)) > 0
		if superseded || file.Name != cmp.Or(s.Name, file.Name) {
			continue
		}
		switch r, err := results.ReadFile(file.Path); {
		case err != nil && filedHere:
			return nil, nil, err
		case err != nil:
			s.Warn(err)
		case r.Header.Machine.SameClass(s.Host) || s.IsPart(r.Header) || file.Class == text.FileName(s.Host.Class):
			own = append(own, Stored{file, r})
		default:
			foreign = append(foreign, Stored{file, r})
		}
	}
	return own, foreign, nil
}

package sweep

import (
	"context"
	cryptorand "crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/results"
)

// Session is a sweep in progress. Its files are readable at every moment.
type Session struct {
	config Config
	// builds is this build, and then the one it is measured against.
	builds []*build
	result *results.Result
	points []*point
	// misplaced holds the points that were left out.
	misplaced     []*point
	doubtedMemory bool
	random        *rand.Rand
	stage         int

	clock *clock
	// By the clock, the work in hand should end at deadline, and is cut off at limit.
	deadline, limit time.Duration
	sliced          time.Duration
	slowness        int
}

// Start creates the files of a new sweep, or opens those of one that is resumed.
func Start(ctx context.Context, c Config) (_ *Session, err error) {
	if c.saved {
		return nil, errors.New("a saved machine cannot be measured from here")
	}
	s := &Session{config: c, clock: newClock(c.Now)}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	if s.points, err = c.points(); err != nil {
		return nil, err
	}
	if len(s.points) == 0 && c.benchmarks != nil {
		return nil, &Shortfall{errors.New("none of the benchmarks to be compared is on both sides: choose another revision, or save a new baseline")}
	}
	if len(s.points) == 0 {
		return nil, errors.New("the plan has no points to measure")
	}
	planned := s.clock.now()
	if err := s.openBuilds(ctx); err != nil {
		return nil, err
	}
	s.slowness = slownessOf((s.clock.now() - planned) / time.Duration(len(s.builds)))
	openFiles := s.create
	if c.resumed != nil {
		openFiles = s.reopen
	}
	if err := openFiles(); err != nil {
		return nil, err
	}
	s.result = s.builds[0].result
	// A resumed sweep must not repeat the layouts that it began with.
	s.random = rand.New(rand.NewPCG(c.Header.Plan.Seed, uint64(len(s.result.Series))))
	warnings, err := c.warnings(s.points)
	if err != nil {
		return nil, err
	}
	for _, text := range warnings {
		if err := s.warn(text); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// Run measures a whole sweep. It keeps the files only if c names a folder.
func Run(ctx context.Context, c Config) (_ *results.Result, err error) {
	if c.Dir == "" {
		if c.Dir, err = os.MkdirTemp("", "atomstress"); err != nil {
			return nil, err
		}
		defer os.RemoveAll(c.Dir)
	}
	s, err := Start(ctx, c)
	if err != nil {
		return nil, err
	}
	if err = s.Measure(ctx); err == nil {
		err = s.Shortfall()
	}
	return s.Result(), errors.Join(err, s.Close())
}

func (s *Session) create() (err error) {
	if s.config.Dir == "" {
		if s.config.Dir, err = sys.NewOutputFolder(s.config.Now()); err != nil {
			return err
		}
	}
	header := s.config.Header
	header.Format, header.ID, header.Started = results.Format, cryptorand.Text(), s.config.Now().UTC().Format(time.RFC3339)
	if header.Plan.Calibration == 0 {
		header.Plan.Calibration = s.config.calibrate()
	}
	for _, b := range s.builds {
		header.Tool = b.offer.Tool
		b.result = &results.Result{Header: header}
		if b.writer, err = results.Create(filepath.Join(s.config.Dir, b.file), header, s.config.Force); err != nil {
			return err
		}
	}
	if s.config.Force && len(s.builds) == 1 {
		if err := os.Remove(filepath.Join(s.config.Dir, OldFile)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (s *Session) reopen() error {
	// Reading comes first, so that a refusal leaves the files untouched.
	for _, b := range s.builds {
		path := filepath.Join(s.config.Dir, b.file)
		stored, err := results.ReadFile(path)
		if err != nil {
			return err
		}
		if err := sameSetup(stored.Header, s.config.Header.Machine, b); err != nil {
			return fmt.Errorf("cannot resume %s: %w; start afresh with --plan %s", path, err, path)
		}
	}
	for _, b := range s.builds {
		var err error
		if b.writer, b.result, err = results.Reopen(filepath.Join(s.config.Dir, b.file)); err != nil {
			return err
		}
	}
	restore(s.points, s.builds[0].result)
	// The other build's file may have one more run, which now has no partner.
	points := byKey(s.points)
	for _, b := range s.builds {
		for _, series := range b.result.Series {
			s.stage = max(s.stage, series.Stage)
			if p := points[series.Key()]; p != nil {
				p.nextRun = max(p.nextRun, series.Run+1)
			}
		}
	}
	return nil
}

// record adds to one build's file and then to its result.
func (s *Session) record(b *build, part *results.Result) error {
	if err := b.writer.Append(part); err != nil {
		return fmt.Errorf("cannot save the result: %w", err)
	}
	r := b.result
	r.Series, r.Profiles = append(r.Series, part.Series...), append(r.Profiles, part.Profiles...)
	r.Placements, r.Warnings = append(r.Placements, part.Placements...), append(r.Warnings, part.Warnings...)
	return nil
}

// warn records a warning, once.
func (s *Session) warn(text string) error {
	warning := results.Warning{Text: text}
	if slices.Contains(s.result.Warnings, warning) {
		return nil
	}
	if s.config.Warn != nil {
		s.config.Warn(text)
	}
	return s.record(s.builds[0], &results.Result{Warnings: []results.Warning{warning}})
}

// Dir returns the folder that holds the sweep's files.
func (s *Session) Dir() string { return s.config.Dir }

// Result returns what this build has measured so far.
func (s *Session) Result() *results.Result { return s.result }

// Old returns what the other build has measured, or nil if there is none.
func (s *Session) Old() *results.Result {
	if len(s.builds) < 2 {
		return nil
	}
	s.builds[1].result.Complete = s.result.Complete
	return s.builds[1].result
}

// Spent returns the time since the opening, less any pause, and the part of it that went into
// warm-up and slices.
func (s *Session) Spent() (all, inSlices time.Duration) { return s.clock.now(), s.sliced }

// Close ends the files, marking them complete if Measure finished.
func (s *Session) Close() error {
	var errs []error
	for _, b := range s.builds {
		if b.writer != nil {
			errs = append(errs, b.writer.Close(s.result != nil && s.result.Complete))
		}
		b.writer = nil
		b.program.close()
	}
	return errors.Join(errs...)
}

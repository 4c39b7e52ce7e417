package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/atomstress/atomstress/internal/baseline"
	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/sweep"
)

// rebuiltDir, inside a check's directory, holds the sweep of the two builds.
const rebuiltDir = "rebuilt"

// replay is the check of one baseline.
type replay struct {
	*app
	flags    *checkCmd
	baseline storedBaseline
	sweep    sweepCmd
	config   sweep.Config
	// left is what remains of the budget. Building takes none of it.
	left time.Duration
	// old is nil unless --rebuild can be honoured, and obstacle says why it cannot.
	old      *oldCommit
	obstacle error
}

func (r *replay) run() (err error) {
	if r.config, err = r.sweep.configureFrom(r.app, r.baseline.Result); err != nil {
		return err
	}
	if r.left = r.config.Budget; r.flags.Time == nil {
		r.left *= 2
	}
	fmt.Fprintf(r.stderr, "checking %s; time budget %v; %s\n", text.Plain(r.baseline.Path), r.left, machine.Using(r.config.Header.Machine))
	if r.flags.Rebuild {
		r.findOld()
	}
	judge := r.byStoredNumbers
	if r.baseline.Header.Tool.Harness != harness.Version {
		judge = r.byBuildsAlone
	}
	c, err := judge()
	if err = cmp.Or(err, r.ctx.Err()); err != nil {
		return err
	}
	if r.obstacle != nil && c.Verdict == compare.CannotJudge {
		c.Reason, c.Explanation = compare.CannotRebuild, fmt.Sprintf("%s Rebuilding failed: %v.", c.Explanation, r.obstacle)
	} else if r.obstacle != nil {
		c.Notes = append(c.Notes, fmt.Sprintf("This rests on stored numbers alone. Rebuilding failed: %v.", r.obstacle))
	}
	if r.flags.NoPlots {
		r.config.Dir = ""
	}
	return r.deliverVerdict(c, r.flags.verdictFlags, r.config.Dir)
}

// findOld runs before any measuring, so that the whole budget can go to stored
// numbers if there will be no other build.
func (r *replay) findOld() {
	if r.config.Header.Plan.Programs != nil {
		r.obstacle = errors.New("the baseline measures commands, which are not built from its commit")
		return
	}
	commit := r.baseline.Header.Tool.Commit
	old, err := &oldCommit{}, baseline.CheckStored(commit)
	if err == nil {
		old.program, err = baseline.Running()
	}
	if err == nil {
		old.repo, err = baseline.OpenRepository(r.ctx, ".", r.flags.Dir)
	}
	if err == nil {
		old.id, err = old.repo.Stored(r.ctx, commit)
	}
	if r.obstacle = err; err == nil {
		r.old = old
	}
}

func (r *replay) buildOld() (build baseline.Build, ok bool) {
	if r.old != nil {
		build, r.obstacle = r.build(*r.old)
	}
	return build, r.old != nil && r.obstacle == nil
}

// byStoredNumbers replays the whole plan, and then settles what is doubtful with
// the old build if it can, or else with more runs.
func (r *replay) byStoredNumbers() (c *compare.Comparison, err error) {
	parts := 3
	if r.old != nil {
		parts = 16 // It need only find the points that are plainly fine.
	}
	err = r.measure(&r.config, parts, func(session *sweep.Session) (err error) {
		if r.old != nil {
			c = compare.Results(r.baseline.Result, session.Result(), r.flags.compareOptions())
			if len(c.Doubtful()) == 0 {
				return nil
			}
			if build, ok := r.buildOld(); ok {
				c, err = r.byBuilds(c, build)
				return err
			}
		}
		c, err = r.settle(session, r.baseline.Result, r.flags.verdictFlags, r.left)
		return err
	})
	return c, err
}

// byBuilds interleaves the two builds on the cells that stored numbers left doubtful.
func (r *replay) byBuilds(stored *compare.Comparison, build baseline.Build) (*compare.Comparison, error) {
	config := r.config
	config.Dir, config.Header.Plan.Experiments = filepath.Join(config.Dir, rebuiltDir), experimentsFor(config.Header.Plan, stored.Doubtful())
	fmt.Fprintf(r.stderr, "interleaving with commit %.12s at %s\n", r.old.id, text.Count(len(config.Header.Plan.Experiments), "doubtful point"))
	paired, err := r.interleave(&config, build)
	if err != nil {
		return nil, err
	}
	c := stored.SettledBy(paired)
	c.Notes = append(c.Notes, build.Caveats...)
	return c, nil
}

// byBuildsAlone is for a baseline whose numbers this harness cannot use.
func (r *replay) byBuildsAlone() (*compare.Comparison, error) {
	build, ok := r.buildOld()
	if !ok {
		unmeasured := &results.Result{Header: r.config.Header}
		unmeasured.Header.Tool = harness.Tool()
		c := compare.Results(r.baseline.Result, unmeasured, r.flags.compareOptions())
		c.OnlyOld = nil
		return c, nil
	}
	c, err := r.interleave(&r.config, build)
	if err == nil {
		c.Notes = append(c.Notes, build.Caveats...)
	}
	return c, err
}

func (r *replay) interleave(config *sweep.Config, build baseline.Build) (c *compare.Comparison, err error) {
	config.Against = build.Path
	err = r.measure(config, 8, func(session *sweep.Session) (err error) {
		c, err = r.settle(session, nil, r.flags.verdictFlags, r.left)
		return err
	})
	return c, err
}

// measure makes the planned runs in one of so many parts of the time left, and
// hands the open session to then. It sets config's directory if that is empty.
func (r *replay) measure(config *sweep.Config, parts int, then func(*sweep.Session) error) error {
	durations, err := sweep.Estimate(*config)
	if err != nil {
		return err
	}
	// To overrun this part only leaves less for the later looks.
	config.Budget = max(r.left/time.Duration(parts), durations.Least)
	config.Reserve, config.Elastic = max(0, r.left-config.Budget), r.flags.Time == nil
	progress := r.follow(config)
	session, dir, err := r.sweep.open(r.app, *config)
	if err != nil {
		return err
	}
	config.Dir = dir.path
	err = session.Measure(r.ctx)
	progress.end()
	spent, _ := session.Spent()
	if r.left -= spent; err == nil {
		err = then(session)
	}
	if err := errors.Join(err, session.Close()); err != nil {
		return err
	}
	fmt.Fprintln(r.stderr, "wrote", dir.file(results.FileName))
	return nil
}

// experimentsFor narrows a plan to some cells, with an experiment for each point.
func experimentsFor(p results.Plan, cells []compare.Cell) (narrow []results.Experiment) {
	wanted := map[results.Key][]string{}
	for _, cell := range cells {
		wanted[cell.Key()] = append(wanted[cell.Key()], cell.Variant)
	}
	for _, e := range p.Experiments {
		for _, point := range e.Points() {
			one, variants := e, wanted[point.Key()]
			delete(wanted, point.Key())
			one.Variants = slices.DeleteFunc(slices.Clone(e.Variants), func(v string) bool { return !slices.Contains(variants, v) })
			one.Places, one.Mems = []string{point.Place}, []string{cmp.Or(point.Mem, "local")}
			one.Workers, one.Counts, one.Params = strconv.Itoa(point.Workers), []int{point.Workers}, map[string][]string{}
			for name, value := range point.Params {
				one.Params[name] = []string{value}
			}
			if len(one.Variants) > 0 {
				narrow = append(narrow, one)
			}
		}
	}
	return narrow
}

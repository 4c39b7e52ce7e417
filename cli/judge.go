package cli

import (
	"fmt"
	"os"
	"time"

	"github.com/atomstress/atomstress/internal/baseline"
	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/gate"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// judge settles a measured sweep, prints the verdict, draws it into dir unless
// that is empty, and returns its exit status.
func (a *app) judge(s gate.Sweep, old *results.Result, f verdictFlags, remaining time.Duration, dir string) error {
	c, err := a.settle(s, old, f, remaining)
	if err != nil {
		return err
	}
	return a.deliverVerdict(c, f, dir)
}

// settle compares a measured sweep with old, or with its other build if it has
// one, and measures doubtful points again within the remaining time.
func (a *app) settle(s gate.Sweep, old *results.Result, f verdictFlags, remaining time.Duration) (*compare.Comparison, error) {
	return gate.Settle(a.ctx, s, old, f.compareOptions(), remaining, func(points int) {
		fmt.Fprintf(a.stderr, "measuring %s again\n", text.Count(points, "doubtful point"))
	})
}

// otherBuild returns the program that --against names: a file, or else a build
// of that git revision.
func (a *app) otherBuild(against string) (path string, err error) {
	if info, err := os.Stat(against); against == "" || err == nil && !info.IsDir() {
		return against, nil
	}
	old := oldCommit{}
	if old.repo, err = baseline.OpenRepository(a.ctx, "."); err == nil {
		old.id, err = old.repo.Resolve(a.ctx, against)
	}
	if err != nil {
		return "", fmt.Errorf("--against %s names no file, and no revision: %w", text.Shell(against), err)
	}
	if old.program, err = baseline.Running(); err != nil {
		return "", err
	}
	build, err := a.build(old)
	for _, caveat := range build.Caveats {
		a.warnf("%s", text.Plain(caveat))
	}
	return build.Path, err
}

// oldCommit is this program at a commit that can be built.
type oldCommit struct {
	program baseline.Program
	repo    baseline.Repository
	id      string
}

func (a *app) build(old oldCommit) (baseline.Build, error) {
	return old.program.Build(a.ctx, old.repo, old.id, func() { fmt.Fprintf(a.stderr, "building commit %.12s\n", old.id) })
}

package sharing

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/baseline"
	"github.com/atomstress/atomstress/internal/explore"
)

// Comparison holds a report against that of an earlier commit.
type Comparison struct {
	Commit    string   `json:"commit"`
	Threshold float64  `json:"threshold"`
	Changes   []Change `json:"changes"`
	Caveats   []string `json:"caveats,omitempty"`
}

// Change is that of one benchmark at one number of workers.
type Change struct {
	Name    string  `json:"name"`
	Package string  `json:"package"`
	Workers int     `json:"workers"`
	Before  float64 `json:"before_per_op"`
	After   float64 `json:"after_per_op"`
	// Unjudged says why the two cannot be compared.
	Unjudged  string `json:"unjudged,omitempty"`
	Regressed bool   `json:"regressed"`
	// Risen holds the findings of a regression that are new or larger, by how much they have risen.
	Risen []Finding `json:"risen,omitempty"`
}

// Revision is a commit of the working directory's repository.
type Revision struct {
	commit     string
	repository baseline.Repository
}

// FindRevision resolves what the user named.
func FindRevision(ctx context.Context, revision string) (r Revision, err error) {
	// A work file that is named outright would bring in today's source.
	if work := os.Getenv("GOWORK"); work != "" && work != "off" && work != "auto" {
		return r, fmt.Errorf("GOWORK is %s, which would have both revisions use the same source; unset it", work)
	}
	if r.repository, err = baseline.OpenRepository(ctx, "."); err == nil {
		r.commit, err = r.repository.Resolve(ctx, revision)
	}
	return r, err
}

// Judge counts a checkout of r as config says, and holds a report against that. The work tree is not touched.
func (r Revision) Judge(ctx context.Context, config explore.RecordConfig, report *Report, threshold float64) (*Comparison, error) {
	tree, err := os.MkdirTemp("", "atomstress-against")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(tree)
	var caveats []string
	if config.Dir, caveats, err = r.repository.CheckOutHere(ctx, r.commit, tree); err != nil {
		return nil, err
	}
	config.Packages = slices.Clone(config.Packages)
	for i, pattern := range config.Packages {
		if inside, err := filepath.Rel(string(r.repository), pattern); err == nil && filepath.IsLocal(inside) {
			config.Packages[i] = filepath.Join(tree, inside)
		} else if filepath.IsAbs(pattern) {
			return nil, fmt.Errorf("%s is not below %s; name it by a relative path", pattern, r.repository)
		}
	}
	before, err := Run(ctx, config, func(Benchmark) {})
	if err != nil {
		return nil, err
	}
	c := compare(before, report, threshold)
	c.Commit, c.Caveats = r.commit, caveats
	return c, nil
}

// compare judges each benchmark of either report. A rise is a regression if it
// is beyond the threshold and beyond leastRise.
func compare(before, after *Report, threshold float64) *Comparison {
	c := &Comparison{Threshold: threshold, Changes: []Change{}}
	find := func(r *Report, b Benchmark) int {
		return slices.IndexFunc(r.Benchmarks, func(other Benchmark) bool {
			return other.Name == b.Name && other.Package == b.Package && other.Workers == b.Workers
		})
	}
	for _, now := range after.Benchmarks {
		change := Change{Name: now.Name, Package: now.Package, Workers: now.Workers, After: now.PerOperation}
		if i := find(before, now); i < 0 {
			change.Unjudged = "it was not counted in that revision"
			for _, u := range before.Uncounted {
				if u.Package == now.Package && strings.HasPrefix(now.Name+"/", u.Name+"/") {
					change.Unjudged = "in that revision, " + cmp.Or(u.Failure, u.Obstacle, u.Skipped)
				}
			}
		} else if then := before.Benchmarks[i]; then.Cut || now.Cut {
			change.Unjudged = "only the start of the test was counted; use a benchmark, or a shorter test"
		} else {
			change.Before = then.PerOperation
			if change.Regressed = change.After-change.Before > max(threshold*change.Before, leastRise); change.Regressed {
				change.Risen = risen(then.Findings, now.Findings)
			}
		}
		c.Changes = append(c.Changes, change)
	}
	for _, then := range before.Benchmarks {
		if find(after, then) < 0 {
			c.Changes = append(c.Changes, Change{Name: then.Name, Package: then.Package, Workers: then.Workers, Before: then.PerOperation, Unjudged: "it was counted only in that revision"})
		}
	}
	return c
}

// risen matches findings by their variables, since lines of source move.
func risen(before, after []Finding) []Finding {
	type key struct {
		kind     Kind
		variable string
	}
	rises := map[key]float64{}
	for _, f := range before {
		rises[key{f.Kind, f.Variable}] -= f.PerOperation
	}
	for _, f := range after {
		rises[key{f.Kind, f.Variable}] += f.PerOperation
	}
	rise := func(f Finding) float64 { return min(f.PerOperation, rises[key{f.Kind, f.Variable}]) }
	grown := slices.DeleteFunc(slices.Clone(after), func(f Finding) bool { return rise(f) < leastPerOperation })
	slices.SortStableFunc(grown, func(a, b Finding) int { return cmp.Compare(rise(b), rise(a)) })
	return grown
}

// Package sharing is atomstress sharing: it counts the cache-line transfers of
// a package's own benchmarks and tests on simulated processors, and names their causes.
//
// Package explore records each access. Here they are replayed against caches,
// first as memory is laid out and then as it might be, or would be after a cure.
package sharing

import (
	"context"
	"slices"

	"github.com/atomstress/atomstress/internal/explore"
	"github.com/atomstress/atomstress/internal/explore/findings"
)

// Benchmark is what was counted of one benchmark or test at one number of workers.
type Benchmark struct {
	Name    string `json:"name"`
	Package string `json:"package"`
	Workers int    `json:"workers"`
	// PerOperation is the number of transfers. A whole test is one operation.
	PerOperation float64   `json:"transfers_per_op"`
	Findings     []Finding `json:"findings"`
	Operations   int       `json:"operations"`
	Accesses     int       `json:"accesses"`
	// Cut says that only the start of a test was counted.
	Cut    bool     `json:"cut,omitempty"`
	Unseen []string `json:"unseen,omitempty"`
}

// Kind is False if the workers use different bytes of a line, and True if they use the same.
type Kind string

// The kinds of sharing.
const (
	False Kind = "false"
	True  Kind = "true"
)

// Finding is the transfers that the writes to one variable cause.
type Finding struct {
	Kind         Kind    `json:"kind"`
	PerOperation float64 `json:"transfers_per_op"`
	// Sites has those that write before those that read.
	Sites       []Site `json:"sites"`
	Variable    string `json:"variable"`
	Description string `json:"description"`
	// Needless says that most of the stores write the value already there.
	Needless bool `json:"needless_store,omitempty"`
	// PlacedBy is the allocator or the linker, if the variables share a line by chance.
	PlacedBy string `json:"placed_by,omitempty"`
	// OnlyIf is another layout, under which a finding with no transfers WouldBe so many.
	OnlyIf  string  `json:"only_if,omitempty"`
	WouldBe float64 `json:"would_be_per_op,omitempty"`
	// Remaining is the benchmark's count again, with the Cure made.
	Cure      string  `json:"cure"`
	Remaining float64 `json:"remaining_per_op"`
	// Line is the one with the most transfers, of LineSize bytes.
	Line     []Field `json:"hottest_line"`
	LineSize int     `json:"line_size"`
}

// Site is a line of source that takes part in a finding.
type Site struct {
	File string `json:"file"`
	Line int    `json:"line"`
	// CalledFrom is the line of the tested module that led to one in a dependency.
	CalledFrom string `json:"called_from,omitempty"`
	Variable   string `json:"variable"`
	// Offset is that of the variable Within a struct, or else an allocation.
	Offset       int64   `json:"offset"`
	Within       string  `json:"within"`
	Writes       bool    `json:"writes"`
	Workers      int     `json:"workers"`
	PerOperation float64 `json:"transfers_per_op"`
}

// Field is some bytes of a line, and the workers that use them.
type Field struct {
	Name    string `json:"name"`
	Offset  int    `json:"offset"`
	Size    int    `json:"size"`
	Writers int    `json:"writers"`
	Readers int    `json:"readers"`
	// Worker is one of the writers, or else of the readers.
	Worker int `json:"worker"`
}

// Uncounted is a benchmark or test with no result, for one of three reasons.
type Uncounted struct {
	Name     string `json:"name"`
	Package  string `json:"package"`
	Workers  int    `json:"workers"`
	Failure  string `json:"failure,omitempty"`
	Obstacle string `json:"obstacle,omitempty"`
	Skipped  string `json:"skipped,omitempty"`
}

// Report is the result of one use of the command.
type Report struct {
	Benchmarks []Benchmark `json:"benchmarks"`
	Uncounted  []Uncounted `json:"uncounted,omitempty"`
	Against    *Comparison `json:"against,omitempty"`
	Method     string      `json:"method"`
}

// Run counts what config chooses, and calls each with every result as it comes.
func Run(ctx context.Context, config explore.RecordConfig, each func(Benchmark)) (*Report, error) {
	report := &Report{Benchmarks: []Benchmark{}, Method: method}
	var names *source
	err := explore.Record(ctx, config, func(p *explore.Program, workers int, r *findings.Recording) {
		if r.Failure+r.Obstacle+r.Skipped != "" {
			report.Uncounted = append(report.Uncounted, Uncounted{r.Name, p.Package, workers, r.Failure, r.Obstacle, r.Skipped})
			return
		}
		if names == nil || names.program != p {
			names = newSource(p)
		}
		b := newModel(r, workers, names).analyse()
		b.Package, b.Unseen = p.Package, slices.Concat(p.Unseen, r.Unseen)
		report.Benchmarks = append(report.Benchmarks, b)
		each(b)
	})
	return report, err
}

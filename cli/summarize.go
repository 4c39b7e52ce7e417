package cli

import (
	"fmt"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// align lets results meet although a scenario gained parameters between them.
func (a *app) align(all ...*results.Result) error {
	offered, err := plan.NewCatalog(a.extra...)
	if err == nil {
		offered.Align(all...)
	}
	return err
}

// statusOf is the exit status of a command that has shown some results. One that holds
// a failure, or nothing at all, must not pass for a sound one.
func statusOf(summaries []*analysis.Summary) error {
	for _, s := range summaries {
		if s.Failed {
			return exitError{exitViolation, fmt.Errorf("%s holds a workload that failed, so its figures may be of broken code; the warning above says how", text.Plain(s.Label))}
		}
	}
	for _, s := range summaries {
		if len(s.Placements())+len(s.Loads) == 0 {
			return exitError{exitCannotJudge, fmt.Errorf("%s holds no measurement; finish an interrupted sweep with sweep --resume", text.Plain(s.Label))}
		}
	}
	return nil
}

// summarizeFiles reads and analyses results, and passes on their warnings.
// Results that share a label are numbered, since a path may hold a user's name.
func (a *app) summarizeFiles(paths []string) (read []*results.Result, summaries []*analysis.Summary, err error) {
	for _, path := range paths {
		r, err := readResult(path)
		if err != nil {
			return nil, nil, err
		}
		read = append(read, r)
	}
	if err := a.align(read...); err != nil {
		return nil, nil, err
	}
	uses := map[string]int{}
	for i, path := range paths {
		s := analysis.Summarize(read[i])
		for _, warning := range s.Warnings {
			a.warnf("%s", text.Plain(path+": "+warning))
		}
		summaries = append(summaries, s)
		uses[s.Label]++
	}
	for i, s := range summaries {
		if uses[s.Label] > 1 {
			s.Label = fmt.Sprintf("#%d %s", i+1, s.Label)
		}
	}
	return read, summaries, nil
}

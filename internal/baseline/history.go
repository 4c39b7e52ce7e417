package baseline

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/results"
)

// Committed returns the latest versions of a baseline that git holds, the oldest
// first. They keep the levels that --force replaced. Outside a repository there
// are none, and a version that cannot be read is passed over.
func Committed(ctx context.Context, path string) []*results.Result {
	repo, name := Repository(filepath.Dir(path)), "./"+filepath.Base(path)
	log, _ := repo.Git(ctx, "log", "--max-count=100", "--reverse", "--format=%H", "--", name)
	var versions []*results.Result
	for _, commit := range strings.Fields(log) {
		content, _ := repo.Git(ctx, "cat-file", "blob", commit+":"+name)
		if r, err := results.Read(strings.NewReader(content), name); err == nil {
			versions = append(versions, r)
		}
	}
	return versions
}

// Timeline joins the days of several results, each once and in order of time,
// numbered from zero. It also counts the results that it left out, for having
// another machine class or harness than the last.
func Timeline(all []*results.Result) (timeline *results.Result, leftOut int) {
	type day struct {
		results.Day
		// when stands in for a time that an old baseline did not keep.
		when   string
		series []results.Series
	}
	var days []day
	latest, seen := all[len(all)-1].Header, map[string]bool{}
	for _, r := range all {
		if !r.Header.Machine.SameClass(latest.Machine) || r.Header.Tool.Harness != latest.Tool.Harness {
			leftOut++
			continue
		}
		for _, d := range Days(r) {
			series := slices.DeleteFunc(slices.Clone(r.Series), func(s results.Series) bool { return s.Day != d.Day })
			var identity strings.Builder
			for _, s := range series {
				fmt.Fprintln(&identity, fingerprint(s))
			}
			if !seen[identity.String()] {
				seen[identity.String()], days = true, append(days, day{d, cmp.Or(d.Started, r.Header.Started), series})
			}
		}
	}
	slices.SortStableFunc(days, func(a, b day) int { return cmp.Compare(a.when, b.when) })
	timeline = &results.Result{Header: latest, Complete: true}
	timeline.Header.Days = nil
	for number, d := range days {
		d.Day.Day = number
		timeline.Header.Days = append(timeline.Header.Days, d.Day)
		for _, s := range d.series {
			s.Day = number
			timeline.Series = append(timeline.Series, s)
		}
	}
	return timeline, leftOut
}

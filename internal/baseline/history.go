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
// first, under whatever names it had. They keep the levels that --force replaced.
// Outside a repository there are none. The warnings say why some may be missing.
func Committed(ctx context.Context, path string) (versions []*results.Result, warnings []string) {
	repo := Repository(filepath.Dir(path))
	log, _ := repo.git(ctx, "--literal-pathspecs", "log", "--follow", "--max-count=100", "--diff-filter=d", "--no-show-signature", "--no-relative", "--name-only", "-z", "--format=%H", "--", filepath.Base(path))
	// Each version is a commit and the file's name in it.
	for entry := range slices.Chunk(strings.Split(log, "\x00"), 2) {
		if len(entry) < 2 {
			break
		}
		commit, name := entry[0], strings.TrimPrefix(entry[1], "\n")
		content, err := repo.git(ctx, "cat-file", "blob", commit+":"+name)
		var r *results.Result
		if err == nil {
			r, err = results.Read(strings.NewReader(content), name)
		}
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("left out the version of commit %.12s: %v", commit, err))
		} else {
			versions = append(versions, r)
		}
	}
	if log != "" && repo.shallow(ctx) {
		warnings = append(warnings, "this clone is shallow, so earlier versions of "+path+" may be missing; run git fetch --unshallow, or check out with fetch-depth: 0")
	}
	slices.Reverse(versions)
	return versions, warnings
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

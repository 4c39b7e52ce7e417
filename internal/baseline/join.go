package baseline

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// join returns old with the series of more as later days.
func join(old, more *results.Result, widen bool) (*results.Result, error) {
	if checkFit(old) != nil {
		return nil, errors.New("it is empty or truncated; replace it with --force")
	}
	const remedy = "measure with sweep --plan BASELINE on the same set-up, or replace the baseline with --force"
	var differences []string
	for _, d := range compare.SetupDifferences(old.Header, more.Header) {
		differences = append(differences, fmt.Sprintf("%s was %q and is %q", d.Name, d.Old, d.New))
	}
	if len(differences) > 0 {
		return nil, fmt.Errorf("the set-ups differ (%s); %s", strings.Join(differences, "; "), remedy)
	}
	if !maps.Equal(cells(old), cells(more)) {
		return nil, errors.New("the results have different points or variants; " + remedy)
	}
	if holds(old, more) {
		return nil, errors.New("it already holds this result, and counting it twice would make the baseline look steadier than it is")
	}
	if change, found := newLevel(old, more); found && !widen {
		return nil, fmt.Errorf("%v has changed by %s, and a baseline that held both levels would see no loss of that size. "+
			"Accept the new level with --force, which replaces the baseline. If the code is equally fast and only the day differs, add it with --widen", change.Cell, text.Percent(change.Value))
	}

	joined := *old
	joined.Header.Days = Days(old)
	joined.Series = slices.Clone(old.Series)
	firstDay := joined.Header.Days[len(joined.Header.Days)-1].Day + 1
	for _, day := range Days(more) {
		day.Day += firstDay
		joined.Header.Days = append(joined.Header.Days, day)
	}
	for _, s := range more.Series {
		s.Day += firstDay
		joined.Series = append(joined.Series, s)
	}
	joined.Warnings = slices.Clone(old.Warnings)
	for _, w := range more.Warnings {
		if !slices.Contains(joined.Warnings, w) {
			joined.Warnings = append(joined.Warnings, w)
		}
	}
	return &joined, nil
}

// newLevel finds a cell whose speed has changed for good. Another program need
// only be suspected. The very same one must be proved changed, and grossly so at
// a contended point, whose day-to-day variance is what a baseline is to learn.
func newLevel(old, more *results.Result) (compare.Change, bool) {
	c := compare.Results(old, more, compare.Options{})
	sameProgram := old.Header.Tool.Binary != "" && old.Header.Tool.Binary == more.Header.Tool.Binary
	for _, change := range c.Changes {
		proved := change.Status == compare.Slower || change.Status == compare.Faster
		suspected := change.High < 0 && change.Value < -c.Threshold
		gross := change.Workers == 1 || math.Abs(change.Value) > 3*c.Threshold
		if proved && gross || !sameProgram && (proved || suspected) {
			return change, true
		}
	}
	return compare.Change{}, false
}

type cell struct {
	results.Key
	variant string
}

func cells(r *results.Result) map[cell]bool {
	set := map[cell]bool{}
	for _, s := range r.Series {
		set[cell{s.Key(), s.Variant}] = true
	}
	return set
}

// holds reports whether old has every series of more.
func holds(old, more *results.Result) bool {
	known := map[string]bool{}
	for _, s := range old.Series {
		known[fingerprint(s)] = true
	}
	return !slices.ContainsFunc(more.Series, func(s results.Series) bool { return !known[fingerprint(s)] })
}

// fingerprint is the same for a series on any day, condensed or not.
func fingerprint(s results.Series) string {
	s = totalled(s)
	return fmt.Sprint(s.Key(), s.Variant, s.Run, s.Ops, s.NS)
}

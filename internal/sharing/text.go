package sharing

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/atomstress/atomstress/internal/text"
)

// method is what every count rests on.
const method = "These are counts, not times, for processors that take turns to make one access each, with 64-byte lines.\n" +
	"Not seen: the runtime's and the standard library's own memory, the entries of maps and channels, assembly and C.\n"

const shownFindings, shownSites = 6, 6

func heading(name string, workers int) string { return name + ", " + text.Count(workers, "worker") }

func (s Site) place() string { return fmt.Sprint(filepath.Base(s.File), ":", s.Line) }

func (b Benchmark) isTest() bool { return strings.HasPrefix(b.Name, "Test") }

// count gives a test's transfers whole.
func (b Benchmark) count(transfers float64) string {
	if b.isTest() {
		return fmt.Sprintf("%.0f", transfers)
	}
	if transfers >= leastPerOperation && transfers < 0.01 {
		return fmt.Sprintf("%.3f", transfers)
	}
	return fmt.Sprintf("%.2f", transfers)
}

func (b Benchmark) summary() string {
	unit := "an operation"
	if b.Cut {
		unit = fmt.Sprintf("in its first %d accesses", b.Accesses)
	} else if b.isTest() {
		unit = "in all"
	}
	return b.count(b.PerOperation) + " cache-line transfers " + unit
}

// Text is b's part of the report.
func (b Benchmark) Text() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s: %s\n", heading(b.Name, b.Workers), b.summary())
	for _, f := range b.Findings[:min(len(b.Findings), shownFindings)] {
		share := ""
		if f.OnlyIf == "" {
			share = fmt.Sprintf("%.0f%%", 100*f.PerOperation/b.PerOperation)
		}
		fmt.Fprintf(&out, " %4s  %s\n", share, b.headline(f))
		for _, s := range f.Sites[:min(len(f.Sites), shownSites)] {
			verb := map[bool]string{true: "write", false: "read"}[s.Writes]
			if s.Workers == 1 {
				verb += "s"
			}
			if s.Within != s.Variable || s.Offset != 0 {
				s.Variable += fmt.Sprintf(", at offset %d of %s", s.Offset, s.Within)
			}
			if s.CalledFrom != "" {
				s.Variable += ", called from " + s.CalledFrom
			}
			fmt.Fprintf(&out, "         %s  %s %s %s\n", s.place(), text.Count(s.Workers, "worker"), verb, s.Variable)
		}
		if f.PlacedBy != "" {
			fmt.Fprintf(&out, "       The %s made these neighbours by chance, and may not in another build or run.\n", f.PlacedBy)
		}
		fmt.Fprintln(&out, "      ", b.cure(f))
	}
	if more := len(b.Findings) - shownFindings; more > 0 {
		fmt.Fprintf(&out, "       --json has %d more.\n", more)
	}
	for _, what := range b.Unseen {
		fmt.Fprintln(&out, "       Not seen:", what)
	}
	return out.String()
}

func (b Benchmark) cure(f Finding) string {
	if f.OnlyIf == "" && b.PerOperation-f.Remaining < f.PerOperation/4 {
		return fmt.Sprintf("%s is no cure alone: it would leave %s.", f.Cure, b.count(f.Remaining))
	}
	return fmt.Sprintf("%s would leave %s.", f.Cure, b.count(f.Remaining))
}

func (b Benchmark) headline(f Finding) string {
	line := fmt.Sprintf("%s sharing  %s  %s: %s", f.Kind, f.Sites[0].place(), f.Variable, f.Description)
	if f.OnlyIf != "" {
		return fmt.Sprintf("only %s, %s more: %s", f.OnlyIf, b.count(f.WouldBe), line)
	}
	return line
}

// Text says why there is no result.
func (u Uncounted) Text() string {
	return fmt.Sprintf("%s: not counted: %s\n", heading(u.Name, u.Workers), strings.TrimSpace(cmp.Or(u.Failure, u.Obstacle, u.Skipped)))
}

// Text gives each verdict, and the lines to blame.
func (c *Comparison) Text() string {
	var out strings.Builder
	fmt.Fprintf(&out, "Against %.12s, with a threshold of %.3g%%:\n", c.Commit, 100*c.Threshold)
	for _, caveat := range c.Caveats {
		fmt.Fprintln(&out, "  Note:", caveat)
	}
	for _, change := range c.Changes {
		b, name := Benchmark{Name: change.Name}, heading(change.Name, change.Workers)
		if change.Unjudged != "" {
			fmt.Fprintf(&out, "  not judged  %s: %s\n", name, change.Unjudged)
			continue
		}
		verdict := map[bool]string{true: "REGRESSION", false: "ok"}[change.Regressed]
		fmt.Fprintf(&out, "  %-10s  %s: from %s to %s transfers\n", verdict, name, b.count(change.Before), b.count(change.After))
		for _, f := range change.Risen[:min(len(change.Risen), shownFindings)] {
			fmt.Fprintf(&out, "              %s  %s\n", b.count(f.PerOperation), b.headline(f))
		}
	}
	return out.String()
}

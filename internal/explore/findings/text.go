package findings

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
)

// Faulty reports whether a fault was found.
func (t *Test) Faulty() bool {
	return slices.ContainsFunc(t.Targets, func(target Target) bool { return target.Fault != nil })
}

// Hindered reports whether some part could not be explored.
func (t *Test) Hindered() bool {
	return slices.ContainsFunc(t.Targets, func(target Target) bool { return target.Obstacle != "" })
}

// WriteText writes a line for each target, and each fault in full. Small programs
// of one size share a line, which gives the least bound among them.
// replay gives the command for a schedule.
func (t *Test) WriteText(w io.Writer, replay func(Schedule) string) {
	type group struct {
		Target
		programs int
	}
	var groups []group
	for _, target := range t.Targets {
		i := slices.IndexFunc(groups, func(g group) bool { return g.alike(target) })
		if i < 0 {
			groups = append(groups, group{target, 1})
			continue
		}
		g := &groups[i]
		if !target.All && (g.All || target.Preemptions < g.Preemptions) {
			g.All, g.Preemptions, g.Unrepeatable = false, target.Preemptions, target.Unrepeatable
		}
		g.programs, g.Schedules, g.Random = g.programs+1, g.Schedules+target.Schedules, g.Random+target.Random
	}
	for _, g := range groups {
		switch {
		case g.Fault != nil:
			fmt.Fprintf(w, "FAULT %s: ", g.Name)
			g.Fault.writeText(w)
			fmt.Fprintf(w, "\n    To replay it: %s\n\n", replay(g.Fault.Schedule))
		case g.Obstacle != "":
			fmt.Fprintf(w, "?     %s: not explored: %s\n", g.Name, indented(g.Obstacle))
		case g.Skipped:
			fmt.Fprintf(w, "skip  %s\n", g.Name)
		case g.Family != "":
			fmt.Fprintf(w, "ok    %s: %s of %s\n", g.Family, Count(g.programs, "program"), g.coverage())
		default:
			fmt.Fprintf(w, "ok    %s: %s\n", g.Name, g.coverage())
		}
	}
	for _, what := range t.Uncontrolled {
		fmt.Fprintf(w, "      not controlled in %s: %s\n", t.Name, what)
	}
}

func (t Target) alike(u Target) bool {
	passed := func(t Target) bool { return t.Fault == nil && t.Obstacle == "" && !t.Skipped }
	return t.Family != "" && t.Family == u.Family && passed(t) && passed(u) && t.Goroutines == u.Goroutines
}

func (t Target) coverage() string {
	parts := []string{Count(t.Goroutines, "goroutine")}
	switch {
	case t.All && t.Schedules == 1:
		parts = append(parts, "the only schedule")
	case t.All:
		parts = append(parts, fmt.Sprintf("all %d schedules", t.Schedules))
	case t.Preemptions >= 0:
		parts = append(parts, fmt.Sprintf("exhaustive up to %s (%s)", Count(t.Preemptions, "preemption"), Count(t.Schedules, "schedule")))
	case t.Unrepeatable:
		parts = append(parts, "nothing exhaustive, as the same choices did not lead to the same steps")
	default:
		parts = append(parts, "nothing exhaustive in the time")
	}
	if t.Random > 0 {
		parts = append(parts, Count(t.Random, "random schedule"))
	}
	return strings.Join(parts, ", ")
}

func (f *Fault) writeText(w io.Writer) {
	fmt.Fprintf(w, "%s: %s\n\n    The shortest schedule found, with %s:\n", f.Kind, indented(f.Message), Count(f.Preemptions, "preemption"))
	sources := sources{}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for i, step := range f.Steps {
		if i > 0 && step.Number > f.Steps[i-1].Number+1 {
			fmt.Fprint(table, "       ...\t\t\t\t\n")
		}
		fmt.Fprintf(table, "    %6d\t%s\n", step.Number, sources.row(step))
	}
	table.Flush()
	if len(f.Left) > 0 {
		fmt.Fprint(w, "\n    That leaves:\n")
	}
	for _, step := range f.Left {
		fmt.Fprintf(table, "          \t%s\n", sources.row(step))
	}
	table.Flush()
}

// sources holds the lines of each file that a schedule passes through.
type sources map[string][]string

func (s sources) row(step Step) string {
	who, place, code := "clock", "", ""
	if step.Goroutine != 0 {
		who = fmt.Sprint("g", step.Goroutine)
	}
	if step.File != "" {
		if s[step.File] == nil {
			text, _ := os.ReadFile(step.File) // The schedule reads well enough without.
			s[step.File] = strings.Split(string(text), "\n")
		}
		if lines := s[step.File]; step.Line >= 1 && step.Line <= len(lines) {
			code = fmt.Sprintf("%.80s", strings.Join(strings.Fields(lines[step.Line-1]), " "))
		}
		place = Place(step.File, step.Line)
	}
	return strings.Join([]string{who, place, fmt.Sprintf("%.100s", strings.Join(strings.Fields(step.What), " ")), code}, "\t")
}

// Place names a line by its path from the working directory, or by its folder
// if it lies elsewhere.
func Place(file string, line int) string {
	here, _ := os.Getwd()
	short, err := filepath.Rel(here, file)
	if err != nil || !filepath.IsLocal(short) {
		short = filepath.Join(filepath.Base(filepath.Dir(file)), filepath.Base(file))
	}
	return fmt.Sprintf("%s:%d", short, line)
}

func indented(text string) string {
	return strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n      ")
}

// Count is a number with its noun.
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

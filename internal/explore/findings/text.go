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
		g.programs, g.Schedules, g.Random = g.programs+1, min(g.Schedules+target.Schedules, Countless), g.Random+target.Random
		g.NewProcesses, g.Draws = g.NewProcesses+target.NewProcesses, g.Draws || target.Draws
	}
	for _, g := range groups {
		switch {
		case g.Fault != nil:
			fmt.Fprintf(w, "FAULT %s: ", g.Name)
			g.Fault.writeText(w)
			fmt.Fprintf(w, "\n    To replay it: %s\n\n", replay(g.Fault.Schedule))
		case g.Obstacle != "":
			fmt.Fprintf(w, "?     %s: not checked: %s\n", g.title(), indented(g.Obstacle))
		case g.Skipped:
			fmt.Fprintf(w, "skip  %s\n", g.Name)
		default:
			fmt.Fprintf(w, "ok    %s: %s\n", g.title(), g.coverage())
			for _, idle := range g.Idle {
				fmt.Fprintf(w, "      a worker is left idle at %s; --leaks makes that a fault\n", Place(idle.File, idle.Line))
			}
			if g.Unending {
				fmt.Fprintln(w, "      goroutines keep running after the test, and were followed only for a while")
			}
		}
	}
	for _, what := range t.Uncontrolled {
		fmt.Fprintf(w, "      not controlled in %s: %s\n", t.Name, what)
	}
}

// group is a target, or several small programs that share a line.
type group struct {
	Target
	programs int
}

func (g group) title() string {
	if g.Family == "" {
		return g.Name
	}
	return g.Family + ", " + Count(g.programs, "program")
}

func (t Target) alike(u Target) bool {
	ran := func(t Target) bool { return t.Fault == nil && !t.Skipped }
	return t.Family != "" && t.Family == u.Family && ran(t) && ran(u) && t.Obstacle == u.Obstacle && t.Goroutines == u.Goroutines
}

func (t Target) coverage() string {
	parts := []string{Count(t.Goroutines, "goroutine")}
	schedules := Count(t.Schedules, "schedule")
	if t.Schedules == Countless {
		schedules = "10^15 or more schedules"
	}
	switch {
	case t.OnlyOnce:
		parts = append(parts, "nothing exhaustive, as the test passes only once in a process")
	case t.All && t.Schedules == 1:
		parts = append(parts, "the only schedule")
	case t.All:
		parts = append(parts, "all "+schedules)
	case t.Preemptions >= 0:
		parts = append(parts, fmt.Sprintf("exhaustive up to %s (%s)", Count(t.Preemptions, "preemption"), schedules))
	case t.Unrepeatable:
		parts = append(parts, "nothing exhaustive, as the same choices did not lead to the same steps")
	default:
		parts = append(parts, "nothing exhaustive in the time")
	}
	if t.Draws && (t.All || t.Preemptions >= 0) {
		parts[1] += " for one choice of random numbers and map order"
	}
	if t.Random > 0 {
		parts = append(parts, Count(t.Random, "random schedule"))
	}
	if t.NewProcesses > 0 {
		parts = append(parts, Count(t.NewProcesses, "schedule")+" in a new process")
	}
	return strings.Join(parts, ", ")
}

func (f *Fault) writeText(w io.Writer) {
	fmt.Fprintf(w, "%s: %s\n", f.Kind, indented(f.Message))
	sources := sources{}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for i, stack := range f.Stacks {
		if i == 0 || stack.Goroutine != f.Stacks[i-1].Goroutine {
			fmt.Fprintln(w)
		}
		fmt.Fprintf(w, "    g%d %s at:\n", stack.Goroutine, stack.What)
		for _, frame := range stack.Frames {
			fmt.Fprintf(table, "        %s\t%s\t%s\n", Place(frame.File, frame.Line), frame.Function, sources.code(frame.File, frame.Line))
		}
		table.Flush()
	}
	fmt.Fprintf(w, "\n    The shortest schedule found, with %s:\n", Count(f.Preemptions, "preemption"))
	last := 0
	fold := func(next int) {
		if next > last+1 {
			fmt.Fprintf(table, "       ...\t\t\t%s\t\n", Count(next-last-1, "more step"))
		}
	}
	for _, step := range f.Steps {
		number := ""
		if step.Number > 0 {
			fold(step.Number)
			number, last = fmt.Sprint(step.Number), step.Number
		}
		fmt.Fprintf(table, "    %6s\t%s\n", number, sources.row(step))
	}
	fold(f.StepCount + 1)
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
	who, place := "clock", ""
	if step.Goroutine != 0 {
		who = fmt.Sprint("g", step.Goroutine)
	}
	if step.File != "" {
		place = Place(step.File, step.Line)
	}
	return strings.Join([]string{who, place, fmt.Sprintf("%.100s", oneLine(step.What)), s.code(step.File, step.Line)}, "\t")
}

func (s sources) code(file string, line int) string {
	if s[file] == nil {
		text, _ := os.ReadFile(file) // The schedule reads well enough without.
		s[file] = strings.Split(string(text), "\n")
	}
	if line < 1 || line > len(s[file]) {
		return ""
	}
	return fmt.Sprintf("%.80s", oneLine(s[file][line-1]))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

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

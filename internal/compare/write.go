package compare

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

// Short abbreviates a hash, and keeps a commit's mark for uncommitted changes.
func Short(hash string) string {
	mark := strings.TrimLeft(hash, "0123456789abcdef")
	return hash[:min(12, len(hash)-len(mark))] + mark
}

// Build names the side of a comparison that h heads.
func Build(h results.Header) string {
	short := func(prefix, hash string) string {
		if hash == "" {
			return ""
		}
		return prefix + Short(hash)
	}
	facts := slices.DeleteFunc([]string{short("commit ", h.Tool.Commit), h.Tool.Go, h.Tool.Level, short("binary ", h.Tool.Binary), h.Started},
		func(fact string) bool { return fact == "" })
	name := cmp.Or(h.Label, h.Machine.Class, "unlabelled")
	if len(facts) == 0 {
		return name
	}
	return name + " (" + strings.Join(facts, ", ") + ")"
}

// hasSides is false for the verdict that there was nothing to compare with.
func (c *Comparison) hasSides() bool { return c.Old.Format != 0 }

func curveTitle(point results.Point) string { return analysis.Heading(point.Key()) }

var changeColumns = []text.Column{
	text.Left("status"), text.Right("change"), text.Right("95% interval"), text.Left("against"),
	text.Right("old/s"), text.Right("new/s"), text.Right("workers"), text.Left("variant"),
}

func (c *Comparison) row(change Change) []string {
	status, interval, against := string(change.Status), text.None, "raw"
	switch {
	case change.StillChanging:
		status = "still changing"
	case c.unprovedGain(change):
		status = "not slower"
	case change.Confirmed:
		status += ", confirmed"
	}
	if change.AllocatesMore() {
		status += ", allocates more"
	}
	if change.Bounded() {
		interval = text.Percent(change.Low) + " to " + text.Percent(change.High)
	}
	if c.Rebuilt {
		against = "rebuilt"
	} else if change.Relative {
		against = "reference"
	}
	old, new := text.SI(change.OldRate), text.SI(change.NewRate)
	if change.Tail != nil {
		against = change.Tail.Figure
		old, new = change.Tail.cells()
	}
	return []string{status, text.Percent(change.Value), interval, against, old, new, strconv.Itoa(change.Workers), change.Variant}
}

// unprovedGain reports a cell that passes, but that nobody would call the same.
func (c *Comparison) unprovedGain(change Change) bool {
	return change.Status == Same && change.Value > c.Threshold
}

func (c *Comparison) tally() string {
	gains, unproved := 0, ""
	for _, change := range c.Changes {
		if c.unprovedGain(change) {
			gains++
		}
	}
	if gains > 0 {
		unproved = fmt.Sprintf(", %d not slower", gains)
	}
	return fmt.Sprintf("%d slower, %d unsure, %d same%s, %d faster.", c.Count(Slower), c.Count(Unsure), c.Count(Same)-gains, unproved, c.Count(Faster))
}

type list struct {
	title string
	items []string
}

// lists returns those of the lists that have something in them.
func (c *Comparison) lists() []list {
	var differences []string
	for _, d := range c.Differences {
		differences = append(differences, fmt.Sprintf("%s: was %s, is %s", d.Name, d.Old, d.New))
	}
	return slices.DeleteFunc([]list{
		{"Scaling", c.scaling()},
		{"Allocations that rose", c.heapRises()},
		{"Other metrics", c.otherMetrics()},
		{"New benchmarks", c.Added},
		{"Removed benchmarks", c.Removed},
		{"Only in the old result", byPoint(c.OnlyOld)},
		{"Only in the new result", byPoint(c.OnlyNew)},
		{"The set-ups differ", differences},
		{"Notes", c.Notes},
	}, func(l list) bool { return len(l.items) == 0 })
}

// byPoint gives each run of cells at one point a line.
func byPoint(cells []Cell) []string {
	var lines []string
	for i, cell := range cells {
		if i > 0 && cells[i-1].Key() == cell.Key() {
			lines[len(lines)-1] += ", " + cell.Variant
		} else {
			lines = append(lines, cell.Key().String()+": "+cell.Variant)
		}
	}
	return lines
}

// WriteMarkdown writes c for a pull request: the verdict first, and the cells
// that did not change folded away.
func WriteMarkdown(w io.Writer, c *Comparison) error {
	var b strings.Builder
	fmt.Fprintf(&b, "**%s**\n\n", text.Markdown(c.Explanation))
	if c.hasSides() {
		fmt.Fprintf(&b, "- Old: %s\n- New: %s\n\n", text.Markdown(Build(c.Old)), text.Markdown(Build(c.New)))
	}
	columns := append(c.columns(), text.Left("point"))
	notable, same := text.NewTable(columns...), text.NewTable(columns...)
	for _, change := range c.Changes {
		table := notable
		if change.worst() == Same && !c.unprovedGain(change) {
			table = same
		}
		table.Add(append(c.row(change), curveTitle(change.Point))...)
	}
	if len(c.Changes) > 0 {
		fmt.Fprintf(&b, "%s\n\n", c.tally())
	}
	if len(notable.Rows) > 0 {
		fmt.Fprintln(&b, notable.Markdown())
	}
	if len(same.Rows) > 0 {
		fmt.Fprintf(&b, "<details><summary>%d same</summary>\n\n%s\n</details>\n\n", len(same.Rows), same.Markdown())
	}
	for _, l := range c.lists() {
		fmt.Fprintf(&b, "%s:\n\n", l.title)
		for _, item := range l.items {
			fmt.Fprintf(&b, "- %s\n", text.Markdown(item))
		}
		b.WriteByte('\n')
	}
	_, err := io.WriteString(w, b.String())
	return err
}

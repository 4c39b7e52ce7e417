package gate

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/atomstress/atomstress/internal/compare"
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

var columns = []string{"status", "change", "95% interval", "against", "old/s", "new/s", "workers", "variant"}

func row(c compare.Change, threshold float64) []string {
	status, interval, against := string(c.Status), text.None, cmp.Or(c.Against, "raw")
	switch {
	case c.Unsettled:
		status = "unsettled"
	case unprovedGain(c, threshold):
		status = "unsettled gain"
	case c.Confirmed:
		status += ", confirmed"
	case c.More > 0 && !math.IsInf(c.More, 1):
		status += fmt.Sprintf(", needs %.0fx", c.More)
	}
	if c.Bounded() {
		interval = text.Percent(c.Low) + " to " + text.Percent(c.High)
	}
	if c.Rebuilt {
		against = "rebuilt"
	}
	return []string{status, text.Percent(c.Value), interval, against, text.SI(c.OldRate), text.SI(c.NewRate), strconv.Itoa(c.Workers), c.Variant}
}

// unprovedGain reports a cell that passes, but that nobody would call the same.
func unprovedGain(c compare.Change, threshold float64) bool {
	return c.Status == compare.Same && c.Value > threshold
}

func tally(c *compare.Comparison) string {
	gains, unsettled := 0, ""
	for _, change := range c.Changes {
		if unprovedGain(change, c.Threshold) {
			gains++
			unsettled = ", " + text.Count(gains, "unsettled gain")
		}
	}
	return fmt.Sprintf("%d slower, %d unsure, %d same, %d faster%s.",
		c.Count(compare.Slower), c.Count(compare.Unsure), c.Count(compare.Same)-gains, c.Count(compare.Faster), unsettled)
}

type list struct {
	title string
	items []string
}

// lists returns those of the lists that have something in them.
func lists(c *compare.Comparison) []list {
	var differences []string
	for _, d := range c.Differences {
		differences = append(differences, fmt.Sprintf("%s: was %s, is %s", d.Name, d.Old, d.New))
	}
	return slices.DeleteFunc([]list{
		{"Only in the old result", byPoint(c.OnlyOld)},
		{"Only in the new result", byPoint(c.OnlyNew)},
		{"The set-ups differ", differences},
		{"Notes", c.Notes},
	}, func(l list) bool { return len(l.items) == 0 })
}

// byPoint gives each run of cells at one point a line.
func byPoint(cells []compare.Cell) []string {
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

func escaped(cells []string) []string {
	safe := make([]string, len(cells))
	for i, cell := range cells {
		safe[i] = text.Markdown(cell)
	}
	return safe
}

// hasSides is false for the verdict that there was nothing to compare with.
func hasSides(c *compare.Comparison) bool { return c.Old.Format != 0 }

// WriteMarkdown writes c for a pull request: the verdict first, and the cells
// that did not change folded away.
func WriteMarkdown(w io.Writer, c *compare.Comparison) error {
	var b strings.Builder
	fmt.Fprintf(&b, "**%s**\n\n", text.Markdown(c.Explanation))
	if hasSides(c) {
		fmt.Fprintf(&b, "- Old: %s\n- New: %s\n\n", text.Markdown(Build(c.Old)), text.Markdown(Build(c.New)))
	}
	var notable, same strings.Builder
	for _, change := range c.Changes {
		rows := &notable
		if change.Status == compare.Same && !unprovedGain(change, c.Threshold) {
			rows = &same
		}
		fmt.Fprintf(rows, "| %s |\n", strings.Join(escaped(append(row(change, c.Threshold), curveTitle(change.Point))), " | "))
	}
	head := "| " + strings.Join(columns, " | ") + " | point |\n|---|--:|--:|---|--:|--:|--:|---|---|\n"
	if len(c.Changes) > 0 {
		fmt.Fprintf(&b, "%s\n\n", tally(c))
	}
	if notable.Len() > 0 {
		fmt.Fprintf(&b, "%s%s\n", head, &notable)
	}
	if same.Len() > 0 {
		fmt.Fprintf(&b, "<details><summary>%d same</summary>\n\n%s%s\n</details>\n\n", strings.Count(same.String(), "\n"), head, &same)
	}
	for _, l := range lists(c) {
		fmt.Fprintf(&b, "%s:\n\n- %s\n\n", l.title, strings.Join(escaped(l.items), "\n- "))
	}
	_, err := io.WriteString(w, b.String())
	return err
}

package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/report"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/plots"
	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/sweep"
)

// Without --full, all that a sweep prints on both streams fits one screen.
const (
	screenLines = 40
	// openingLines is the time budget, and the progress where it is not redrawn.
	openingLines = 4
	warningLines = 8
)

// presenter prints a sweep's warnings as they come, and then its result.
type presenter struct {
	*app
	full bool
	// started is set once the warnings that were known beforehand, which come in order of
	// importance, are printed. Later ones are about the figures, and none is withheld.
	started bool
	// warned counts lines, and withheld the warnings for which none were left.
	warned, withheld int
}

func (p *presenter) warn(warning string) {
	if p.full {
		p.warnf("%s", text.Plain(warning))
		return
	}
	lines := report.Paragraph("warning: "+warning, 4)
	if !p.started && (p.withheld > 0 || p.warned+len(lines) > warningLines) {
		p.withheld++
		return
	}
	p.warned += len(lines)
	fmt.Fprintln(p.stderr, strings.Join(lines, "\n"))
}

func (p *presenter) present(r *results.Result, spent, timed time.Duration, dir sweepDir) error {
	summary := analysis.Summarize(r)
	var drawn []string
	var undrawn error
	if dir.plots != "" {
		drawn, undrawn = plots.Write(dir.plots, []*analysis.Summary{summary}, plots.Options{})
	}
	closing := []string{""}
	if doubts := report.Doubts(summary); doubts != "" {
		closing = append(closing, report.Paragraph("doubts: "+doubts, 2)...)
	}
	if p.withheld > 0 {
		closing = append(closing, fmt.Sprintf("warning: %s did not fit here; the command below prints all", text.Count(p.withheld, "more warning")))
	}
	closing = append(closing, fmt.Sprintf("measured for %v, %.0f%% of it in the workloads", spent.Round(10*time.Millisecond), 100*timed.Seconds()/spent.Seconds()))
	closing = append(closing, p.files(dir, drawn)...)

	var err error
	if p.full {
		err = report.Table(p.stdout, summary)
	} else {
		err = report.Brief(p.stdout, summary, screenLines-openingLines-p.warned-len(closing))
	}
	fmt.Fprintln(p.stderr, strings.Join(closing, "\n"))
	return errors.Join(err, undrawn)
}

// files never cuts a path or a command short, however wide it is.
func (p *presenter) files(dir sweepDir, drawn []string) []string {
	lines := []string{"wrote " + text.Plain(dir.file(results.FileName))}
	if p.full {
		for _, path := range drawn {
			lines = append(lines, "wrote "+text.Plain(path))
		}
		return lines
	}
	var names []string
	for _, path := range drawn {
		names = append(names, filepath.Base(path))
	}
	if len(names) > 0 {
		lines = append(lines, report.Paragraph("and beside it "+text.List(names), 1)...)
	}
	return append(lines, "in full: "+text.Plain(text.Shell("atomstress", "export", dir.path, "--format", "table")))
}

// watch has p print the warnings of the sweep that config describes.
func (p *presenter) watch(config *sweep.Config, progress *progress) {
	config.Warn = func(warning string) {
		progress.clear()
		p.warn(warning)
	}
}

package report

import (
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/command"
	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/plots"
)

//go:embed page.html
var pageSource string

// drawnMetrics get figures. The other metrics are in the tables.
var drawnMetrics = []string{"failed-cas", "parks", "p99", "fairness"}

type page struct {
	Title       string
	Results     []result
	Comparisons []comparison
	// Opening is the picture of the first finding, and Figures the others.
	Opening, Figures, Metrics []plots.Figure
	Machines                  *text.Table
	Key                       string
	Warnings                  int
}

type result struct {
	Label string
	// Finding opens the page, with Next under it. Rest is folded away.
	Finding            analysis.Finding
	Next, Rest         []analysis.Finding
	Doubts             string
	Warnings, Commands []string
	// Replay is empty if the result records no plan.
	Replay string
	Curves []curve
	Loads  []loadCurve
}

type curve struct {
	Title                      string
	Throughput, Roles, Metrics table
}

type loadCurve struct {
	Title  string
	Tables []table
}

type comparison struct {
	*compare.Comparison
	Against string
	Detail  string
	Figures []plots.Figure
}

// HTML writes one page for some results, and for comparisons of them if any. It
// needs no network and runs no script.
func HTML(w io.Writer, summaries []*analysis.Summary, comparisons []*compare.Comparison) error {
	p := page{Machines: machines(summaries...), Key: key(summaries...)}
	var labels []string
	for _, s := range summaries {
		labels = append(labels, s.Label)
		p.Results = append(p.Results, describe(s))
		p.Warnings += len(s.Warnings)
	}
	p.Title = text.List(labels)
	for _, c := range comparisons {
		var detail strings.Builder
		if err := compare.WriteText(&detail, c); err != nil {
			return err
		}
		figures, err := plots.DrawComparison(c, "svg")
		if err != nil {
			return err
		}
		p.Comparisons = append(p.Comparisons, comparison{c, compare.Build(c.New) + " against " + compare.Build(c.Old), detail.String(), figures})
	}
	if err := p.draw(summaries); err != nil {
		return err
	}
	// Parsed here, so that the processes that measure do not pay for it at start.
	layout, err := template.New("page").Funcs(template.FuncMap{"plain": text.Plain, "source": imageSource, "table": tableMarkup}).Parse(pageSource)
	if err != nil {
		return err
	}
	return layout.Execute(w, p)
}

func describe(s *analysis.Summary) result {
	findings := analysis.Findings(s)
	shown := min(len(findings), 4)
	r := result{Label: s.Label, Finding: findings[0], Next: findings[1:shown], Rest: findings[shown:], Doubts: Doubts(s), Warnings: s.Warnings}
	if plan := s.Header.Plan; len(plan.Experiments) > 0 && !plan.Sequential {
		// A sweep runs no shell command that it only read in a file.
		r.Replay = text.Shell(append([]string{"atomstress", "sweep", "--plan", "result.jsonl"}, command.Flags(plan.Programs)...)...)
		if plan.Programs == nil {
			r.Commands = sweepCommands(plan)
		}
	}
	for _, c := range s.Curves {
		if len(c.Variants) > 0 {
			r.Curves = append(r.Curves, curve{c.Title, throughputTable(c), roleTable(c), metricTable(s, c)})
		}
	}
	for _, c := range s.Loads {
		r.Loads = append(r.Loads, loadCurve{c.Title, responseTables(c)})
	}
	return r
}

func (p *page) draw(summaries []*analysis.Summary) (err error) {
	sizes := make([]int, len(summaries))
	for i, s := range summaries {
		sizes[i] = s.Header.Machine.CPUs
	}
	o := plots.Options{Format: "svg", PerCPU: len(summaries[0].Curves) > 0 && slices.Min(sizes) > 0 && slices.Min(sizes) < slices.Max(sizes)}
	if p.Figures, err = plots.Draw(summaries, o); err != nil {
		return err
	}
	p.Opening, p.Figures = pictureOf(p.Results[0].Finding, p.Figures)
	for _, metric := range analysis.Metrics() {
		has := func(s *analysis.Summary) bool {
			return slices.ContainsFunc(s.Curves, func(c analysis.Curve) bool { return c.Has(metric) })
		}
		if o.Metric = metric.Name; slices.Contains(drawnMetrics, metric.Name) && slices.ContainsFunc(summaries, has) {
			figures, err := plots.Draw(summaries, o)
			if err != nil {
				return err
			}
			p.Metrics = append(p.Metrics, figures...)
		}
	}
	return nil
}

// pictureOf picks the figure that answers a preset's question, or else the first
// of the finding's scenario, and its heat map if it has one.
func pictureOf(finding analysis.Finding, figures []plots.Figure) (picked, others []plots.Figure) {
	for _, scenario := range []string{"", finding.Curve.Scenario} {
		if picked = slices.DeleteFunc(slices.Clone(figures), func(f plots.Figure) bool { return f.Scenario != scenario }); len(picked) > 0 {
			break
		}
	}
	if len(picked) > 1 {
		maps := slices.DeleteFunc(slices.Clone(picked[1:]), func(f plots.Figure) bool { return !strings.HasSuffix(f.Name, "-map.svg") })
		picked = append(picked[:1], maps...)
	}
	return picked, slices.DeleteFunc(figures, func(f plots.Figure) bool {
		return slices.ContainsFunc(picked, func(p plots.Figure) bool { return p.Name == f.Name })
	})
}

// tableMarkup is safe, since the table escapes its cells.
func tableMarkup(t *text.Table) template.HTML { return template.HTML(t.HTML()) }

// imageSource is safe as a URL whatever the figure holds, since it is all base64.
func imageSource(f plots.Figure) template.URL {
	return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(f.Data))
}

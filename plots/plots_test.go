package plots

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"image/png"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/preset"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

func summariesOf(specs ...testutil.Spec) (summaries []*analysis.Summary) {
	for _, spec := range specs {
		spec.Rounds = 1
		summaries = append(summaries, analysis.Summarize(spec.Result()))
	}
	return summaries
}

// figureTexts parses an SVG, and returns each piece of text in it.
func figureTexts(svg []byte) (texts []string, err error) {
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if err == io.EOF {
			return texts, nil
		} else if err != nil {
			return nil, err
		}
		if data, ok := token.(xml.CharData); ok && len(bytes.TrimSpace(data)) > 0 {
			texts = append(texts, string(data))
		}
	}
}

func drawnAsSVG(t *testing.T, o Options, specs ...testutil.Spec) (names []string, texts map[string][]string) {
	t.Helper()
	o.Format = "svg"
	figures, err := Draw(summariesOf(specs...), o)
	if err != nil {
		t.Fatal(err)
	}
	texts = map[string][]string{}
	for _, f := range figures {
		names = append(names, f.Name)
		if texts[f.Name], err = figureTexts(f.Data); err != nil {
			t.Fatal(err)
		}
	}
	return names, texts
}

func count(texts []string, want string) int {
	return len(slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text != want }))
}

func wantTexts(t *testing.T, texts []string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, want) }) {
			t.Errorf("no %q among %q", want, texts)
		}
	}
}

func TestAServerFigureSaysWhatItShows(t *testing.T) {
	spec := testutil.Server(1)
	spec.Header.Label, spec.Header.Machine.TotalCPUs = "<b>&\"=1+1\x01", 384
	names, texts := drawnAsSVG(t, Options{}, spec)
	if !slices.Equal(names, []string{"fetch-or.svg", "lwlock.svg", "bufstate.svg"}) {
		t.Fatalf("got %q", names)
	}
	wantTexts(t, texts["lwlock.svg"], `<b>&"=1+1\x01`, "using 144 of 384 CPUs, 4 of 4 sockets", "reads=90", "tuned", "ratio to reread",
		"operations per second", "10M", "432", "2 sockets", "all threads", "workers > CPUs", "12 runs")
	wantTexts(t, texts["fetch-or.svg"], "operations per second (log scale)", "20M")
	if all := strings.Join(texts["lwlock.svg"], "|"); strings.Contains(all, "sched=") || strings.Contains(all, "think=") {
		t.Errorf("defaults are named in %s", all)
	}
	if slices.Contains(texts["lwlock.svg"], results.Yardstick) {
		t.Error("the reference workload is drawn as a variant")
	}
}

func TestPanelsSpillIntoNumberedFiles(t *testing.T) {
	spec := testutil.Small(1)
	e := &spec.Header.Plan.Experiments[0]
	e.Params["reads"] = []string{"0", "50", "90"}
	for _, test := range []struct{ places, files int }{{2, 1}, {3, 2}, {4, 3}} {
		e.Places = []string{"cores", "spread", "compact", "none"}[:test.places]
		names, texts := drawnAsSVG(t, Options{}, spec)
		if !slices.Equal(names, append([]string{"lwlock.svg", "lwlock-2.svg", "lwlock-3.svg"}[:test.files], "lwlock-placements.svg", "lwlock-placements-2.svg", "lwlock-placements-3.svg", "lwlock-map.svg")) {
			t.Errorf("%d placements gave %q", test.places, names)
		}
		wantTexts(t, texts[names[test.files-1]], "reads=90", "place=cores", "place=spread")
		wantTexts(t, texts["lwlock-placements.svg"], "ratio to place=cores", "tuned place=spread")
	}
}

func TestSeveralMachines(t *testing.T) {
	small := testutil.Small(1)
	small.Header.Label = "laptop"
	small.Header.Plan.Experiments[0].Params = testutil.Server(1).Header.Plan.Experiments[1].Params
	_, texts := drawnAsSVG(t, Options{}, small, testutil.Server(1))
	if got := texts["lwlock.svg"]; count(got, "ratio to reread") != 2 || count(got, "40M") != 2 || count(got, "laptop") != 1 || count(got, "2 sockets") != 1 {
		t.Errorf("want a panel for each, on the laptop's scale, and got %q", got)
	}
	_, texts = drawnAsSVG(t, Options{Overlay: true}, small, testutil.Server(1))
	wantTexts(t, texts["lwlock.svg"], "laptop", "all 2 CPUs", "all 144 CPUs")
	_, texts = drawnAsSVG(t, Options{PerCPU: true}, small, testutil.Server(1))
	wantTexts(t, texts["lwlock.svg"], "workers per CPU", "0.5", "workers > CPUs")
}

func TestOneWorkerCountDrawsBars(t *testing.T) {
	spec := testutil.Small(1)
	spec.Header.Plan.Experiments[0].Counts, spec.Drift, spec.RunNoise, spec.Jitter, spec.Runs = []int{1}, 0, 0, 0, 1
	_, texts := drawnAsSVG(t, Options{}, spec)
	wantTexts(t, texts["lwlock.svg"], "with 1 worker", "40.0M", "reference", "1.000×", "no intervals")
}

func TestEveryMetricDrawsOrIsUnavailable(t *testing.T) {
	spec := testutil.Small(1)
	spec.Profiles = true
	for _, m := range analysis.Metrics() {
		if slices.Contains([]string{"cycles", "cache-misses", "socket-fairness", "allocs", "alloc-bytes", "hit-rate", analysis.CommandCPU, analysis.PeakMemory}, m.Name) {
			if _, err := Draw(summariesOf(spec), Options{Metric: m.Name}); !errors.Is(err, ErrAbsent) {
				t.Errorf("%s gave %v", m.Name, err)
			}
			continue
		}
		_, texts := drawnAsSVG(t, Options{Metric: m.Name}, spec)
		wantTexts(t, texts["lwlock-"+m.Name+".svg"], m.Of(analysis.OperationTime).Title)
	}
}

func TestTheThreadPresetShowsThePublishedGain(t *testing.T) {
	_, texts := drawnAsSVG(t, Options{}, testutil.Thread(1))
	wantTexts(t, texts["thread-gain.svg"], "published in 2017", "gcc (the patch)", "select-only (control)", "clients per hardware thread", "+15%")
}

func TestPublishedFiguresMatchTheirSource(t *testing.T) {
	data, err := os.ReadFile(testutil.Shared(t, "data/thread-4-socket.csv"))
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	published := preset.Of(results.Plan{Preset: "thread"})[0].Question.Published.Curve
	if err != nil || len(rows) != len(published)+1 {
		t.Fatal(len(rows), err)
	}
	for i, p := range published {
		if got, want := fmt.Sprintf("%d,%.0f,%.0f", p.Workers, p.Before, p.After), strings.Join(rows[i+1], ","); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestScenarioNamesStayInsideTheDirectory(t *testing.T) {
	spec := testutil.Small(1)
	e := spec.Header.Plan.Experiments[0]
	e.Counts, spec.Header.Plan.Experiments = []int{1}, nil
	for _, e.Scenario = range []string{"../up", "/abs", "a/b", "A_b", ".."} {
		spec.Header.Plan.Experiments = append(spec.Header.Plan.Experiments, e)
	}
	dir := filepath.Join(t.TempDir(), "out")
	paths, err := Write(dir, summariesOf(spec), Options{Format: "svg"})
	inside, _ := os.ReadDir(dir)
	if err != nil || len(paths) != 5 || len(inside) != 5 || filepath.Base(paths[3]) != "A_b-2.svg" {
		t.Errorf("got %q, %v", paths, err)
	}
}

func TestPNGIsSharpAndHoldsEachVariantsColour(t *testing.T) {
	figures, err := Draw(summariesOf(testutil.Small(1)), Options{})
	if err != nil {
		t.Fatal(err)
	}
	image, err := png.Decode(bytes.NewReader(figures[0].Data))
	if err != nil || image.Bounds().Dx() < 1800 {
		t.Fatal(image.Bounds(), err)
	}
	for variant, p := range variantPens([]string{"hoisted", "tuned"}) {
		wantRed, _, wantBlue, _ := p.color.RGBA()
		found := false
		for y := image.Bounds().Dy() / 3; y < image.Bounds().Dy() && !found; y++ { // below the legend
			for x := range image.Bounds().Dx() {
				red, _, blue, _ := image.At(x, y).RGBA()
				found = found || red == wantRed && blue == wantBlue
			}
		}
		if !found {
			t.Errorf("%s was not drawn", variant)
		}
	}
}

func TestPensAreDistinctAndStable(t *testing.T) {
	variants := slices.Clone(housePens)
	for i := range 30 {
		variants = append(variants, fmt.Sprint("custom", i))
	}
	pens, seen := variantPens(variants), map[string]string{}
	for name, p := range pens {
		if look := fmt.Sprint(p); seen[look] != "" {
			t.Errorf("%s looks like %s", name, seen[look])
		} else {
			seen[look] = name
		}
	}
	for _, name := range housePens {
		if alone := variantPens([]string{name})[name]; alone.color != pens[name].color || alone.marker != pens[name].marker {
			t.Errorf("%s changes with its company", name)
		}
	}
}

func TestWaitsAndWholeOperationsGetFiguresOfTheirOwn(t *testing.T) {
	spec := testutil.Small(1)
	spec.Profiles = true
	r := spec.Result()
	for i, p := range r.Profiles {
		r.Profiles[i].Wait = p.Variant != "tuned"
	}
	figures, err := Draw([]*analysis.Summary{analysis.Summarize(r)}, Options{Format: "svg", Metric: "p99"})
	if err != nil || len(figures) != 2 || figures[0].Title != "lwlock: p99 wait" || figures[1].Title != "lwlock: p99 operation time" {
		t.Fatalf("got %d figures, %v", len(figures), err)
	}
}

// A dense map is painted as one image, and a sparse one tile by tile.
func TestAHeatMapGetsLighterWithItsValues(t *testing.T) {
	for _, side := range []int{4, 384} {
		labels := make([]string, side)
		data, err := HeatMap{Rows: labels, Columns: labels, High: 3, Cell: func(_, column int) (float64, string) { return float64(4 * column / side), "" }}.PNG()
		if err != nil {
			t.Fatal(err)
		}
		picture, err := png.Decode(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		size, last := picture.Bounds().Size(), uint32(0)
		for quarter := range 4 {
			_, green, _, _ := picture.At(size.X*(3+4*quarter)/20, size.Y*5/11).RGBA()
			if quarter > 0 && green < last+0x800 || green == 0xffff {
				t.Errorf("of %d columns, quarter %d has green %#x after %#x", side, quarter, green, last)
			}
			last = green
		}
	}
}

// crossing has tuned overtake reread from spin=100 on, with several workers.
func crossing() testutil.Spec {
	spec := testutil.Small(1)
	spec.Drift, spec.RunNoise, spec.Jitter = 0, 0, 0
	e := &spec.Header.Plan.Experiments[0]
	e.Variants, e.Counts, e.Params["spin"] = []string{"reread", "tuned:wakeup=once"}, []int{1, 4}, []string{"100", "1", "10"}
	spec.Rate = func(p results.Point, variant string) float64 {
		if variant == "reread" || p.Workers == 1 {
			return 6e6
		}
		return map[string]float64{"1": 2e6, "10": 5e6, "100": 9e6}[p.Params["spin"]]
	}
	return spec
}

func TestAParameterAsTheAxis(t *testing.T) {
	names, texts := drawnAsSVG(t, Options{X: "spin"}, crossing())
	if !slices.Equal(names, []string{"lwlock-by-spin.svg", "lwlock-map-by-spin.svg"}) {
		t.Fatal(names)
	}
	wantTexts(t, texts[names[0]], "spin (log scale)", "workers=4", "tuned:wakeup=once")
	if got := strings.Join(texts[names[1]], "|"); !strings.Contains(got, "|tie|tie|tie|+200%|+20%|+50%|workers=1|workers=4|1|10|100|spin|") {
		t.Error(got)
	}
	_, texts = drawnAsSVG(t, Options{Variants: []string{"tuned:wakeup=once"}, Title: "Mine"}, crossing())
	if got := strings.Join(texts["lwlock-map.svg"], "|"); !strings.HasPrefix(got, "Mine|") || !strings.Contains(got, "|6.00M|9.00M|6.00M|2.00M|6.00M|5.00M|spin=100|spin=1|") || count(texts["lwlock.svg"], "reread") > 0 {
		t.Error(got)
	}
	alone := crossing()
	alone.Header.Plan.Experiments[0].Counts = []int{4}
	_, texts = drawnAsSVG(t, Options{}, alone)
	wantTexts(t, texts["lwlock.svg"], "spin (log scale)")

	for want, o := range map[string]Options{"per-cpu, spin, workers": {X: "reads"}, "reread, tuned:wakeup=once": {Variants: []string{"tuned"}}, "--overlay": {Overlay: true}, "300 to 8000": {Width: 900}} {
		if _, err := Draw(summariesOf(crossing()), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %v", o, err)
		}
	}
}

func TestSizeAndCharactersBeyondTheFont(t *testing.T) {
	spec := testutil.Small(1)
	for label, size := range map[string][2]int{"Zürich": {701, 333}, "東京": {300, 499}} {
		spec.Header.Label = label
		figures, err := Draw(summariesOf(spec), Options{Width: size[0], Height: size[1]})
		if err != nil {
			t.Fatal(err)
		}
		got, err := png.DecodeConfig(bytes.NewReader(figures[0].Data))
		if err != nil || [2]int{got.Width, got.Height} != size || strings.Contains(figures[0].Warning, "svg") != (label == "東京") {
			t.Errorf("%s: %dx%d, %v, warning %q", label, got.Width, got.Height, err, figures[0].Warning)
		}
		figures, _ = Draw(summariesOf(spec), Options{Format: "svg", Width: size[0], Height: size[1]})
		if svg := string(figures[0].Data); !strings.Contains(svg, label) || !strings.Contains(svg, fmt.Sprintf(`<svg width="%d" height="%d" viewBox`, size[0], size[1])) {
			t.Errorf("%s: %.300s", label, svg)
		}
	}
}

// Flat data, zeros, holes, single points and extremes are what make axes panic.
func TestAnyReadableResultDraws(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var summaries []*analysis.Summary
		values := rapid.SliceOfN(rapid.SampledFrom([]string{"0", "0s", "-1", "1", "1000", "1us", "name", ""}), 1, 3).Draw(t, "values")
		for range rapid.IntRange(1, 2).Draw(t, "results") {
			r := &results.Result{}
			r.Header.Machine.CPUs = rapid.SampledFrom([]int{1, 2, 8192}).Draw(t, "cpus")
			r.Header.Plan.Preset = "thread"
			r.Header.Plan.Boundaries = []results.Boundary{{Workers: rapid.IntRange(-1, 9).Draw(t, "boundary"), Name: "b"}}
			for range rapid.IntRange(0, 24).Draw(t, "series") {
				r.Series = append(r.Series, results.Series{
					Run:     rapid.IntRange(0, 1).Draw(t, "run"),
					Point:   results.Point{Scenario: "pgbench", Params: map[string]string{"n": rapid.SampledFrom(values).Draw(t, "n")}, Workers: rapid.SampledFrom([]int{1, 2, 8192}).Draw(t, "workers")},
					Variant: rapid.SampledFrom([]string{"reread", "gcc", results.Yardstick}).Draw(t, "variant"),
					Ops:     []uint64{rapid.SampledFrom([]uint64{0, 1, 1000, math.MaxUint64}).Draw(t, "ops")},
					NS:      []int64{rapid.SampledFrom([]int64{1e9, 1, math.MaxInt64}).Draw(t, "ns")},
				})
			}
			summaries = append(summaries, analysis.Summarize(r))
			analysis.Findings(summaries[len(summaries)-1])
		}
		o := Options{Format: "svg", PerCPU: rapid.Bool().Draw(t, "per CPU"), Overlay: len(summaries) > 1 && rapid.Bool().Draw(t, "overlay")}
		if len(stopsOn(summaries, "pgbench", "n")) > 1 && rapid.Bool().Draw(t, "by n") {
			o.X = "n"
		}
		figures, err := Draw(summaries, o)
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range figures {
			if _, err := figureTexts(f.Data); err != nil || bytes.Contains(f.Data, []byte("NaN")) || bytes.Contains(f.Data, []byte("Inf")) {
				t.Fatalf("%s is not sound: %v", f.Name, err)
			}
		}
	})
}

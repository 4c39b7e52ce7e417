package report

import (
	"bytes"
	"context"
	"encoding/json"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/atomstress/atomstress/analysis"
	"github.com/atomstress/atomstress/internal/compare"
	"github.com/atomstress/atomstress/internal/testutil"
	"github.com/atomstress/atomstress/results"
)

const awkwardHTML = `<b>&"=1+1`

// awkwardPage has two machines and a regression, and awkward in every kind of text.
func awkwardPage(t *testing.T) string {
	t.Helper()
	spec := testutil.Small(1)
	spec.Profiles, spec.Header.Label, spec.Header.Machine.Kernel = true, awkwardHTML, awkwardHTML
	e := &spec.Header.Plan.Experiments[0]
	e.Scenario, e.Unit, e.Variants[1], e.Params["reads"] = awkwardHTML, awkwardHTML, awkwardHTML, []string{awkwardHTML}
	old := spec.Result()
	spec.Rate = func(p results.Point, variant string) float64 {
		if variant == "tuned" {
			return testutil.Small(1).Rate(p, variant) / 2
		}
		return testutil.Small(1).Rate(p, variant)
	}
	new := spec.Result()
	new.Warnings, new.Series[0].Doubts = []results.Warning{{Text: awkwardHTML}}, []string{awkwardHTML}
	spec.Header.Label, spec.Header.Machine.CPUs = "larger", 4
	var page strings.Builder
	summaries := []*analysis.Summary{analysis.Summarize(new), analysis.Summarize(spec.Result())}
	if err := HTML(&page, summaries, []*compare.Comparison{compare.Results(old, new, compare.Options{})}); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestPageNeedsNothingOutsideItself(t *testing.T) {
	page := awkwardPage(t)
	for _, link := range regexp.MustCompile(`(?:src|href)="([^"]*)"`).FindAllStringSubmatch(page, -1) {
		if anchor, local := strings.CutPrefix(link[1], "#"); local && !strings.Contains(page, `id="`+anchor+`"`) || !local && !strings.HasPrefix(link[1], "data:image/") {
			t.Errorf("the page refers to %.60s", link[1])
		}
	}
	if strings.Contains(page, "<b>") || strings.Contains(page, "<script") {
		t.Error("text became markup")
	}
}

// inspector loads the page in a frame, and writes down what the browser made of it.
const inspector = `<iframe src="report.html" width="1100" onload="
	const page = this.contentDocument, all = selector => [...page.querySelectorAll(selector)];
	document.body.textContent = JSON.stringify({
		Title: page.title, Headings: all('h2').map(h => h.textContent), Text: page.body.textContent,
		Bold: all('b').length, ImageWidths: all('img').map(image => image.naturalWidth),
		Overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth})"></iframe>`

func TestPageInChromium(t *testing.T) {
	testutil.Long(t)
	chromium, dir := testutil.Program(t, "chromium"), t.TempDir()
	for name, content := range map[string]string{"report.html": awkwardPage(t), "inspector.html": inspector} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	args := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--allow-file-access-from-files", "--user-data-dir=" + filepath.Join(dir, "profile"), "--dump-dom"}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, chromium, append(args, "file://"+filepath.Join(dir, "inspector.html"))...).Output()
	if err != nil {
		t.Fatal(err)
	}
	var seen struct {
		Title, Text    string
		Headings       []string
		ImageWidths    []int
		Bold, Overflow int
	}
	_, body, _ := bytes.Cut(dom, []byte("<body>"))
	if err := json.NewDecoder(strings.NewReader(html.UnescapeString(string(body)))).Decode(&seen); err != nil {
		t.Fatalf("%v in %.300s", err, dom)
	}
	if seen.Title != "atomstress: "+awkwardHTML+" and larger" || seen.Bold != 0 || seen.Overflow != 0 {
		t.Errorf("title %q, %d bold elements, %d pixels too wide", seen.Title, seen.Bold, seen.Overflow)
	}
	if !slices.Equal(seen.Headings, []string{"More plots", "Tables", "Machine", "Warnings", "Reproduce", "Comparison"}) {
		t.Errorf("got the sections %q", seen.Headings)
	}
	if len(seen.ImageWidths) != 2+len(drawnMetrics) || slices.Contains(seen.ImageWidths, 0) {
		t.Errorf("the images have widths %v", seen.ImageWidths)
	}
	for _, want := range []string{"tuned trails reread", "atomstress sweep '" + awkwardHTML + "'", "doubt 1: " + awkwardHTML, "slower", "p99.9 latency"} {
		if !strings.Contains(seen.Text, want) {
			t.Errorf("the page does not show %s", want)
		}
	}
}

func TestPageOpensWithTheFindingAndItsPicture(t *testing.T) {
	lockOnly := testutil.Server(1)
	lockOnly.Profiles, lockOnly.Rate = false, func(p results.Point, variant string) float64 {
		if p.Scenario == "bufstate" && variant == "tuned" {
			return 2e6
		}
		return 1e6
	}
	thread := testutil.Thread(1)
	thread.Profiles = false
	for want, spec := range map[string]testutil.Spec{`bufstate: use tuned [^<]*</p>\s*<img alt="bufstate`: lockOnly, `Answer: [^<]*</p>\s*<img alt="The 2017 patch`: thread} {
		spec.Rounds = 1
		var page strings.Builder
		if err := HTML(&page, []*analysis.Summary{analysis.Summarize(spec.Result())}, nil); err != nil {
			t.Fatal(err)
		}
		if opening, _, _ := strings.Cut(page.String(), "src="); !regexp.MustCompile(want).MatchString(opening) || strings.Contains(opening, "<li>") {
			t.Errorf("the page opens with %s", opening[strings.Index(opening, "<body>"):])
		}
	}
}

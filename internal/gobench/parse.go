// Package gobench parses what go test -bench prints, with or without -v and -json.
//
// It does not use benchfmt, which is for files in the benchmark format: go test
// also prints failures, and lets a benchmark's own output split a result in two.
package gobench

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/atomstress/atomstress/internal/sys"
)

// Output is all that one or more invocations of go test printed.
type Output struct {
	Results []Result
	// Missing says, in sentences, which results were begun and never finished.
	Missing []string
	// Guesses says where the text could have been read in another way.
	Guesses []string
}

// Result is one repeat of one benchmark.
type Result struct {
	Line int
	// Name lacks "Benchmark" and the suffix for Procs, which is GOMAXPROCS.
	Name       string
	Procs      int
	Iterations int64
	// Values is by unit, such as "ns/op".
	Values map[string]float64
	// Config holds the "key: value" lines in force, such as pkg. Results share it.
	Config map[string]string
}

// Failure is the error for a run that failed, panicked or was killed.
type Failure struct {
	Line int
	Text string
}

func (f *Failure) Error() string {
	return fmt.Sprintf("line %d: the benchmarks failed with %.200q; mend that, and run them again", f.Line, strings.Join(strings.Fields(f.Text), " "))
}

var (
	// go test pads a name and ends it with a tab, and only then runs the benchmark.
	paddedName  = regexp.MustCompile(`Benchmark\S* *\t|^Benchmark\S*  `)
	bareName    = regexp.MustCompile(`^Benchmark(\P{Ll}\S*)?$`)
	lateFigures = regexp.MustCompile(`\d+(\t *[^\s\d]*[\d.]*\S* \S+)+\s*$`)
	configLine  = regexp.MustCompile(`^(\p{Ll}[^\s\p{Lu}:]*):(?:\s+(.*))?$`)
	testLog     = regexp.MustCompile(`^\s+\S+\.go:\d+: `)

	failed = regexp.MustCompile(`--- FAIL: |^FAIL(:.*|\t.*| +\S+ +[\d\[].*)?$`)
	// A benchmark may log these words and still pass.
	crashed = regexp.MustCompile(`^(panic: |fatal error: |exit status [1-9]|signal: |SIG[A-Z]+: |\*\*\* Test killed|WARNING: DATA RACE)`)
	passed  = regexp.MustCompile(`^(PASS$|ok\s+\S+\s+[\d(])`)
)

type parser struct {
	Output
	line int
	// streams has one for each package of go test -json, and "" for plain text.
	streams map[string]*stream
	// labels holds the keys that were set outside any package's output.
	labels map[string]string
	// announced holds the names that -v printed, which have no suffix.
	announced map[benchmark]bool
	// failure is the first that was met.
	failure *Failure
}

// stream is the state of one package's output.
type stream struct {
	// partial is the start of a line, from an event of -json.
	partial string
	// header holds goos, goarch, pkg and cpu, and local the package's other keys.
	header, local map[string]string
	// config is all the keys in force, or nil if one has changed.
	config map[string]string
	// open is true from a package's header to its verdict.
	open, verbose, everPassed bool
	// awaited is a name, from line awaitedAt, whose figures have not come yet.
	awaited   string
	awaitedAt int
	crash     *Failure
}

// Parse reads benchmark text. The error for a run that failed is a [*Failure].
func Parse(content []byte) (*Output, error) {
	p := &parser{streams: map[string]*stream{}, labels: map[string]string{}, announced: map[benchmark]bool{}}
	var unreadable error
	for line := range bytes.Lines(content) {
		p.line++
		for part := range strings.SplitSeq(strings.TrimRight(string(line), "\r\n"), "\r") {
			// A failure further on is the better explanation.
			if err := p.read(part); err != nil && unreadable == nil {
				unreadable = fmt.Errorf("line %d: %w", p.line, err)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.streams)) {
		s := p.streams[name]
		if s.partial != "" {
			unreadable = cmp.Or(unreadable, p.readText(s, s.partial))
		}
		p.failure = cmp.Or(p.failure, s.crash)
		p.giveUp(s)
		// Text that was cut down to its results has no verdicts at all.
		if s.open && (name != "" || s.everPassed || s.verbose || p.endsEarly()) {
			p.Missing = append(p.Missing, fmt.Sprintf("the text ends before go test had finished %s", cmp.Or(s.header["pkg"], "the package")))
		}
	}
	if p.failure != nil {
		return nil, p.failure
	}
	if unreadable != nil {
		return nil, unreadable
	}
	p.splitSuffixes()
	return &p.Output, nil
}

func (p *parser) stream(pkg string) *stream {
	if p.streams[pkg] == nil {
		p.streams[pkg] = &stream{header: map[string]string{}, local: map[string]string{}}
		if pkg != "" {
			p.streams[pkg].header["pkg"] = pkg
		}
	}
	return p.streams[pkg]
}

// read takes a line of text, or an event of go test -json.
func (p *parser) read(line string) error {
	var event struct{ Action, Package, ImportPath, Test, Output string }
	if !strings.HasPrefix(line, "{") || !strings.Contains(line, `"Action"`) {
		return p.readText(p.stream(""), line)
	}
	if err := json.Unmarshal([]byte(line), &event); err != nil {
		p.Missing = append(p.Missing, fmt.Sprintf("line %d is a damaged event of go test -json", p.line))
		return nil
	}
	s := p.stream(event.Package)
	switch event.Action {
	case "fail", "build-fail":
		p.failure = cmp.Or(p.failure, s.crash, &Failure{p.line, "FAIL " + cmp.Or(event.Test, event.Package, event.ImportPath)})
	case "output":
		lines := strings.Split(s.partial+event.Output, "\n")
		s.partial = lines[len(lines)-1]
		var first error
		for _, line := range lines[:len(lines)-1] {
			first = cmp.Or(first, p.readText(s, strings.TrimRight(line, "\r")))
		}
		return first
	}
	return nil
}

func (p *parser) readText(s *stream, line string) error {
	line = sys.Uncolored(line)
	if testLog.MatchString(line) {
		return nil
	}
	line = strings.TrimLeft(line, " \t\x16\uFEFF") // A test binary frames lines with ^V, and joined files keep their marks.
	if name, rest, ok := strings.Cut(strings.Replace(line, "\t", " ", 1), " "); ok && strings.HasPrefix(name, "Benchmark") {
		if iterations, values := figures(rest); values != nil {
			p.giveUp(s)
			p.add(s, name, iterations, values)
			return nil
		}
	}
	if at := paddedName.FindStringIndex(line); at != nil && !strings.HasPrefix(line, "#") && !failed.MatchString(line[:at[0]]) {
		if at[0] > 0 && !s.open {
			return fmt.Errorf("%.30q stands before a benchmark's name: remove what a log has added to each line", line[:at[0]])
		}
		p.giveUp(s)
		s.awaited, s.awaitedAt, line = strings.TrimSpace(line[at[0]:at[1]]), p.line, line[at[1]:]
	}
	iterations, values := figures(line)
	if values == nil && s.awaited != "" {
		iterations, values = figures(lateFigures.FindString(line))
	}
	_, timed := values["ns/op"]
	switch trimmed := strings.TrimSpace(line); {
	case s.awaited != "" && (timed || values != nil && strings.Contains(line, "\t")):
		p.add(s, s.awaited, iterations, values)
		s.awaited = ""
	case timed || strings.HasPrefix(line, "Benchmark") && strings.Contains(line, "ns/op"):
		return fmt.Errorf("%.80q is not a result as go test prints one; use its output unchanged, and have the benchmark print nothing", trimmed)
	default:
		p.readOther(s, trimmed)
	}
	return nil
}

// readOther takes a line that holds no result.
func (p *parser) readOther(s *stream, line string) {
	switch {
	case failed.MatchString(line):
		p.failure = cmp.Or(p.failure, s.crash, &Failure{p.line, line})
	case crashed.MatchString(line):
		s.crash = cmp.Or(s.crash, &Failure{p.line, line})
	case passed.MatchString(line):
		p.giveUp(s)
		s.open, s.verbose, s.everPassed, s.crash, s.config = false, false, true, nil, nil
		clear(s.local)
	case bareName.MatchString(line) && s.awaited == "":
		s.verbose, p.announced[benchmark{s.header["pkg"], strings.TrimPrefix(line, "Benchmark")}] = true, true
	default:
		if pair := configLine.FindStringSubmatch(line); pair != nil {
			p.configure(s, pair[1], pair[2])
		}
	}
}

func (p *parser) configure(s *stream, key, value string) {
	switch {
	case key == "goos", key == "goarch", key == "pkg", key == "cpu" && s.awaited == "" && !s.verbose:
		if key == "goos" && (s.awaited != "" || s.verbose || s.crash != nil) {
			// The last package never got its verdict.
			p.failure, s.verbose = cmp.Or(p.failure, s.crash), false
			p.giveUp(s)
		}
		s.header[key], s.open = value, true
	case s.awaited != "" || s.verbose: // The benchmark printed it.
	case s.open:
		s.local[key] = value
	default:
		p.labels[key] = value
	}
	for _, s := range p.streams {
		s.config = nil
	}
}

func (p *parser) add(s *stream, name string, iterations int64, values map[string]float64) {
	if s.open {
		s.crash = nil // The process lives, so a benchmark only logged that.
	}
	if s.config == nil {
		s.config = maps.Clone(p.labels)
		maps.Copy(s.config, s.local)
		maps.Copy(s.config, s.header)
	}
	p.Results = append(p.Results, Result{Line: p.line, Name: strings.TrimPrefix(name, "Benchmark"), Procs: 1, Iterations: iterations, Values: values, Config: s.config})
}

// giveUp stops waiting for a benchmark's figures.
func (p *parser) giveUp(s *stream) {
	if s.awaited != "" {
		p.Missing = append(p.Missing, fmt.Sprintf("%s, on line %d, has no whole result", s.awaited, s.awaitedAt))
	}
	s.awaited = ""
}

// endsEarly reports whether the last benchmark has fewer repeats than every other.
func (p *parser) endsEarly() bool {
	if len(p.Results) == 0 {
		return false
	}
	repeats := map[benchmark]int{}
	for _, r := range p.Results {
		repeats[r.benchmark()]++
	}
	last := p.Results[len(p.Results)-1].benchmark()
	count := repeats[last]
	delete(repeats, last)
	return len(repeats) > 0 && count < slices.Min(slices.Collect(maps.Values(repeats)))
}

// figures parses an iteration count and pairs of a value and its unit, or returns nil.
func figures(line string) (iterations int64, values map[string]float64) {
	fields := strings.Fields(line)
	if len(fields) < 3 || len(fields)%2 == 0 {
		return 0, nil
	}
	iterations, err := strconv.ParseInt(fields[0], 10, 64)
	if err != nil {
		return 0, nil
	}
	values = map[string]float64{}
	for pair := range slices.Chunk(fields[1:], 2) {
		if values[pair[1]], err = strconv.ParseFloat(pair[0], 64); err != nil {
			return 0, nil
		}
	}
	return iterations, values
}

package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/sweep"
)

// progress shows how far a sweep has got: one line redrawn on a terminal, and
// elsewhere a line for each quarter. It is only ever called between runs.
type progress struct {
	out io.Writer
	// width is zero unless out is a terminal.
	width    int
	drawn    bool
	ended    bool
	quarters int
	last     time.Time
}

func newProgress(out io.Writer) *progress {
	p := &progress{out: out}
	if file, ok := out.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		p.width, _, _ = term.GetSize(int(file.Fd()))
	}
	return p
}

// follow has the sweep that config describes show its progress and warnings.
func (a *app) follow(config *sweep.Config) *progress {
	p := newProgress(a.stderr)
	config.Progress = p.show
	config.Warn = func(warning string) {
		p.clear()
		a.warnf("%s", text.Plain(warning))
	}
	config.Note = func(note string) {
		p.clear()
		fmt.Fprintln(a.stderr, text.Plain(note))
	}
	return p
}

// end follows the planned runs. Re-measurements announce themselves, and must leave
// no line under the verdict.
func (p *progress) end() {
	p.clear()
	p.ended = true
}

func (p *progress) show(at sweep.Progress) {
	if p.ended {
		return
	}
	percent := int(100 * at.Spent / max(1, at.Spent+at.Left))
	line := fmt.Sprintf("%3d%%, %v left: %s, workers=%d", percent, at.Left.Round(time.Second), at.Point.Scenario, at.Point.Workers)
	switch {
	case p.width > 0 && time.Since(p.last) >= 200*time.Millisecond:
		// The terminal needs a CPU to draw, so it is not asked to often.
		fmt.Fprintf(p.out, "\r%.*s\x1b[K", p.width-1, line)
		p.drawn, p.last = true, time.Now()
	case p.width <= 0 && min(percent, 99)/25 > p.quarters && at.Spent >= time.Second:
		fmt.Fprintf(p.out, "%.100s\n", line)
		p.quarters = percent / 25
	}
}

func (p *progress) clear() {
	if p.drawn {
		fmt.Fprint(p.out, "\r\x1b[K")
		p.drawn = false
	}
}

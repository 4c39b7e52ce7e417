package cli

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/cpu"
	"github.com/atomstress/atomstress/internal/disasm"
	"github.com/atomstress/atomstress/internal/text"
)

func init() {
	register[explainCmd]("explain", "Show the machine code that this binary runs for each operation.")
}

type explainCmd struct {
	Strategy string `arg:"" optional:"" help:"List this strategy's functions in full."`
	Width    string `enum:"32,64" default:"32" help:"Bits in the word: 32 or 64. The locks' words have 32."`
}

func (*explainCmd) Help() string {
	return `Disassembles the running binary, and names the shape of each operation: one instruction, a compare-and-swap (CAS) loop that reads the word again after a failure, or one that does not. It looks in the library, in the timed loops and inside the locks.

Examples:

    atomstress explain                   every strategy, in brief
    atomstress explain intrinsic         what this Go version makes of sync/atomic
    atomstress explain tuned --width 64`
}

func (c *explainCmd) Run(a *app) error {
	if c.Strategy != "" && !slices.Contains(atomics.Names(), c.Strategy) {
		return fmt.Errorf("there is no strategy %q: choose from %s", c.Strategy, strings.Join(atomics.Names(), ", "))
	}
	findings, err := disasm.Find()
	if err != nil {
		return err
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%s, %s, %s-bit words\n", runtime.Version(), explainArchitecture(), c.Width)
	if c.Strategy == "" {
		out.WriteString("Under each operation are its instructions; for a loop, those that a failed CAS repeats.\nName a strategy to see whole functions.\n")
	} else {
		out.WriteString("A > marks the atomic instruction, or the instructions that a failed CAS repeats.\n")
	}
	headings := map[disasm.Place]string{disasm.Library: "in package atomics", disasm.Loop: "in the timed loops", disasm.Lock: "inside the locks"}
	operations := text.NewTable(text.Left("").AtLeast(24), text.Left(""))
	operations.Indent = "  "
	previous := ""
	listed := map[string]bool{}
	for _, f := range findings {
		if fmt.Sprint(f.Width) != c.Width || c.Strategy != "" && f.Strategy != c.Strategy {
			continue
		}
		if heading := f.Strategy + ", " + headings[f.Place]; heading != previous {
			fmt.Fprintf(&out, "\n%s\n", heading)
			previous = heading
		}
		out.WriteString(operations.Line(f.Operation, f.Shape()))
		switch {
		case c.Strategy != "":
			explainInFull(&out, f, listed)
		case f.Place == disasm.Library && len(f.Sites) > 0:
			fmt.Fprintf(&out, "      %s\n", strings.Join(f.Sites[0].Code, "; "))
		}
	}
	if previous == "" {
		return exitError{exitCannotJudge, fmt.Errorf("no %s-bit code of that strategy was found in this binary; try the other --width", c.Width)}
	}
	_, err = io.WriteString(a.stdout, out.String())
	return err
}

func explainArchitecture() string {
	switch {
	case runtime.GOARCH != "arm64":
		return runtime.GOARCH
	case cpu.LSE:
		return "arm64 with LSE"
	}
	return "arm64 without LSE"
}

// explainInFull lists a finding's function, unless the same code is listed already.
func explainInFull(w io.Writer, f disasm.Finding, listed map[string]bool) {
	var listing strings.Builder
	for _, line := range f.Listing {
		mark := ' '
		if line.InSite {
			mark = '>'
		}
		fmt.Fprintf(&listing, "    %c %#5x  %s\n", mark, line.Offset, line.Text)
	}
	if key := f.Function + listing.String(); listed[key] {
		fmt.Fprintf(w, "      %s, as above\n", f.Function)
	} else {
		listed[key] = true
		fmt.Fprintf(w, "      %s\n%s", f.Function, listing.String())
	}
}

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
	var text strings.Builder
	fmt.Fprintf(&text, "%s, %s, %s-bit words\n", runtime.Version(), explainArchitecture(), c.Width)
	if c.Strategy == "" {
		text.WriteString("Under a loop is what a failed try repeats. Name a strategy to see whole functions.\n")
	} else {
		text.WriteString("A > marks the atomic instruction, or what a failed try repeats.\n")
	}
	headings := map[disasm.Place]string{disasm.Library: "in package atomics", disasm.Loop: "in the timed loops", disasm.Lock: "inside the locks"}
	previous := ""
	listed := map[string]bool{}
	for _, f := range findings {
		if fmt.Sprint(f.Width) != c.Width || c.Strategy != "" && f.Strategy != c.Strategy {
			continue
		}
		if heading := f.Strategy + ", " + headings[f.Place]; heading != previous {
			fmt.Fprintf(&text, "\n%s\n", heading)
			previous = heading
		}
		fmt.Fprintf(&text, "  %-25s %s\n", f.Operation, f.Shape())
		switch {
		case c.Strategy != "":
			explainInFull(&text, f, listed)
		case f.Place == disasm.Library && len(f.Sites) > 0:
			fmt.Fprintf(&text, "      %s\n", strings.Join(f.Sites[0].Code, "; "))
		}
	}
	_, err = io.WriteString(a.stdout, text.String())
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

package sweep

import (
	"fmt"
	"os"

	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/plan"
	"github.com/atomstress/atomstress/scenarios"
)

// ServeIfChild returns at once, unless a sweep started this process to measure
// for it: then it does so, and exits. A program that runs sweeps without cli.Main
// calls it first in main, with the scenarios that it gives to [Resolve].
func ServeIfChild(extra ...scenarios.Scenario) {
	if len(os.Args) != 2 || os.Args[1] != harness.ChildArgument {
		return
	}
	offered, err := plan.NewCatalog(extra...)
	if err == nil {
		err = harness.Serve(offered)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "atomstress: %v\n", err)
		os.Exit(2)
	}
	os.Exit(0)
}

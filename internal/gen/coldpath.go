package main

import (
	"bytes"
	"fmt"
)

// These must agree with package workload, or it does not compile.
const fieldCount, stepCount = 8, 168

const formatted = `fmt.Errorf(complaint, id, %[1]d, r.fields[%[1]d], r.limit)`

// coldVariants gives what each does when the check of a field fails.
var coldVariants = []struct{ name, failure string }{
	{"inPlace", "return " + formatted},
	{"helper", "return r.tooLarge(id, %d)"},
	{"panicking", "panic(" + formatted + ")"},
	{"unchecked", ""},
}

// writeColdPath writes the steps of workload.ColdPath.
//
// The compiler makes separate machine code for each array type that a generic
// function is instantiated with. So one body for each variant, and a list of
// instantiations, stand for hundreds of kilobytes of distinct functions.
func writeColdPath(files output) {
	out := bytes.NewBufferString("package workload\n\nimport \"fmt\"\n")
	for _, v := range coldVariants {
		fmt.Fprintf(out, "\nfunc %s[ID any](r *coldRecord) error {\nid := idOf[ID]()\n", v.name)
		for field := range fieldCount {
			if v.failure != "" {
				fmt.Fprintf(out, "if r.fields[%d] > r.limit {\n%s\n}\n", field, fmt.Sprintf(v.failure, field))
			}
			fmt.Fprintf(out, "r.totals[%[1]d] += digest(r.fields[%[1]d], id, %[1]d)\n", field)
		}
		fmt.Fprintf(out, "return nil\n}\n\nvar %sSteps = [...]coldStep{", v.name)
		for id := range stepCount {
			if id%8 == 0 {
				out.WriteString("\n")
			}
			fmt.Fprintf(out, "%s[[%d]byte], ", v.name, id+1)
		}
		out.WriteString("\n}\n")
	}
	files["internal/workload/coldpath_steps.go"] = out.Bytes()
}

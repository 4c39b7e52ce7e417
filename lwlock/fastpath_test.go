package lwlock_test

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/atomstress/atomstress/atomics"
	"github.com/atomstress/atomstress/internal/testutil"
)

// A comparison of strategies is fair only if they share the uncontended path.
func TestFastPathsAreTheSameCodeUnderEveryStrategy(t *testing.T) {
	if testing.Short() {
		t.Skip("builds the program")
	}
	binary := testutil.Build(t, "./cmd/atomstress", "GOOS=linux", "GOARCH=amd64")
	const methods = `(lwlock|bufstate)\.\(\*Worker\[go\.shape\.\[(\d)\]uint8\]\)\.(Acquire|Release|pin|update|Unpin)`
	listing, err := exec.Command(testutil.Program(t, "go"), "tool", "objdump", "-s", methods+"$", binary).Output()
	if err != nil {
		t.Fatal(err)
	}
	// What may differ is addresses, the padding that follows from them, and the strategy's name.
	incidental := regexp.MustCompile(`0x[0-9a-f]{6,7}$|-?0x[0-9a-f]+\(IP\)|\[\d\]uint8`)
	code := map[string][]string{}
	var function string
	for line := range strings.Lines(string(listing)) {
		if m := regexp.MustCompile(`^TEXT .*` + methods).FindStringSubmatch(line); m != nil {
			function = m[3] + m[2]
		} else if fields := strings.Fields(line); len(fields) > 3 && !strings.HasPrefix(fields[3], "NOP") {
			code[function] = append(code[function], incidental.ReplaceAllString(strings.Join(fields[3:], " "), ""))
		}
	}
	for _, method := range []string{"Acquire", "Release", "pin", "update", "Unpin"} {
		reference := code[method+"0"]
		if len(reference) == 0 {
			t.Fatalf("found no code for %s", method)
		}
		for i, strategy := range atomics.Names() {
			if got := code[fmt.Sprint(method, i)]; strategy != "spinlock" && !slices.Equal(got, reference) {
				t.Errorf("%s under %s is\n%s\nand under reread\n%s", method, strategy, strings.Join(got, "\n"), strings.Join(reference, "\n"))
			}
		}
	}
	helper := regexp.MustCompile(`internal/lock\.(Add|Emulated)|checkLimit|mustWake|\.bits|\.word`)
	for method, instruction := range map[string]string{"Acquire0": "cpu.Attempt.abi0", "Release0": "LOCK XADDL", "update0": "cpu.CompareExchange32.abi0"} {
		if text := strings.Join(code[method], "\n"); !strings.Contains(text, instruction) || strings.Contains(text, "morestack") || helper.MatchString(text) {
			t.Errorf("%s should go straight to %s, with no helper calls and no stack check:\n%s", method, instruction, text)
		}
	}
}

func TestThePlainCodeKnowsNothingOfProbes(t *testing.T) {
	list := exec.Command(testutil.Program(t, "go"), "list", "-deps", ".", "../bufstate")
	imports, err := list.Output()
	if err != nil || !strings.Contains(string(imports), "internal/lock\n") || strings.Contains(string(imports), "internal/lock/probe") {
		t.Errorf("the locks import:\n%s%v", imports, err)
	}
}

package promises_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// checkCommandLine asks the release what it offers, and gives that to this tree.
func (source trees) checkCommandLine(t *testing.T) {
	old, new := build(t, source.old, "./cmd/atomstress"), source.program
	dir := t.TempDir()
	require := func(args ...string) {
		if _, err := try(dir, new, args...); err != nil {
			_, before := try(dir, old, args...)
			t.Errorf("%v\nIn %s the error was: %v", err, release, before)
		}
	}

	for _, command := range matches(t, commandLine, run(t, dir, old, "--help")) {
		words := strings.Fields(command[1])
		require(append(words, "--help")...)
		// Flags and their values are read before --help ends the command.
		for _, flag := range matches(t, flagLine, run(t, dir, old, append(words, "--help")...)) {
			if short := flag[1]; short != "" && flag[3] == "" {
				require(append(words, short, "--help")...)
			}
			with := func(value string) []string { return append(words, flag[2]+value, "--help") }
			value := ""
			if flag[3] != "" {
				// The help does not say what type a value has, so the release is asked.
				values := []string{"=1s", "=1", "=1%"}
				value = values[max(0, slices.IndexFunc(values, func(value string) bool {
					_, err := try(dir, old, with(value)...)
					return err == nil
				}))]
			}
			require(with(value)...)
		}
	}

	offered := scenariosOf(t, old)
	for _, name := range slices.Sorted(maps.Keys(offered)) {
		plan := []string{"sweep", name, "--dry-run", "--workers=1"}
		require(append(plan, "--variants="+strings.Join(offered[name].variants, ","))...)
		for _, setting := range offered[name].settings {
			require(append(plan, "--set", setting)...)
		}
	}
	_, presets, _ := strings.Cut(run(t, dir, old, "list"), "\nPresets")
	for _, preset := range matches(t, presetLine, presets) {
		require("sweep", "--dry-run", "--preset", preset[1])
	}
}

var (
	commandLine = regexp.MustCompile(`(?m)^  ([a-z0-9]+(?: [a-z]+)*)  +[A-Z]`)
	flagLine    = regexp.MustCompile(`(?m)^ {2,6}(?:(-\w), )?(--[a-z0-9-]+)(=\S+)?(?:  |$)`)
	presetLine  = regexp.MustCompile(`(?m)^    (\S+)`)
	variantLine = regexp.MustCompile(`(?m)^  [* ] ([^\s=]+) `)
	paramLine   = regexp.MustCompile(`(?m)^    ([^\s=]+)=(\S+) .*\[(.+)\]$`)
	bounds      = regexp.MustCompile(`^(\S+) to ([^\s,]+)`)
)

func matches(t *testing.T, pattern *regexp.Regexp, text string) [][]string {
	t.Helper()
	found := pattern.FindAllStringSubmatch(text, -1)
	if len(found) == 0 {
		t.Fatalf("nothing matches %s in:\n%s", pattern, text)
	}
	return found
}

// scenario is what `atomstress list` says of one.
type scenario struct {
	listed   string
	variants []string
	// settings have the form name=value: each choice, or the default and the bounds.
	settings []string
}

func scenariosOf(t *testing.T, program string) map[string]scenario {
	t.Helper()
	all := map[string]scenario{}
	for block := range strings.SplitSeq(run(t, t.TempDir(), program, "list"), "\n\n") {
		if !strings.Contains(block, "\n  variants") {
			continue
		}
		s := scenario{listed: block}
		for _, variant := range matches(t, variantLine, block) {
			s.variants = append(s.variants, variant[1])
		}
		for _, param := range paramLine.FindAllStringSubmatch(block, -1) {
			values := strings.Split(param[3], ", ")
			if ends := bounds.FindStringSubmatch(param[3]); ends != nil {
				values = []string{param[2], ends[1], ends[2]}
			}
			for _, value := range values {
				s.settings = append(s.settings, param[1]+"="+value)
			}
		}
		name, _, _ := strings.Cut(block, ":")
		all[name] = s
	}
	if len(all) == 0 {
		t.Fatalf("%s lists no scenario", program)
	}
	return all
}

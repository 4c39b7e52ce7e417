package scenarios

import (
	"slices"
	"strings"
	"testing"
)

func TestBroadcastCatchesEachFault(t *testing.T) {
	s := builtin[slices.IndexFunc(builtin, func(s Scenario) bool { return s.Name == "broadcast" })]
	check := func(v Variant, uncounted uint64) error {
		load := v.Build(testEnv(s, 2, nil))
		writer, reader := load.Start(&Worker{Role: "writer"}), load.Start(&Worker{ID: 1, Role: "reader"})
		for range 5 {
			writer(1)
			reader(2)
		}
		return load.Check(15 + uncounted)
	}
	for _, v := range s.Variants {
		if sound, short := check(v, 0), check(v, 1); sound != nil || short == nil {
			t.Errorf("%s: %v, and with an operation missing: %v", v.Name, sound, short)
		}
	}
	for fault, c := range map[string]struct {
		third uint64
		want  string
	}{"torn": {broadcastValue(2) + 1, "torn"}, "backwards": {broadcastValue(1), "backwards"}, "lost": {0, "after 5 writes"}} {
		v := broadcastVariant(fault, "", func(word *uint64, next uint64) {
			if next == broadcastValue(3) {
				next = c.third
			}
			if c.third != 0 {
				*word = next
			}
		}, false)
		if err := check(v, 0); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v", fault, err)
		}
	}
}

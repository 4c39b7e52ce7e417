package findings

import (
	"reflect"
	"slices"
	"testing"
	"time"
)

func FuzzParseSchedule(f *testing.F) {
	for _, text := range []string{"TestA@", "TestA/a@b/Lock,Lock@2.3=3,1.7=-1,seed=4,steps=9,warm,leaks", "@", "T@1:2", "T@seed=0", "T@1.1=99999999999"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := ParseSchedule(text); err == nil {
			again, err := ParseSchedule("T" + s.String())
			if s.Target = "T" + s.Target; err != nil || !reflect.DeepEqual(s, again) {
				t.Errorf("%q reads as %+v and then as %+v, %v", text, s, again, err)
			}
		}
	})
}

func TestPatternSelectsAsGoTestDoes(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"", "TestA/b", true}, {"A/b", "TestA", true}, {"A/b", "TestA/b/c", true}, {"A/b", "TestA/c", false},
		{"A/b|C", "TestC/d", true}, {"A/b|C", "TestA/C", false}, {"A/(b|C)", "TestA/C", true},
		{"A[/]b", "TestA/b", false}, {"A/two words", "TestA/two_words", true}, {`A/x\|y`, "TestA/x", false},
	} {
		if p, err := ParsePattern(c.pattern); err != nil || p.Admits(c.name) != c.want {
			t.Errorf("%q on %s: want %v; %v", c.pattern, c.name, c.want, err)
		}
	}
}

func TestShortenKeepsOnlyWhatFails(t *testing.T) {
	needed := []Detour{{1, 2, 3}, {3, 1, 2}}
	long := Schedule{Detours: []Detour{{1, 1, 2}, needed[0], {2, 1, 1}, {2, 5, 3}, needed[1], {1, 9, 0}}, Seed: 7}
	got := long.Shorten(time.Now().Add(time.Hour), func(s Schedule) *Fault {
		if slices.Contains(s.Detours, needed[0]) && slices.Contains(s.Detours, needed[1]) {
			return &Fault{Schedule: s}
		}
		return nil
	})
	if !slices.Equal(got.Detours, needed) || got.Seed != 0 {
		t.Errorf("got %v", got)
	}
}

package scenarios

import (
	"slices"
	"strings"
	"testing"
)

func builtinNamed(name string) Scenario {
	return builtin[slices.IndexFunc(builtin, func(s Scenario) bool { return s.Name == name })]
}

func TestSoloScenariosAtEverySetting(t *testing.T) {
	for _, setting := range []string{
		"lookup ids ascending", "lookup ids random", "lookup ids missing",
		"append type int4", "append type int8", "coldpath - -",
	} {
		words := strings.Fields(setting)
		s := builtinNamed(words[0])
		for _, v := range append([]Variant{s.Yardstick}, s.Variants...) {
			t.Run(setting+"/"+v.Name, func(t *testing.T) {
				load := v.Build(testEnv(s, 1, map[string]string{words[1]: words[2]}))
				batch := load.Start(&Worker{})
				batch(100)
				batch(900)
				if err := load.Check(1000); err != nil {
					t.Error(err)
				}
				if load.Check(1001) == nil {
					t.Error("a lost operation passed")
				}
			})
		}
	}
}

func TestSoloReferenceIsFrozenAndChecked(t *testing.T) {
	if sum := scatterLapSum(); sum != 0x8a34776b410a8ce0 {
		t.Errorf("a lap adds up to %#x: a changed reference workload needs a new name", sum)
	}
	s := scatter{table: scatterTable()}
	s.run(3*scatterLap + 5)
	if err := s.check(); err != nil {
		t.Error(err)
	}
	s.sum++
	if s.check() == nil {
		t.Error("a wrong sum passed")
	}
}

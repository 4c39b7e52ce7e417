package plan

import (
	"slices"
	"strings"
	"testing"
)

func TestParseWorkers(t *testing.T) {
	for list, want := range map[string][]int{
		"1,2,8":            {1, 2, 8},
		" 8, 2 ,2,010":     {2, 8, 10},
		"1..4":             {1, 2, 3, 4},
		"8..30+8":          {8, 16, 24},
		"1..512*8":         {1, 8, 64, 512},
		"cpus,3cpus":       {6, 18},
		"0.5cpus,0.01cpus": {1, 3},
		"cpus..3cpus+cpus": {6, 12, 18},
		"1.5cpus..10":      {9, 10},
		"0.5socket,socket": {2, 4},
		"8192":             {8192},
	} {
		if got, err := parseWorkers(list, units{"cpus": 6, "socket": 4}); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %v, %v; want %v", list, got, err, want)
		}
	}
}

func TestParseWorkersRefuses(t *testing.T) {
	for list, want := range map[string]string{
		"0": "out of range", "0cpus": "out of range", "8193": "8192", "99999999999999999999999": "8192", "2000cpus": "8192",
		"8..2": "backwards", "1..8*1": "never grows", "1..8+0": "out of range",
		"-1": "not a worker count", "NaN": "not a worker count", "1.5": "not a worker count", "1,,2": "not a worker count", "1..": "not a worker count", "1e3": "not a worker count",
	} {
		if _, err := parseWorkers(list, units{"cpus": 6, "socket": 4}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", list, err, want)
		}
	}
}

func FuzzParseWorkers(f *testing.F) {
	f.Add("1..512*2,3cpus", uint16(144))
	f.Add("0.35cpus..8+cpus", uint16(2))
	f.Fuzz(func(t *testing.T, list string, cpus uint16) {
		counts, err := parseWorkers(list, units{"cpus": 1 + int(cpus)%maxWorkers, "socket": 1})
		if err == nil && (!slices.IsSorted(counts) || counts[0] < 1 || counts[len(counts)-1] > maxWorkers) {
			t.Errorf("%q gave %v", list, counts)
		}
	})
}

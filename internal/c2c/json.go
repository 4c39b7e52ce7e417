package c2c

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/sys"
	"github.com/atomstress/atomstress/results"
)

// measured is the part of c2c.json from which the rest follows.
type measured struct {
	Machine results.Machine `json:"machine,omitzero"`
	Doubts  []string        `json:"doubts,omitempty"`
	CPUs    []int           `json:"cpus"`
	Sysfs   []listedCPU     `json:"sysfs,omitempty"`
	NS      [][]latency     `json:"latency_ns"`
}

type listedCPU struct {
	ID     int `json:"id"`
	Socket int `json:"socket"`
	Core   int `json:"core"`
	Node   int `json:"node"`
	Cache  int `json:"cache"`
	Kind   int `json:"kind,omitempty"`
}

// latency is null where it is zero.
type latency float64

func (l latency) MarshalJSON() ([]byte, error) {
	if l == 0 {
		return []byte("null"), nil
	}
	return json.Marshal(float64(l))
}

// JSON encodes the map, with null for each pair that was not measured.
func (m *Map) JSON() ([]byte, error) {
	file := measured{Machine: m.Machine, Doubts: m.Doubts, CPUs: m.CPUs}
	for _, cpu := range m.Sysfs {
		file.Sysfs = append(file.Sysfs, listedCPU(cpu))
	}
	for _, times := range m.NS {
		row := make([]latency, len(times))
		for j, ns := range times {
			row[j] = latency(ns)
		}
		file.NS = append(file.NS, row)
	}
	data, err := json.Marshal(struct {
		Tiers         []Tier         `json:"tiers"`
		Notes         []string       `json:"notes,omitempty"`
		Disagreements []Disagreement `json:"disagreements,omitempty"`
		Summary       []Distance     `json:"summary"`
		measured
	}{m.Tiers, m.Notes, m.Disagreements, m.Summary(), file})
	return append(data, '\n'), err
}

func parseJSON(data []byte) (*Matrix, error) {
	var file measured
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("it is not a whole c2c.json: %w", err)
	}
	n := len(file.CPUs)
	if n == 0 || len(file.NS) == 0 {
		return nil, errors.New(`it lacks "cpus" or "latency_ns", so atomstress c2c did not write it`)
	}
	if err := checkSize(n); err != nil {
		return nil, err
	}
	if ids := slices.Compact(slices.Sorted(slices.Values(file.CPUs))); len(ids) < n || ids[0] < 0 || ids[n-1] > sys.MaxID {
		return nil, fmt.Errorf(`its "cpus" are not distinct numbers from 0 to %d`, sys.MaxID)
	}
	if len(file.NS) != n || slices.ContainsFunc(file.NS, func(row []latency) bool { return len(row) != n }) {
		return nil, fmt.Errorf(`it has %d "cpus", so "latency_ns" must be %[1]d rows of %[1]d`, n)
	}
	if len(file.Sysfs) > 0 && !slices.EqualFunc(file.Sysfs, file.CPUs, func(c listedCPU, id int) bool { return c.ID == id }) {
		return nil, errors.New(`its "sysfs" does not list its "cpus" in their order`)
	}
	m := newMatrix(file.CPUs)
	m.Machine, m.Doubts = file.Machine, file.Doubts
	for _, cpu := range file.Sysfs {
		m.Sysfs = append(m.Sysfs, machine.CPU(cpu))
	}
	for i, row := range file.NS {
		for j, ns := range row {
			if ns == 0 {
				continue
			}
			if err := m.add(i, j, float64(ns)); err != nil {
				return nil, fmt.Errorf("latency_ns[%d][%d]: %w", i, j, err)
			}
		}
	}
	return m, nil
}

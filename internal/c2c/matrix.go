package c2c

import (
	"math"
	"slices"

	"github.com/montanaflynn/stats"

	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/results"
)

// Matrix is the one-way latency between pairs of CPUs.
type Matrix struct {
	CPUs []int
	// NS[i][j] is the nanoseconds between CPUs[i] and CPUs[j]. It is symmetric,
	// and zero on the diagonal and for a pair that was not measured.
	NS [][]float64
	// Sysfs is what the kernel says of each of CPUs, or nil if that is unknown.
	Sysfs []machine.CPU
	// Machine is empty if a saved matrix does not tell.
	Machine results.Machine
	// Doubts names what disturbed the measurement.
	Doubts []string
}

func newMatrix(cpus []int) *Matrix {
	m := &Matrix{CPUs: cpus}
	for range cpus {
		m.NS = append(m.NS, make([]float64, len(cpus)))
	}
	return m
}

// blankMatrix has m's CPUs in the compact placement's order, which keeps
// neighbours together.
func blankMatrix(m *machine.Machine) *Matrix {
	order, _ := m.Place("compact", len(m.CPUs)) // One worker to a CPU is always valid.
	matrix := newMatrix(order)
	for _, id := range order {
		cpu, _ := m.CPU(id)
		matrix.Sysfs = append(matrix.Sysfs, cpu)
	}
	return matrix
}

func (m *Matrix) set(i, j int, ns float64) { m.NS[i][j], m.NS[j][i] = ns, ns }

// times returns the latencies of the measured pairs of rows that keep accepts.
func (m *Matrix) times(keep func(i, j int) bool) (times []float64) {
	for i, row := range m.NS {
		for j, ns := range row[:i] {
			if ns > 0 && keep(i, j) {
				times = append(times, ns)
			}
		}
	}
	return times
}

func anyPair(int, int) bool { return true }

// Pairs counts the pairs that were measured, and those that there are.
func (m *Matrix) Pairs() (measured, all int) { return len(m.times(anyPair)), pairsOf(len(m.CPUs)) }

func pairsOf(cpus int) int { return cpus * (cpus - 1) / 2 }

// ids returns the CPUs of some rows in ascending order.
func (m *Matrix) ids(rows []int) []int {
	ids := make([]int, len(rows))
	for i, row := range rows {
		ids[i] = m.CPUs[row]
	}
	slices.Sort(ids)
	return ids
}

// Distance summarises the pairs that the kernel says are equally far apart.
type Distance struct {
	Name   string  `json:"distance"`
	Pairs  int     `json:"pairs"`
	Min    float64 `json:"min_ns"`
	Median float64 `json:"median_ns"`
	Max    float64 `json:"max_ns"`
}

// distances names the smallest part of the machine that holds both of a pair.
var distances = [...]string{"sibling", "cache group", "socket", "remote"}

func distance(a, b machine.CPU) int {
	return slices.Index([]bool{a.Core == b.Core, a.Cache == b.Cache && a.Cache >= 0 && a.Socket == b.Socket, a.Socket == b.Socket, true}, true)
}

// Summary gives each distance that the machine has, nearest first.
func (m *Matrix) Summary() []Distance {
	summary := []Distance{}
	for d, name := range distances {
		if times := m.times(func(i, j int) bool { return m.Sysfs != nil && distance(m.Sysfs[i], m.Sysfs[j]) == d }); len(times) > 0 {
			summary = append(summary, Distance{name, len(times), tenths(slices.Min(times)), tenths(median(times)), tenths(slices.Max(times))})
		}
	}
	return summary
}

// median is NaN for no values.
func median(values []float64) float64 {
	middle, _ := stats.Median(values)
	return middle
}

func tenths(ns float64) float64 { return math.Round(10*ns) / 10 }

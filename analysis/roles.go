package analysis

import (
	"maps"
	"slices"

	"github.com/atomstress/atomstress/results"
)

// Role is what the workers in one of a scenario's roles did between them.
type Role struct {
	Name string
	// Throughput is in operations per second.
	Throughput Estimate
	// P50 and P99 are nanoseconds of the measurement's [Latency], or zero if unknown.
	P50, P99 float64
}

func rolesOf(series []results.Series) (roles []Role) {
	runs := map[string][]total{}
	for _, s := range series {
		for name, ops := range s.Roles {
			runs[name] = append(runs[name], total{max(0, ops), totalOf(s).seconds})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(runs)) {
		roles = append(roles, Role{Name: name, Throughput: rateEstimate(runs[name])})
	}
	return roles
}

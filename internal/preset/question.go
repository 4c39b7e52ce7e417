package preset

import (
	"slices"
	"strings"

	"github.com/atomstress/atomstress/results"
)

// Question asks what a proposed change gains over the code as it is.
type Question struct {
	// Title names the change at the head of a figure.
	Title string `json:"title"`
	// Scenario is the one that the figure draws. The answer judges all of the preset's.
	Scenario string `json:"scenario"`
	// Reference is the variant that stands for the code as it is.
	Reference string `json:"reference"`
	// Proposal is what the answer judges. Others are only drawn beside it.
	Proposal Contender   `json:"proposal"`
	Others   []Contender `json:"others"`
	// Worker is what the source calls a worker, such as "client".
	Worker string `json:"worker"`
	// Counters names the metrics that should explain a difference.
	Counters  []string   `json:"counters"`
	Controls  []Control  `json:"controls"`
	Published *Published `json:"published"`
}

// Contender is a variant, and what to call it in a sentence.
type Contender struct {
	Variant string `json:"variant"`
	Name    string `json:"name"`
}

// Control picks points at which the proposal should change nothing, so that a
// difference there is a fault of the measurement.
type Control struct {
	Name string `json:"name"`
	// Workers and Setting, a name=value, must both match, where they are given.
	Workers int    `json:"workers"`
	Setting string `json:"setting"`
}

// Published is what the proposal's authors reported. atomstress measured none of it.
type Published struct {
	// Label names the curve in a legend.
	Label string `json:"label"`
	// Claim is the gain and the workload in a few words.
	Claim   string `json:"claim"`
	Machine string `json:"machine"`
	// CPUs and Sockets are the machine's, or zero if they were not published.
	CPUs    int    `json:"cpus"`
	Sockets int    `json:"sockets"`
	Source  string `json:"source"`
	// Curve may be a single point, or missing. Its rates are in any one unit.
	Curve []PublishedPoint `json:"curve"`
}

// PublishedPoint is the rate without and with the proposal.
type PublishedPoint struct {
	Workers int     `json:"workers"`
	Before  float64 `json:"before"`
	After   float64 `json:"after"`
}

// ControlAt returns the position of the first control that holds a point, or -1.
// With no workers in the key, that is a control that holds the whole curve.
func (q *Question) ControlAt(k results.Key) int {
	return slices.IndexFunc(q.Controls, func(c Control) bool {
		return (c.Workers == 0 || c.Workers == k.Workers) && (c.Setting == "" || slices.Contains(strings.Fields(k.Params), c.Setting))
	})
}

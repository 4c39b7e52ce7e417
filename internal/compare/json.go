package compare

import (
	"encoding/json"
	"io"
	"math"

	"github.com/atomstress/atomstress/results"
)

// Document is what --json prints. Its field names are a contract with scripts.
type Document struct {
	Verdict     Verdict      `json:"verdict"`
	Reason      Reason       `json:"reason,omitempty"`
	Explanation string       `json:"explanation"`
	Threshold   float64      `json:"threshold"`
	Visible     float64      `json:"visible"`
	Paired      bool         `json:"paired"`
	Old         *side        `json:"old"`
	New         *side        `json:"new"`
	Changes     []change     `json:"changes"`
	OnlyOld     []cell       `json:"only_old"`
	OnlyNew     []cell       `json:"only_new"`
	Added       []string     `json:"added,omitempty"`
	Removed     []string     `json:"removed,omitempty"`
	Differences []difference `json:"differences"`
	Notes       []string     `json:"notes"`
}

type side struct {
	Label   string `json:"label"`
	Class   string `json:"class"`
	Started string `json:"started"`
	Commit  string `json:"commit"`
	Go      string `json:"go"`
	Level   string `json:"level"`
	Binary  string `json:"binary"`
}

type cell struct {
	results.Point
	Variant string `json:"variant"`
}

type change struct {
	cell
	Status    Status         `json:"status"`
	Change    *float64       `json:"change"`
	Low       *float64       `json:"low"`
	High      *float64       `json:"high"`
	Against   string         `json:"against,omitempty"`
	OldRate   float64        `json:"old_ops_per_sec"`
	NewRate   float64        `json:"new_ops_per_sec"`
	OldRuns   int            `json:"old_runs"`
	NewRuns   int            `json:"new_runs"`
	Confirmed bool           `json:"confirmed"`
	More      *float64       `json:"more,omitempty"`
	Visible   float64        `json:"visible"`
	Unsettled bool           `json:"unsettled,omitempty"`
	Rebuilt   bool           `json:"rebuilt,omitempty"`
	Metrics   []MetricChange `json:"metrics,omitempty"`
	Tail      *tail          `json:"tail,omitempty"`
}

type tail struct {
	Figure       string   `json:"figure"`
	Old          *float64 `json:"old_ns"`
	New          *float64 `json:"new_ns"`
	OldSustained bool     `json:"old_sustained"`
	NewSustained bool     `json:"new_sustained"`
}

type difference struct {
	Name string `json:"name"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

// WriteJSON writes c as a [Document].
func WriteJSON(w io.Writer, c *Comparison) error {
	toCell := func(c Cell) cell { return cell(c) }
	d := Document{
		Verdict: c.Verdict, Reason: c.Reason, Explanation: c.Explanation, Threshold: c.Threshold, Visible: c.Visible(), Paired: c.Paired,
		Changes: converted(c.Changes, func(one Change) change { return toChange(one, c.Rebuilt) }),
		OnlyOld: converted(c.OnlyOld, toCell), OnlyNew: converted(c.OnlyNew, toCell),
		Differences: converted(c.Differences, func(d Difference) difference { return difference(d) }),
		Added:       c.Added, Removed: c.Removed,
		Notes: append([]string{}, c.Notes...),
	}
	if c.hasSides() {
		d.Old, d.New = toSide(c.Old), toSide(c.New)
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(d)
}

func toSide(h results.Header) *side {
	return &side{h.Label, h.Machine.Class, h.Started, h.Tool.Commit, h.Tool.Go, h.Tool.Level, h.Tool.Binary}
}

func toChange(c Change, rebuilt bool) change {
	finiteIf := func(known bool, v float64) *float64 {
		if !known || math.IsNaN(v) || math.IsInf(v, 0) {
			return nil
		}
		return &v
	}
	against := ""
	if c.Relative {
		against = results.Yardstick
	}
	var judged *tail
	if t := c.Tail; t != nil {
		judged = &tail{t.Figure, finiteIf(true, t.Old), finiteIf(true, t.New), !t.OldUnsustainable, !t.NewUnsustainable}
	}
	return change{
		cell(c.Cell), c.Status, finiteIf(true, c.Value), finiteIf(c.Bounded(), c.Low), finiteIf(c.Bounded(), c.High),
		against, c.OldRate, c.NewRate, c.OldRuns, c.NewRuns, c.Confirmed, finiteIf(c.More > 0, c.More),
		c.Visible, c.StillChanging, rebuilt, c.Metrics, judged,
	}
}

// converted is never nil, so that an empty list is [] and not null.
func converted[From, To any](items []From, convert func(From) To) []To {
	list := make([]To, len(items))
	for i, item := range items {
		list[i] = convert(item)
	}
	return list
}

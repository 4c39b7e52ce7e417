package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/atomstress/atomstress/internal/c2c"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/results"
)

// doctorMapTime is the longest that doctor spends on a map of its own.
const doctorMapTime = 15 * time.Second

// examineTiers compares the measured tiers with sysfs, in a finding for each disagreement.
func (c *doctorCmd) examineTiers(a *app, m *machine.Machine, described results.Machine) ([]machine.Finding, error) {
	finding := machine.Finding{Name: "measured tiers", Status: machine.OK,
		Effect: "workers are placed, and curves marked, by sysfs, so a drop in a curve may be blamed on the wrong boundary",
		Fix:    "atomstress c2c --out map, then: atomstress sweep --c2c map"}
	var matrix *c2c.Matrix
	var err error
	if c.C2C != "" {
		if matrix, err = c2c.ReadFile(c.C2C); err != nil {
			return nil, err
		}
		if err := matrix.Describe(m, c.C2C); err != nil {
			return nil, err
		}
	} else if matrix, err = c.quickMap(a.ctx, m, described); err != nil {
		finding.Status, finding.Value = machine.Unknown, "not compared with sysfs: "+err.Error()
		return []machine.Finding{finding}, a.ctx.Err()
	}
	if len(matrix.CPUs) < c2c.FewestForGroups {
		finding.Status, finding.Value = machine.Unknown, "not compared with sysfs: one pair of CPUs cannot show groups"
		return []machine.Finding{finding}, nil
	}
	found := matrix.Analyze()
	doubts := ""
	if len(found.Doubts) > 0 {
		doubts = " (the map may be disturbed: " + strings.Join(found.Doubts, ", ") + ")"
	}
	var findings []machine.Finding
	for _, d := range found.Disagreements {
		finding.Status, finding.Value = machine.Note, d.Text+doubts
		if d.Misleads {
			finding.Status = machine.Warn
		}
		findings = append(findings, finding)
	}
	if len(findings) > 0 {
		return findings, nil
	}
	var tiers []string
	for _, tier := range found.Tiers {
		tiers = append(tiers, fmt.Sprintf("%s %.0f ns", tier.Name, tier.NS))
	}
	finding.Value = strings.Join(tiers, ", ") + ", in agreement with sysfs" + doubts
	return []machine.Finding{finding}, nil
}

func (c *doctorCmd) quickMap(ctx context.Context, m *machine.Machine, described results.Machine) (*c2c.Matrix, error) {
	const advice = "; run atomstress c2c, and give its result to --c2c"
	if c.Sysroot != "" {
		return nil, errors.New("a saved machine cannot be measured" + advice)
	}
	if len(m.CPUs) < c2c.FewestForGroups {
		return nil, errors.New("too few CPUs are usable to show groups")
	}
	tooLong := errors.New("measuring takes too long here" + advice)
	survey, err := c2c.Plan(m, described, 0)
	if err != nil {
		return nil, err
	}
	if survey.Estimate > doctorMapTime/2 {
		return nil, tooLong
	}
	ctx, cancel := context.WithTimeout(ctx, doctorMapTime)
	defer cancel()
	matrix, err := survey.Measure(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, tooLong
	}
	return matrix, err
}

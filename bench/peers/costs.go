package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/atomstress/atomstress/internal/c2c"
	"github.com/atomstress/atomstress/internal/machine"
	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/results"
)

func (b *bench) costs() string { return filepath.Join(b.dir, "costs") }

// pairing is one of our costs beside another method's, round by round.
type pairing struct {
	row             c2c.CostRow
	operation, peer string
	ours, theirs    []float64
}

// againstCosts follows each round of a row at once by the same round in C, and by c2c
// where that applies, because a hypervisor may move the CPUs at any time.
func (b *bench) againstCosts(ctx context.Context) (page string, err error) {
	m, err := machine.Read("")
	if err != nil {
		return "", err
	}
	plan := c2c.PlanCosts(m)
	program := exec.CommandContext(ctx, b.costs(), strconv.Itoa(plan.CPU))
	program.Stderr = os.Stderr
	requests, inErr := program.StdinPipe()
	pipe, outErr := program.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return "", err
	}
	if err := program.Start(); err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, requests.Close(), program.Wait()) }()
	answers := bufio.NewReader(pipe)

	var pairings []*pairing
	add := func(row c2c.CostRow, op int, peer string, theirs float64) {
		i := slices.IndexFunc(pairings, func(p *pairing) bool {
			return p.row.State == row.State && p.row.Distance == row.Distance && p.operation == c2c.Operations[op] && p.peer == peer
		})
		if i < 0 {
			i, pairings = len(pairings), append(pairings, &pairing{row: row, operation: c2c.Operations[op], peer: peer})
		}
		pairings[i].ours, pairings[i].theirs = append(pairings[i].ours, row.NS[op].Value), append(pairings[i].theirs, theirs)
	}
	for range b.Rounds {
		for _, row := range plan.Rows {
			if row.Node != plan.Rows[0].Node {
				continue // The C program has only local memory.
			}
			one, partner := *plan, -1
			if one.Rounds, one.Rows = 1, []c2c.CostRow{row}; len(row.Partners) > 0 {
				partner = row.Partners[0]
				one.Rows[0].Partners = row.Partners[:1]
			}
			if err := one.Measure(ctx); err != nil {
				return "", err
			}
			if row = one.Rows[0]; row.Missing != nil {
				return "", row.Missing
			}
			fmt.Fprintln(requests, row.State, partner)
			for op := range c2c.Operations {
				var ns float64
				if _, err := fmt.Fscan(answers, &ns); err != nil {
					return "", fmt.Errorf("the C program gave no figure: %w", err)
				}
				add(row, op, "C", ns)
			}
			if row.State == c2c.Modified {
				ns, err := pingPong(ctx, m, plan.CPU, partner)
				if err != nil {
					return "", err
				}
				add(row, slices.Index(c2c.Operations[:], "cas"), "c2c", ns)
			}
		}
	}
	return costsTable(pairings), nil
}

func pingPong(ctx context.Context, m *machine.Machine, a, b int) (float64, error) {
	pair, err := m.Restrict(fmt.Sprintf("%d,%d", a, b), "")
	if err != nil {
		return 0, err
	}
	survey, err := c2c.Plan(pair, results.Machine{}, 1)
	if err != nil {
		return 0, err
	}
	matrix, err := survey.Measure(ctx)
	if err != nil {
		return 0, err
	}
	return matrix.NS[0][1], nil
}

func costsTable(pairings []*pairing) string {
	t := text.NewTable(text.Left("Distance"), text.Left("State"), text.Left("Operation"), text.Left("Peer"), text.Right("Our ns"), text.Right("Their ns"), text.Left("Ratio"))
	near := 0
	for _, p := range pairings {
		var ratios []float64
		for i, ns := range p.ours {
			ratios = append(ratios, ns/p.theirs[i])
		}
		ratio := c2c.MedianOf(ratios)
		if math.Abs(ratio.Value-1) <= 0.1 {
			near++
		}
		t.Add(p.row.Distance, string(p.row.State), p.operation, p.peer, text.Number(c2c.MedianOf(p.ours).Value), text.Number(c2c.MedianOf(p.theirs).Value), showRatio(ratio))
	}
	return fmt.Sprintf("%s\n- %d of %d ratios are within 10%%. Each is the median over rounds taken back to back.\n", t.Markdown(), near, len(pairings))
}

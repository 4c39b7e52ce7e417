package c2c

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/atomstress/atomstress/internal/text"
	"github.com/atomstress/atomstress/plots"
)

// PNG draws the matrix as a heat map, ordered and outlined by group.
func (m *Map) PNG(subtitle string) ([]byte, error) { return m.heatMap(subtitle).PNG() }

func (m *Map) heatMap(subtitle string) plots.HeatMap {
	standIn := m.standIns()
	h := plots.HeatMap{
		Title: "One-way cache-line latency between CPUs", Subtitles: []string{subtitle, "medians: " + m.medians()},
		Across: "CPU, ordered by measured group", Unit: "ns", Groups: m.outlines(), Footnote: "Drawn by atomstress.",
		Cell: func(row, column int) (float64, string) {
			switch a, b := m.order[row], m.order[column]; {
			case a == b:
				return math.NaN(), ""
			case m.NS[a][b] == 0:
				return standIn(a, b), ""
			default:
				return m.NS[a][b], strconv.Itoa(int(math.Round(m.NS[a][b])))
			}
		},
	}
	for _, row := range m.order {
		h.Rows = append(h.Rows, strconv.Itoa(m.CPUs[row]))
	}
	h.Columns = h.Rows
	if measured, all := m.Pairs(); measured < all {
		h.Subtitles[0] += fmt.Sprintf("; %d of %d pairs measured, the others drawn as their groups' median", measured, all)
	}
	// A few disturbed pairs must not flatten all the others.
	times := slices.Sorted(slices.Values(m.times(anyPair)))
	slowest := times[len(times)-1]
	if h.High = min(slowest, 1.25*max(times[len(times)*99/100], m.Tiers[len(m.Tiers)-1].NS)); h.High < slowest {
		h.Footnote = fmt.Sprintf("The scale ends at %.0f ns, and the slowest pair took %.0f ns. %s", h.High, slowest, h.Footnote)
	}
	return h
}

func (m *Map) medians() string {
	last := len(m.Tiers) - 1
	var tiers []string
	for _, tier := range m.Tiers[:last] {
		tiers = append(tiers, fmt.Sprintf("%s within each of %d %ss", text.Nanoseconds(tier.NS), len(tier.Groups), tier.Name))
	}
	if tiers = append(tiers, text.Nanoseconds(m.Tiers[last].NS)+" across the machine"); last == 0 {
		tiers = append(tiers, "with no groups")
	}
	return strings.Join(tiers, ", ")
}

// standIns gives for a pair that was not measured the median of those between
// the same two groups, or else its tier's.
func (m *Map) standIns() func(a, b int) float64 {
	block := func(a, b int) [3]int {
		level := m.level(a, b)
		if level == 0 {
			return [3]int{level, m.Tiers[0].rows[a]}
		}
		below := m.Tiers[level-1].rows
		return [3]int{level, min(below[a], below[b]), max(below[a], below[b])}
	}
	times, medians := map[[3]int][]float64{}, map[[3]int]float64{}
	for a, row := range m.NS {
		for b, ns := range row[:a] {
			if ns > 0 {
				times[block(a, b)] = append(times[block(a, b)], ns)
			}
		}
	}
	for key, values := range times {
		medians[key] = median(values)
	}
	return func(a, b int) float64 { return cmp.Or(medians[block(a, b)], m.Tiers[m.level(a, b)].NS) }
}

// outlines lists the groups of every tier, and names those of the largest.
func (m *Map) outlines() (outlines []plots.Group) {
	divided := m.Tiers[:len(m.Tiers)-1]
	for level, tier := range divided {
		groups := tier.rows.groups()
		for number, first := 0, 0; first < len(m.order); number++ {
			g := plots.Group{From: first, To: first + len(groups[tier.rows[m.order[first]]])}
			if level == len(divided)-1 {
				g.Name = fmt.Sprint(tier.Name, " ", number)
			}
			outlines, first = append(outlines, g), g.To
		}
	}
	return outlines
}

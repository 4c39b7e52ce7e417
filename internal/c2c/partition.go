package c2c

import "slices"

// partition gives each row of a matrix the number of its group. Groups are
// numbered as the rows first meet them, so equal partitions are equal slices.
type partition []int

// partitionBy groups the rows that have one key.
func partitionBy[Key comparable](rows int, key func(row int) Key) partition {
	p, numbers := make(partition, rows), map[Key]int{}
	for row := range p {
		if _, seen := numbers[key(row)]; !seen {
			numbers[key(row)] = len(numbers)
		}
		p[row] = numbers[key(row)]
	}
	return p
}

// singles puts each row in a group of its own.
func singles(rows int) partition { return partitionBy(rows, func(row int) int { return row }) }

func (p partition) count() int { return slices.Max(p) + 1 }

// groups lists the rows of each group.
func (p partition) groups() [][]int {
	groups := make([][]int, p.count())
	for row, group := range p {
		groups[group] = append(groups[group], row)
	}
	return groups
}

// sizes gives the size of each row's group.
func (p partition) sizes() []int {
	groups, sizes := p.groups(), make([]int, len(p))
	for row, group := range p {
		sizes[row] = len(groups[group])
	}
	return sizes
}

// meet groups the rows that are together in both p and q.
func (p partition) meet(q partition) partition {
	return partitionBy(len(p), func(row int) [2]int { return [2]int{p[row], q[row]} })
}

// within reports whether each group of p lies inside one of q.
func (p partition) within(q partition) bool { return p.meet(q).count() == p.count() }

// differences returns the rows whose groups in p and in q are not the same.
func (p partition) differences(q partition) (rows []int) {
	inP, inQ := p.sizes(), q.sizes()
	for row, shared := range p.meet(q).sizes() {
		if shared != inP[row] || shared != inQ[row] {
			rows = append(rows, row)
		}
	}
	return rows
}

// parted returns two rows that p joins and q does not. p must not be within q.
func (p partition) parted(q partition) (a, b int) {
	for _, rows := range p.groups() {
		if i := slices.IndexFunc(rows, func(row int) bool { return q[row] != q[rows[0]] }); i >= 0 {
			return rows[0], rows[i]
		}
	}
	return 0, 0
}

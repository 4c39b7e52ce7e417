package sys

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
)

// MaxID bounds CPU and node numbers, so that no list can exhaust memory.
const MaxID = 1<<16 - 1

// ParseList reads a list such as "0-3,8" into ascending, distinct numbers. A
// range may have a stride, as taskset's "0-15:2", or take the first few of each
// period, as the kernel's "0-15:2/8". Empty text is the empty list.
func ParseList(text string) ([]int, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	var ids []int
	for item := range strings.SplitSeq(text, ",") {
		s, err := parseSpan(item)
		if err != nil {
			return nil, err
		}
		for start := s.first; start <= s.last; start += s.period {
			for id := start; id < start+s.used && id <= s.last; id++ {
				ids = append(ids, id)
			}
		}
		if len(ids) > 16*MaxID {
			return nil, errors.New("the list names the same numbers over and over; name each once")
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

// span is the first used numbers of each period from first to last.
type span struct{ first, last, used, period int }

func parseSpan(item string) (span, error) {
	bounds, stride, strided := strings.Cut(item, ":")
	low, high, isRange := strings.Cut(bounds, "-")
	if !isRange {
		high = low
	}
	used, period := "1", "1"
	if before, after, ok := strings.Cut(stride, "/"); ok {
		used, period = before, after
	} else if strided {
		period = stride
	}
	var numbers [4]int
	for i, digits := range []string{low, high, used, period} {
		n, err := strconv.ParseUint(strings.TrimSpace(digits), 10, 16)
		if err != nil || strided && !isRange {
			return span{}, fmt.Errorf("%.40q is not a number or a range within 0-%d; write a list such as 0-3,8 or 0-15:2", item, MaxID)
		}
		numbers[i] = int(n)
	}
	s := span{numbers[0], numbers[1], numbers[2], numbers[3]}
	if s.first > s.last {
		return s, fmt.Errorf("the range %d-%d is reversed; write %d-%d", s.first, s.last, s.last, s.first)
	}
	if s.used < 1 || s.used > s.period {
		return s, fmt.Errorf("%.40q has an impossible stride; write 0-15:2 for every second number", item)
	}
	return s, nil
}

// FormatList writes a set of numbers in the kernel's list syntax.
func FormatList(ids []int) string {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	var items []string
	for i := 0; i < len(ids); i++ {
		first := ids[i]
		for i+1 < len(ids) && ids[i+1] == ids[i]+1 {
			i++
		}
		item := strconv.Itoa(first)
		if ids[i] > first {
			item += "-" + strconv.Itoa(ids[i])
		}
		items = append(items, item)
	}
	return strings.Join(items, ",")
}

// ParseMask reads the kernel's mask syntax, 32-bit hexadecimal words with the
// highest first, into the ascending numbers of the bits that are set.
func ParseMask(text string) ([]int, error) {
	words := strings.Split(strings.TrimSpace(text), ",")
	if len(words) > (MaxID+1)/32 {
		return nil, fmt.Errorf("the mask is longer than %d bits", MaxID+1)
	}
	var ids []int
	for i := range words {
		digits := words[len(words)-1-i]
		word, err := strconv.ParseUint(digits, 16, 32)
		if err != nil {
			return nil, fmt.Errorf("%.40q is not a 32-bit hexadecimal word", digits)
		}
		for ; word != 0; word &= word - 1 {
			ids = append(ids, 32*i+bits.TrailingZeros64(word))
		}
	}
	return ids, nil
}

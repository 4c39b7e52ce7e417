package findings

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/atomstress/atomstress/internal/explore/search"
)

// Schedule is all that is needed to run a target the same way again.
type Schedule struct {
	Target  string
	Detours []search.Detour
	// Seed fixes the program's random numbers.
	Seed int
}

// String is the argument of --replay, such as TestLock/small@3:2,7:1.
func (s Schedule) String() string {
	var items []string
	for _, d := range s.Detours {
		items = append(items, fmt.Sprintf("%d:%d", d.At, d.Move))
	}
	if s.Seed != 0 {
		items = append(items, fmt.Sprint("seed:", s.Seed))
	}
	return s.Target + "@" + strings.Join(items, ",")
}

// ParseSchedule reads what [Schedule.String] wrote.
func ParseSchedule(text string) (Schedule, error) {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF"))
	at := strings.LastIndexByte(text, '@')
	if at <= 0 {
		return Schedule{}, errors.New("a schedule has the form TEST@CHOICES, as explore prints it after a fault, or is a file that it saved")
	}
	s := Schedule{Target: text[:at]}
	if at == len(text)-1 {
		return s, nil
	}
	for item := range strings.SplitSeq(text[at+1:], ",") {
		key, value, _ := strings.Cut(item, ":")
		n, err := strconv.ParseInt(value, 10, 32)
		choice, keyErr := strconv.Atoi(key)
		switch {
		case err == nil && key == "seed" && n > 0:
			s.Seed = int(n)
		case err == nil && keyErr == nil && choice >= 0 && (s.Detours == nil || choice > s.Detours[len(s.Detours)-1].At):
			s.Detours = append(s.Detours, search.Detour{At: choice, Move: search.Move(n)})
		default:
			return Schedule{}, fmt.Errorf("%q does not belong in this schedule; copy it whole, as explore printed it", item)
		}
	}
	return s, nil
}

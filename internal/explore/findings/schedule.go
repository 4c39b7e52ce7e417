package findings

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Schedule is all that is needed to run a target the same way again.
type Schedule struct {
	Target  string
	Detours []Detour
	// Seed fixes the program's random numbers and the order of its maps.
	Seed int
	// Steps, if not zero, is the length at which it is a livelock.
	Steps int
	// Warm says that it is not the test's first run in its process, and Leaks that an idle worker is a fault.
	Warm, Leaks bool
	// Timeouts says that it has an ordinary timeout expire while a goroutine could run.
	Timeouts bool
}

// Detour is a decision at which a schedule takes another move than the first.
// It is counted among one goroutine's own, so it keeps its meaning when others are dropped.
type Detour struct {
	Goroutine, At int
	// Move is who runs next, zero for the clock, or below zero a case of a select.
	Move int
}

// String is the argument of --replay, such as TestLock/small@2.3=3,3.1=2.
func (s Schedule) String() string {
	var items []string
	for _, d := range s.Detours {
		items = append(items, fmt.Sprintf("%d.%d=%d", d.Goroutine, d.At, d.Move))
	}
	if s.Seed != 0 {
		items = append(items, fmt.Sprint("seed=", s.Seed))
	}
	if s.Steps != 0 {
		items = append(items, fmt.Sprint("steps=", s.Steps))
	}
	if s.Timeouts {
		items = append(items, "timeouts")
	}
	if s.Warm {
		items = append(items, "warm")
	}
	if s.Leaks {
		items = append(items, "leaks")
	}
	return s.Target + "@" + strings.Join(items, ",")
}

var (
	detourForm = regexp.MustCompile(`^(\d{1,9})\.(\d{1,9})=(-?\d{1,9})$`)
	numberForm = regexp.MustCompile(`^(seed|steps)=([1-9]\d{0,8})$`)
	formerForm = regexp.MustCompile(`^(\d+|seed):-?\d+$`)
)

// ParseSchedule reads what [Schedule.String] wrote.
func ParseSchedule(text string) (Schedule, error) {
	text = strings.TrimSpace(text)
	at := strings.LastIndexByte(text, '@')
	if at <= 0 {
		return Schedule{}, errors.New("a schedule has the form TEST@CHOICES, as explore prints it after a fault, or is a file that it saved")
	}
	s := Schedule{Target: text[:at]}
	if at == len(text)-1 {
		return s, nil
	}
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits) // The forms admit only numbers that fit.
		return n
	}
	for item := range strings.SplitSeq(text[at+1:], ",") {
		switch detour, named := detourForm.FindStringSubmatch(item), numberForm.FindStringSubmatch(item); {
		case detour != nil:
			s.Detours = append(s.Detours, Detour{number(detour[1]), number(detour[2]), number(detour[3])})
		case named != nil && named[1] == "seed":
			s.Seed = number(named[2])
		case named != nil:
			s.Steps = number(named[2])
		case item == "timeouts":
			s.Timeouts = true
		case item == "warm":
			s.Warm = true
		case item == "leaks":
			s.Leaks = true
		case formerForm.MatchString(item):
			return Schedule{}, errors.New("this schedule is from an older atomstress, which counted other steps; explore the test again to get a new one")
		default:
			return Schedule{}, fmt.Errorf("%q does not belong in this schedule; copy it whole, as explore printed it", item)
		}
	}
	return s, nil
}

// MarshalText implements [encoding.TextMarshaler].
func (s Schedule) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Schedule) UnmarshalText(text []byte) (err error) {
	*s, err = ParseSchedule(string(text))
	return err
}

// Shorten drops the seed and every detour that the schedule fails without, as far as time allows.
func (s Schedule) Shorten(end time.Time, fails func(Schedule) *Fault) Schedule {
	try := func(shorter Schedule) {
		if fault := fails(shorter); fault != nil {
			s.Detours, s.Seed, s.Timeouts = fault.Schedule.Detours, shorter.Seed, fault.Schedule.Timeouts
		}
	}
	if unseeded := s; s.Seed != 0 {
		unseeded.Seed = 0
		try(unseeded)
	}
	for size := max(1, len(s.Detours)/2); size > 0; size /= 2 {
		for last := len(s.Detours); last >= size && time.Now().Before(end); last = min(last-size, len(s.Detours)) {
			shorter := s
			shorter.Detours = slices.Delete(slices.Clone(s.Detours), last-size, last)
			try(shorter)
		}
	}
	return s
}

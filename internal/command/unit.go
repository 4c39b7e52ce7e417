package command

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
)

// kind is what the words around a number say that it is.
type kind int

const (
	unknown kind = iota
	aRate
	aTime
)

// unit is what a number is to be multiplied by. A zero is a part that was not printed.
type unit struct {
	kind kind
	// prefix is 1000 for the k of 56.2k. Seconds is 0.001 for the ms of 5 ms and of 5 ops/ms.
	prefix, seconds float64
}

func anyOf(words string) *regexp.Regexp { return regexp.MustCompile(`(?i)^(` + words + `)$`) }

var (
	timeUnits = []struct {
		words   *regexp.Regexp
		seconds float64
	}{
		{anyOf(`ps|picoseconds?`), 1e-12},
		{anyOf(`ns|nsecs?|nanos|nanoseconds?`), 1e-9},
		{anyOf(`[uµμ](s|secs?)|micros|microseconds?`), 1e-6},
		{anyOf(`ms|msecs?|millis|milliseconds?`), 1e-3},
		{anyOf(`s|secs?|seconds?`), 1},
		{anyOf(`(?-i:m)|mins?|minutes?`), 60},
		{anyOf(`(?-i:h)|hrs?|hours?`), 3600},
	}
	namedPrefixes = map[string]float64{"thousand": 1e3, "million": 1e6, "mio": 1e6, "billion": 1e9, "bn": 1e9}
	// counted is what programs put a prefix on, and unprefixed what only looks as if it had one.
	counted    = anyOf(`b|bytes?|bits?|[bpqrt]ps|ips|ops?|iops|flops?|hz|h|hash(es)?|reqs?|tx|txns?|msgs?|elems?|items?|its?|iters?|events|rows|keys|calls|locks|lookups|reads|writes|packets|pkts|pixels|samples|tokens|t`)
	unprefixed = anyOf(`keys?|messages?|msgs?|gets?|goroutines|matches|merges|moves|mallocs|misses|generations|games`)

	timeWord = anyOf(`time|runtime|cycles|ticks|elapsed|latency|latencies|[cs]?lat|took|duration|delay|rtt`)
	// These name a time only as the last word, as time(1) prints them.
	clockWord = anyOf(`real|user|sys|system|wall`)
	rateWord  = anyOf(`rate|throughput|speed|bandwidth|bw|score|[tqr]ps|iops`)

	perWord    = regexp.MustCompile(`(?:[ _-]+[pP]er[ _-]+|Per)(\pL)`)
	unitAfter  = regexp.MustCompile(`^([\s\pZ]*)\[?([\pL%#]*)(?:(?: \pL+){0,2}?/(\pL+))?`)
	marginNext = regexp.MustCompile(`^\s*(±|\+/?-|\? )(\([\d.,]+%\))?\s*[\d.,]+%?`)
	// nextLabel follows a word that belongs to the next number, as in "1234 s=5".
	nextLabel = regexp.MustCompile(`^(=|: *\d)`)
	minLabel  = regexp.MustCompile(`^\s+min +[\d.,]+($|[^\d.,s ]| [^s])`)
)

// secondsIn returns the length of a unit of time, or zero for another word.
func secondsIn(word string) float64 {
	for _, u := range timeUnits {
		if u.words.MatchString(word) {
			return u.seconds
		}
	}
	return 0
}

// prefixOf returns the multiplier that a word starts with, if any, and the rest of it.
func prefixOf(word string) (multiplier float64, rest string) {
	if word == "" {
		return 0, ""
	}
	power := float64(strings.IndexByte("KMGT", strings.Replace(word, "k", "K", 1)[0]) + 1)
	if power == 0 {
		return 0, word
	}
	if rest, binary := strings.CutPrefix(word[1:], "i"); binary && (rest == "" || rest[0] == 'B' || rest[0] == 'b') {
		return math.Pow(1024, power), rest
	}
	return math.Pow(1000, power), word[1:]
}

// unitOf reads a unit such as ms, Mops or the ops and s of ops/s.
func unitOf(word, per string) (u unit) {
	if u.seconds = secondsIn(per); u.seconds > 0 {
		u.kind = aRate
	} else if u.seconds = secondsIn(word); u.seconds > 0 || timeWord.MatchString(word) {
		u.kind = aTime
		return u
	} else if rateWord.MatchString(word) {
		u.kind = aRate
		return u
	}
	if multiplier, rest := prefixOf(word); counted.MatchString(rest) {
		u.prefix = multiplier
	}
	return u
}

// unitFollowing reads the text after a number.
func unitFollowing(rest string) (unit, error) {
	rest = perWord.ReplaceAllString(rest[:min(len(rest), 200)], "/$1")
	rest = rest[len(marginNext.FindString(rest)):]
	parts := unitAfter.FindStringSubmatch(rest)
	attached, word, per := parts[1] == "", parts[2], parts[3]
	if !attached && nextLabel.MatchString(rest[len(parts[0]):]) || minLabel.MatchString(rest) {
		return unit{}, nil
	}
	u := unitOf(word, per)
	multiplier, stem := prefixOf(word)
	switch named := namedPrefixes[strings.ToLower(word)]; {
	case word == "%":
		return u, errors.New("is a percentage: have the pattern pick out another number")
	case attached && clockWord.MatchString(word):
		u.kind = aTime
	case !attached && per == "" && u.seconds == 0 && (timeWord.MatchString(word) || rateWord.MatchString(word)) && strings.ContainsAny(rest[len(parts[0]):], "0123456789"):
		return unit{}, nil // The word may be the next number's label.
	case named > 0:
		u.prefix = named
	case u.kind == aTime, u.prefix > 0:
	case multiplier > 0 && stem == "":
		u.prefix = multiplier
	case multiplier > 0 && word[0] != 'T' && (attached || per != "") && !unprefixed.MatchString(word),
		attached && (word == "m" || word == "g" || word == "x" || word == "B" && per == ""):
		return u, fmt.Errorf("is followed by %q, which may or may not multiply it: have the program print a plain number", word)
	}
	return u, nil
}

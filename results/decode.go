package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// decoder gathers the records of one file.
type decoder struct {
	result     Result
	headerLine int
	// lines says where each series was found.
	lines map[seriesID]int
	// sound is the length of the file up to the end of its last whole record.
	sound int64
	// torn is the warning about a file that was cut short.
	torn string
}

// seriesID is what no two series of a result may share.
type seriesID struct {
	key             Key
	variant         string
	run, stage, day int
}

func (s *Series) id() seriesID { return seriesID{s.Key(), s.Variant, s.Run, s.Stage, s.Day} }

func (id seriesID) String() string {
	return fmt.Sprintf("run %d of %q at %q", id.run, id.variant, id.key)
}

func (d *decoder) tear(warning string) { d.torn, d.result.Complete = warning, false }

func (d *decoder) decode(line []byte, number int) error {
	kind, err := kindOf(line)
	if err != nil {
		return err
	}
	if d.headerLine == 0 && kind != "header" {
		if kind == "series" || kind == "end" {
			return fmt.Errorf("a %q record comes before the header line; the start of the file is missing", kind)
		}
		return nil
	}
	r := &d.result
	switch kind {
	case "header":
		return d.header(line, number)
	case "series":
		r.Complete = false
		return d.series(line, number)
	case "profile":
		return decodeInto(&r.Profiles, line)
	case "placement":
		return decodeInto(&r.Placements, line)
	case "warning":
		return decodeInto(&r.Warnings, line)
	case "end":
		var end endRecord
		err = unmarshal(line, &end)
		r.Complete = end.Complete
	}
	return err
}

type endRecord struct {
	Complete bool `json:"complete"`
}

func kindOf(line []byte) (string, error) {
	if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
		return "", errors.New("not UTF-8 text; the file is damaged, in another encoding, or not a result")
	}
	// Nearly every line is a series, and this spares parsing it twice.
	if bytes.HasPrefix(line, []byte(`{"kind":"series",`)) {
		return "series", nil
	}
	for _, mark := range []string{"<<<<<<<", "=======", ">>>>>>>", "|||||||"} {
		if bytes.HasPrefix(line, []byte(mark)) {
			return "", errors.New("a merge conflict mark; keep one side's file whole")
		}
	}
	if bytes.HasPrefix(line, []byte("version https://git-lfs")) {
		return "", errors.New("a Git LFS pointer, not the result itself; run git lfs pull")
	}
	if bytes.Contains(line, []byte("}\r{")) {
		return "", errors.New("the lines end in a bare carriage return; save the file with LF or CRLF")
	}
	if line[0] != '{' || len(line) == 1 {
		return "", errors.New("not a JSON object on one line; a result is JSON Lines, as sweep writes it")
	}
	var record struct {
		Kind string `json:"kind"`
	}
	if err := unmarshal(line, &record); err != nil {
		return "", err
	}
	if record.Kind == "" {
		return "", errors.New(`the record has no "kind"; is this an atomstress result?`)
	}
	return record.Kind, nil
}

// isTorn reports whether line is the start of a record and no more. After a
// crash, some file systems pad what was written with zeros.
func isTorn(line []byte) bool {
	line = bytes.TrimRight(line, "\x00")
	if len(line) == 0 {
		return true
	}
	err := json.NewDecoder(bytes.NewReader(line)).Decode(new(json.RawMessage))
	return line[0] == '{' && err == io.ErrUnexpectedEOF
}

func (d *decoder) header(line []byte, number int) error {
	if d.headerLine != 0 {
		return fmt.Errorf("a second header (the first is on line %d); keep each result in its own file, or join them with baseline save --add", d.headerLine)
	}
	// A later format may have changed the type of any other field.
	var version struct {
		Format int `json:"format"`
	}
	if err := unmarshal(line, &version); err != nil {
		return err
	}
	if version.Format > Format {
		return fmt.Errorf("the result is in format %d, and this build reads format %d; use a newer atomstress", version.Format, Format)
	}
	if version.Format < 1 {
		return fmt.Errorf(`the header needs "format":%d`, Format)
	}
	if err := unmarshal(line, &d.result.Header); err != nil {
		return err
	}
	if cpus := d.result.Header.Machine.CPUs; cpus < 0 || cpus > maxCPUs {
		return fmt.Errorf("the machine has %d CPUs; the limit is %d", cpus, maxCPUs)
	}
	d.headerLine = number
	return nil
}

func (d *decoder) series(line []byte, number int) error {
	var record struct {
		Series
		Ops json.RawMessage `json:"ops"`
		NS  json.RawMessage `json:"ns"`
	}
	err := unmarshal(line, &record)
	if err != nil {
		return err
	}
	s := record.Series
	if s.Ops, err = wholeNumbers[uint64]("ops", record.Ops); err != nil {
		return err
	}
	if s.NS, err = wholeNumbers[int64]("ns", record.NS); err != nil {
		return err
	}
	if err := s.check(); err != nil {
		return err
	}
	id := s.id()
	if first, seen := d.lines[id]; seen {
		return fmt.Errorf("a duplicate of the series on line %d (%v); remove one, or give it another run", first, id)
	}
	d.lines[id] = number
	d.result.Series = append(d.result.Series, s)
	return nil
}

// wholeNumbers parses a JSON array of numbers that are not negative. Package
// json would read a null as zero, and refuse the 2e6 or 2000.0 of other writers.
func wholeNumbers[N int64 | uint64](field string, array []byte) ([]N, error) {
	if len(array) == 0 || array[0] != '[' {
		return nil, fmt.Errorf("the series needs %q, an array with a number for each round", field)
	}
	list := strings.TrimSpace(string(array[1 : len(array)-1]))
	if list == "" {
		return nil, nil
	}
	numbers := make([]N, 0, strings.Count(list, ",")+1)
	for word := range strings.SplitSeq(list, ",") {
		word = strings.TrimSpace(word)
		n, err := strconv.ParseUint(word, 10, 64)
		if err != nil {
			if f, bad := strconv.ParseFloat(word, 64); bad == nil && f >= 0 && f < 1<<63 && f == math.Trunc(f) {
				n, err = uint64(f), nil
			}
		}
		if err != nil || N(n) < 0 {
			return nil, fmt.Errorf("%s[%d] is %.30q; it must be a whole number, not negative, that fits in 64 bits", field, len(numbers), word)
		}
		numbers = append(numbers, N(n))
	}
	return numbers, nil
}

func (s *Series) check() error {
	switch {
	case s.Scenario == "":
		return errors.New(`the series has no "scenario"`)
	case s.Variant == "":
		return errors.New(`the series has no "variant"`)
	case s.Workers < 1 || s.Workers > maxWorkers:
		return fmt.Errorf(`"workers" is %d; it must be from 1 to the limit of %d`, s.Workers, maxWorkers)
	case min(s.Run, s.Stage, s.Day, s.Idle, s.SetAside) < 0:
		return errors.New(`"run", "stage", "day", "idle" and "set_aside" cannot be negative`)
	case s.Cost.Invocations < 0 || s.Cost.CPU < 0:
		return errors.New(`"cost" cannot be negative`)
	case len(s.Ops) != len(s.NS):
		return fmt.Errorf(`"ops" and "ns" differ in length (%d and %d); each needs one number for each round`, len(s.Ops), len(s.NS))
	case len(s.Ops) == 0:
		return errors.New(`"ops" and "ns" are empty; a series has at least one round`)
	}
	for i, ns := range s.NS {
		if ns <= 0 {
			return fmt.Errorf("ns[%d] is %d; a round must take some time", i, ns)
		}
	}
	switch {
	case s.Response == nil:
		return nil
	case s.Load() == 0:
		return errors.New(`a series with a "response" needs "arrivals" in its "params": the operations offered in a second`)
	}
	return s.Response.check()
}

func decodeInto[Record any](list *[]Record, line []byte) error {
	var record Record
	if err := unmarshal(line, &record); err != nil {
		return err
	}
	*list = append(*list, record)
	return nil
}

var stringOrNumber = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*`)

// plainIfWhole rewrites the 1.0 or 2e6 of other writers as package json needs it
// for an integer, if no digit is in doubt.
func plainIfWhole(token []byte) []byte {
	f, err := strconv.ParseFloat(string(token), 64)
	if err != nil || f != math.Trunc(f) || math.Abs(f) >= 1<<53 {
		return token
	}
	return strconv.AppendInt(nil, int64(f), 10)
}

// unmarshal is json.Unmarshal with errors in the file's terms, not Go's.
func unmarshal[Record any](line []byte, record *Record) error {
	err := json.Unmarshal(line, record)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && strings.HasPrefix(wrong.Value, "number ") {
		err = json.Unmarshal(stringOrNumber.ReplaceAllFunc(line, plainIfWhole), record)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		want := "a whole number in range"
		switch wrong.Type.Kind() {
		case reflect.String:
			want = "a quoted string"
		case reflect.Bool:
			want = "true or false"
		case reflect.Float64:
			want = "a number"
		case reflect.Slice:
			want = "an array"
		case reflect.Map, reflect.Struct:
			want = "an object"
		}
		field := strings.NewReplacer("Series.", "", "Point.", "").Replace(wrong.Field)
		return fmt.Errorf("%q holds a JSON %.40s where %s belongs", field, wrong.Value, want)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("damaged JSON at column %d: %w", syntax.Offset, err)
	}
	return err
}

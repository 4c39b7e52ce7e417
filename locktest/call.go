package locktest

import (
	"fmt"
	"reflect"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
)

// Call gives one call of an operation its arguments, and takes its results. Convert
// the numbers if the object needs another type.
type Call struct {
	step
	arguments              []int
	keysDrawn, valuesDrawn int
	results                []any
	gaveUp                 bool
	// begin and end are readings of the run's clock, or zero if the call was not made.
	begin, end int64
	// abort says why the operation did not return, if it did not.
	abort string
}

// Key returns 1, 2 or 3, so that calls often have the same one.
func (c *Call) Key() int {
	key := c.keys[c.keysDrawn%len(c.keys)]
	c.keysDrawn, c.arguments = c.keysDrawn+1, append(c.arguments, key)
	return key
}

// Value returns a positive number that no other call gets, so that it shows where a
// result came from.
func (c *Call) Value() int {
	const perDraw = 100
	value := c.value + perDraw*c.valuesDrawn
	c.valuesDrawn, c.arguments = c.valuesDrawn+1, append(c.arguments, value)
	return value
}

// Returns records results, which are later compared by [reflect.DeepEqual]. Give it a
// copy of anything that the object goes on changing.
func (c *Call) Returns(results ...any) { c.results = append(c.results, results...) }

// Tried records whether a try succeeded, for one that may give up merely because
// another call is in progress, as many queues' do. A try that gave up must have changed
// nothing, and with no other call in progress it is a result like any other.
func (c *Call) Tried(succeeded bool) {
	c.Returns(succeeded)
	c.gaveUp = !succeeded
}

func (o object) call(c *Call) {
	defer func() {
		if cause := recover(); cause != nil {
			c.abort = fmt.Sprintf("panicked: %v\n%s", cause, panicStack())
		}
	}()
	c.abort = "ended its goroutine, as t.Fatal does"
	o(c)
	c.abort = ""
}

// panicStack returns the frames between a panic and this package.
func panicStack() string {
	_, frames, _ := strings.Cut(string(debug.Stack()), "\npanic(")
	frames, _, _ = strings.Cut(frames, "/locktest.")
	lines := strings.Split(frames, "\n")
	return strings.Join(lines[min(2, len(lines)-1):len(lines)-1], "\n")
}

// agrees reports whether two calls ended alike.
func (c *Call) agrees(other *Call) bool {
	return c.abort == "" && other.abort == "" && reflect.DeepEqual(c.results, other.results)
}

// looksRefused reports whether the results are zero values that end in a false.
func (c *Call) looksRefused() bool {
	return len(c.results) > 0 && c.results[len(c.results)-1] == false &&
		!slices.ContainsFunc(c.results, func(result any) bool { return result != nil && !reflect.ValueOf(result).IsZero() })
}

// request spells the call, as in "Store(1, 5)".
func (c *Call) request() string {
	var arguments []string
	for _, n := range c.arguments {
		arguments = append(arguments, strconv.Itoa(n))
	}
	return c.op + "(" + strings.Join(arguments, ", ") + ")"
}

// outcome spells the call and its results, as in "Load(1) = 5, true".
func (c *Call) outcome() string {
	if c.abort != "" {
		return c.request() + " did not return"
	}
	if len(c.results) == 0 {
		return c.request()
	}
	var results []string
	for _, result := range c.results {
		results = append(results, spell(result))
	}
	return c.request() + " = " + strings.Join(results, ", ")
}

// spell puts a result on one line.
func spell(result any) string {
	switch v := reflect.ValueOf(result); {
	case v.Kind() == reflect.String:
		return fmt.Sprintf("%q", result)
	case v.Kind() == reflect.Pointer && !v.IsNil() && v.Type().NumMethod() == 0:
		result = fmt.Sprint("&", v.Elem())
	}
	return strings.Join(strings.Fields(fmt.Sprint(result)), " ")
}

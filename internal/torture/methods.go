package torture

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"
)

// kind is what a method does when it finds the lock taken.
type kind int

const (
	blocks  kind = iota
	tries        // gives up at once
	cancels      // gives up when a context or a channel says so
	expires      // gives up after a time
)

// method is one way to take a lock, and the way to release it afterwards.
type method struct {
	name    string
	index   int
	kind    kind
	reading bool
	// status and token are places among the results, or -1.
	status, token int
	arguments     []argument
	release       release
}

// release names a method of the lock, or else of the token. With no name, the
// token is itself the function to call.
type release struct {
	name      string
	index     int
	ofToken   bool
	arguments []argument
}

// call is what the arguments of a method are made from.
type call struct {
	key, token reflect.Value
	// ctx ends the wait of a method that cancels, and wait that of one that expires.
	ctx  context.Context
	wait time.Duration
}

type argument func(call) reflect.Value

func keyArgument(c call) reflect.Value   { return c.key }
func tokenArgument(c call) reflect.Value { return c.token }

// limits are the types of parameter by which a caller ends a wait.
var limits = map[reflect.Type]struct {
	kind     kind
	argument argument
}{
	reflect.TypeFor[context.Context](): {cancels, func(c call) reflect.Value { return reflect.ValueOf(c.ctx) }},
	reflect.TypeFor[<-chan struct{}](): {cancels, func(c call) reflect.Value { return reflect.ValueOf(c.ctx.Done()) }},
	reflect.TypeFor[time.Duration]():   {expires, func(c call) reflect.Value { return reflect.ValueOf(c.wait) }},
	reflect.TypeFor[time.Time]():       {expires, func(c call) reflect.Value { return reflect.ValueOf(time.Now().Add(c.wait)) }},
}

var boolType, errorType = reflect.TypeFor[bool](), reflect.TypeFor[error]()

// shape is what a type of lock offers.
type shape struct {
	// write and read are the usual ways to wait for the lock. read may be nil.
	write, read *method
	// quitters are the other ways, all of which can give up.
	quitters []*method
	// candidates have the signature of a quitter and a name that says too little.
	candidates []*method
	// untested look like ways to take the lock, and cannot be used.
	untested []string

	lock, key reflect.Type
}

// shapeOf sorts the methods of a lock by name and signature. The key's type is
// nil for a lock without keys.
func shapeOf(lock, key reflect.Type) (*shape, error) {
	s := &shape{lock: lock, key: key}
	var found []*method
	for declared := range lock.Methods() {
		name := wordsOf(declared.Name)
		m, fits := s.signature(declared)
		switch {
		case fits && name.takes() && s.pair(m, name.has(readingWords)):
			found = append(found, m)
		case fits && m.kind != blocks && !name.takes() && !name.has(riskyWords) && !s.hasOwnRelease(name):
			s.candidates = append(s.candidates, m)
		case name.has(takingWords) || fits && m.kind != blocks && name.has([]string{"Try"}):
			s.untested = append(s.untested, declared.Name)
		}
	}
	// The plainest way to wait comes first: Lock before Acquire before LockContext.
	slices.SortStableFunc(found, func(a, b *method) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(len(a.name), len(b.name)))
	})
	for _, m := range found {
		usual := &s.write
		if m.reading {
			usual = &s.read
		}
		switch {
		case *usual == nil && m.kind != tries:
			*usual = m
		case m.kind == blocks:
			s.untested = append(s.untested, m.name)
		}
		if m.kind != blocks {
			s.quitters = append(s.quitters, m)
		}
	}
	return s, s.complete()
}

// complete refuses a method with a standard name and an unknown signature,
// since a pass would claim to have tested it.
func (s *shape) complete() error {
	const remedy = "use RunKeyed if it takes a key, or else give Run or RunHandles a wrapper with the methods of sync.RWMutex"
	for _, name := range []string{"Lock", "TryLock", "RLock", "TryRLock"} {
		if slices.Contains(s.untested, name) && (s.key == nil || s.write == nil) {
			return fmt.Errorf("cannot use %v's method %s, a %v, or find what releases it: %s", s.lock, name, s.typeOf(name), remedy)
		}
	}
	if s.write == nil {
		return fmt.Errorf("%v has no Lock and Unlock methods: return a pointer if they need one, %s", s.lock, remedy)
	}
	if s.read == nil && slices.ContainsFunc(s.quitters, func(m *method) bool { return m.reading }) {
		return fmt.Errorf("%v has no method by which a reader waits: wrap it in a type that adds RLock", s.lock)
	}
	return nil
}

// typeOf returns a method's type, without the receiver.
func (s *shape) typeOf(name string) reflect.Type {
	return reflect.Zero(s.lock).MethodByName(name).Type()
}

// signature reads a method as a way to take the lock: it may be given a
// key and a limit, and may return a token and a bool or an error.
func (s *shape) signature(declared reflect.Method) (m *method, fits bool) {
	name := declared.Name
	m = &method{name: name, index: declared.Index, status: -1, token: -1}
	t, needsKey := s.typeOf(name), s.key != nil
	for in := range t.Ins() {
		if limit, ok := limits[in]; ok && m.kind == blocks {
			m.kind, m.arguments = limit.kind, append(m.arguments, limit.argument)
		} else if needsKey && s.key.AssignableTo(in) {
			needsKey, m.arguments = false, append(m.arguments, keyArgument)
		} else {
			return m, false
		}
	}
	for i := range t.NumOut() {
		place := &m.token
		if t.Out(i) == boolType || t.Out(i) == errorType {
			place = &m.status
		}
		if *place >= 0 {
			return m, false
		}
		*place = i
	}
	saysTry := wordsOf(name).has([]string{"Try"})
	if m.kind == blocks && (saysTry || m.status >= 0 && t.Out(m.status) == boolType && !wordsOf(name).takes()) {
		m.kind = tries
	}
	return m, !needsKey && (m.kind == blocks || m.status >= 0)
}

// hasOwnRelease spots a third mode, such as LockIntent beside UnlockIntent.
func (s *shape) hasOwnRelease(name words) bool {
	for declared := range s.lock.Methods() {
		if other := wordsOf(declared.Name); other.has(releasingWords) && other.has(name.strange()) {
			return true
		}
	}
	return false
}

// pair gives m its mode, and reports whether something releases such a hold.
func (s *shape) pair(m *method, reading bool) bool {
	m.reading, m.release = reading, release{}
	var token reflect.Type
	if m.token >= 0 {
		token = s.typeOf(m.name).Out(m.token)
	}
	verb := "Unlock"
	if wordsOf(m.name).has([]string{"Acquire"}) {
		verb = "Release"
	}
	for declared := range s.lock.Methods() {
		name := wordsOf(declared.Name)
		if !name.releases() || name.has(readingWords) != reading {
			continue
		}
		arguments, fits := s.releaseArguments(declared.Name, token)
		if fits && (m.release.name == "" || name.has([]string{verb}) && !wordsOf(m.release.name).has([]string{verb})) {
			m.release = release{name: declared.Name, index: declared.Index, arguments: arguments}
		}
	}
	if m.release.name != "" || token == nil {
		return m.release.name != ""
	}
	m.release.ofToken = true
	if token.Kind() == reflect.Func {
		return token.NumIn() == 0
	}
	for _, name := range []string{"RUnlock", "Unlock", "Release"} {
		if declared, ok := token.MethodByName(name); ok && (reading || name != "RUnlock") {
			m.release.name = name
			return declared.Type.NumIn() == 0 || token.Kind() != reflect.Interface && declared.Type.NumIn() == 1
		}
	}
	return false
}

// releaseArguments fits the named method to the token, if any, and the key.
func (s *shape) releaseArguments(name string, token reflect.Type) (arguments []argument, fits bool) {
	t := s.typeOf(name)
	needsKey := s.key != nil && (token == nil || t.NumIn() > 1)
	for in := range t.Ins() {
		if needsKey && s.key.AssignableTo(in) {
			needsKey, arguments = false, append(arguments, keyArgument)
		} else if token != nil && token.AssignableTo(in) {
			token, arguments = nil, append(arguments, tokenArgument)
		} else {
			return nil, false
		}
	}
	return arguments, !needsKey && token == nil
}

// modes returns the usual ways to wait: the writer's, then any reader's.
func (s *shape) modes() []*method {
	if s.read == nil {
		return []*method{s.write}
	}
	return []*method{s.write, s.read}
}

// quittersOf returns the quitters of the given kinds.
func (s *shape) quittersOf(kinds ...kind) []*method {
	return slices.DeleteFunc(slices.Clone(s.quitters), func(m *method) bool { return !slices.Contains(kinds, m.kind) })
}

// role is what messages call a user of m.
func (m *method) role() string {
	if m.reading {
		return "reader"
	}
	return "writer"
}

// takesNodes reports whether a method that takes the lock is given a node.
func takesNodes(lock, node reflect.Type) bool {
	for m := range lock.Methods() {
		if wordsOf(m.Name).takes() && node != lock && slices.Contains(slices.Collect(m.Type.Ins()), node) {
			return true
		}
	}
	return false
}

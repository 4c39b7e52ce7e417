package strategies

// Binding is a generic function's instantiation for the strategy of that name.
type Binding[F any] struct {
	name     string
	function F
}

// Bind spares generated code from spelling F.
func Bind[F any](name string, function F) Binding[F] { return Binding[F]{name, function} }

// ByName collects the instantiations of one function.
//
// Go cannot range over types, so internal/gen writes the calls. Given
//
//	//strategies:each
//	func build[S atomics.Strategy](...)
//
// it declares buildByStrategy, in the same package's by_strategy.go.
func ByName[F any](bindings ...Binding[F]) map[string]F {
	functions := map[string]F{}
	for _, b := range bindings {
		functions[b.name] = b.function
	}
	return functions
}

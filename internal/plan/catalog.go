package plan

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/results"
	"github.com/atomstress/atomstress/scenarios"
)

// Catalog holds valid scenarios with every default filled in.
type Catalog []scenarios.Scenario

// NewCatalog joins extra scenarios to the built-in ones. One that has a built-in's
// name replaces it, and keeps the variants that earlier extras added to it.
func NewCatalog(extra ...scenarios.Scenario) (Catalog, error) {
	c := Catalog(scenarios.Builtin())
	fallback, err := c.Find("fetch-add")
	if err != nil {
		return nil, err
	}
	for n, s := range extra {
		at := slices.Index(c.Names(), s.Name)
		switch {
		case at < 0:
			c = append(c, s)
		case slices.Contains(Catalog(extra[:n]).Names(), s.Name):
			if c[at], err = merge(c[at], s); err != nil {
				return nil, err
			}
		default:
			c[at] = s
		}
	}
	for i := range c {
		s := &c[i]
		if s.Yardstick.Build == nil {
			s.Yardstick = borrowedReference(fallback)
		}
		if s.Defaults == nil {
			s.Defaults = VariantNames(*s)
		}
		if err := validate(*s); err != nil {
			return nil, fmt.Errorf("scenario %q: %w", s.Name, err)
		}
	}
	return c, nil
}

// borrowedReference shields s's reference workload from another scenario's parameters,
// which may use the same names for other things.
func borrowedReference(s scenarios.Scenario) scenarios.Variant {
	reference := s.Yardstick
	reference.Build = func(env *scenarios.Env) scenarios.Workload {
		plain := *env
		plain.Params = nil
		return s.Yardstick.Build(&plain)
	}
	return reference
}

func merge(s, more scenarios.Scenario) (scenarios.Scenario, error) {
	had := VariantNames(s)
	s.Variants, s.Defaults = slices.Clone(s.Variants), slices.Clone(s.Defaults)
	added := false
	for i, v := range more.Variants {
		switch at := slices.Index(had, v.Name); {
		case at < 0:
			s.Variants = append(s.Variants, v)
		case displaces(more, i) && s.Defaults != nil && !slices.Contains(s.Defaults, v.Name):
			s.Variants[at] = v
		default:
			continue
		}
		if added = true; s.Defaults != nil {
			s.Defaults = append(s.Defaults, v.Name)
		}
	}
	if !added {
		return s, fmt.Errorf("scenario %q is given twice with the same variants: rename one", s.Name)
	}
	return s, nil
}

// displaces reports whether variant i is a program's lock, which comes last and
// is a default, and has already pushed out any classic lock of its name.
func displaces(s scenarios.Scenario, i int) bool {
	name := s.Variants[i].Name
	return slices.Index(VariantNames(s), name) == len(s.Variants)-1 && slices.Contains(s.Defaults, name)
}

// Names end up in file names, flags and benchmark names.
var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

func validateNames(kind string, names ...string) error {
	for i, name := range names {
		if !validName.MatchString(name) {
			return fmt.Errorf("%s name %q must be 1 to 64 letters, digits, dots, dashes or underscores", kind, name)
		}
		if slices.Contains(names[:i], name) {
			return fmt.Errorf("%s name %q is already taken", kind, name)
		}
	}
	return nil
}

func validate(s scenarios.Scenario) error {
	problems := []error{
		validateNames("its", s.Name),
		validateNames("variant", append(VariantNames(s), results.Yardstick)...),
		validateNames("parameter", ParamNames(s)...),
	}
	problems = append(problems, validateNames("role", namesOf(s.Roles, func(r scenarios.Role) string { return r.Name })...))
	for _, role := range s.Roles {
		if role.Share < 0 {
			problems = append(problems, fmt.Errorf("role %q cannot have a negative Share", role.Name))
		}
	}
	if len(s.Defaults) == 0 {
		problems = append(problems, errors.New("it needs at least one variant to run"))
	}
	for _, name := range s.Defaults {
		_, err := Variant(s, name)
		problems = append(problems, err)
	}
	for _, v := range s.Variants {
		if v.Build == nil {
			problems = append(problems, fmt.Errorf("variant %q needs a Build function", v.Name))
		}
	}
	for _, p := range s.Params {
		_, err := p.Parse(p.Default)
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}

func namesOf[T any](items []T, name func(T) string) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return names
}

// Names lists the scenarios.
func (c Catalog) Names() []string {
	return namesOf(c, func(s scenarios.Scenario) string { return s.Name })
}

// VariantNames lists the variants of s, without the reference workload.
func VariantNames(s scenarios.Scenario) []string {
	return namesOf(s.Variants, func(v scenarios.Variant) string { return v.Name })
}

// ParamNames lists the parameters of s.
func ParamNames(s scenarios.Scenario) []string {
	return namesOf(s.Params, func(p scenarios.Param) string { return p.Name })
}

// unknown is the error for a misspelt name.
func unknown(kind, name string, valid []string) error {
	if len(valid) == 0 {
		return fmt.Errorf("unknown %s %q: there are none", kind, name)
	}
	return fmt.Errorf("unknown %s %q: choose from %s", kind, name, strings.Join(valid, ", "))
}

// Find returns a scenario by name.
func (c Catalog) Find(name string) (scenarios.Scenario, error) {
	if at := slices.Index(c.Names(), name); at >= 0 {
		return c[at], nil
	}
	return scenarios.Scenario{}, unknown("scenario", name, c.Names())
}

// Param returns one of s's parameters by name.
func Param(s scenarios.Scenario, name string) (scenarios.Param, error) {
	if at := slices.Index(ParamNames(s), name); at >= 0 {
		return s.Params[at], nil
	}
	return scenarios.Param{}, unknown(s.Name+" parameter", name, ParamNames(s))
}

// Variant returns one of s's variants by name.
func Variant(s scenarios.Scenario, name string) (scenarios.Variant, error) {
	if at := slices.Index(VariantNames(s), name); at >= 0 {
		return s.Variants[at], nil
	}
	return scenarios.Variant{}, unknown(s.Name+" variant", name, VariantNames(s))
}

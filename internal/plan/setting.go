package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/atomstress/atomstress/scenarios"
)

// The settings that every scenario has, unless it declares a parameter of the same name.
const (
	placeSetting = "place"
	memSetting   = "mem"
)

// Setting is a variant with what its name changes of the point at which it runs.
type Setting struct {
	Variant scenarios.Variant
	// Params holds only the parameters that the name sets, each in its one spelling.
	Params map[string]string
	// Place and Mem are written as for --place and --mem. Empty means the point's own.
	Place, Mem string
}

// ParseVariant reads a name such as "tuned" or "tuned:spin=100:place=spread".
// Whether the machine has the place and the memory is for the plan to check.
func ParseVariant(s scenarios.Scenario, typed string) (Setting, error) {
	base, changes := splitVariant(typed)
	variant, err := Variant(s, base)
	if err != nil {
		return Setting{}, err
	}
	setting := Setting{Variant: variant}
	var seen []string
	for _, change := range changes {
		name, value, _ := strings.Cut(change, "=")
		if slices.Contains(seen, name) {
			return Setting{}, fmt.Errorf("variant %q sets %s twice: make that two variants, parted by a comma", typed, name)
		}
		seen = append(seen, name)
		if err := setting.set(s, name, value); err != nil {
			return Setting{}, fmt.Errorf("variant %q: %w", typed, err)
		}
	}
	return setting, nil
}

func (t *Setting) set(s scenarios.Scenario, name, value string) (err error) {
	at := slices.Index(ParamNames(s), name)
	switch {
	case name == "" || value == "":
		return fmt.Errorf("each colon must be followed by name=value, where name is one of %s", strings.Join(settingNames(s), ", "))
	case at >= 0:
		if t.Params == nil {
			t.Params = map[string]string{}
		}
		t.Params[name], err = s.Params[at].Parse(value)
	case name == placeSetting:
		t.Place = value
	case name == memSetting:
		t.Mem = value
	default:
		return unknown(s.Name+" setting", name, settingNames(s))
	}
	return err
}

// Offers reports whether s has the variant and the settings that typed names,
// whatever their values.
func Offers(s scenarios.Scenario, typed string) bool {
	base, changes := splitVariant(typed)
	return slices.Contains(VariantNames(s), base) && !slices.ContainsFunc(changes, func(change string) bool {
		name, _, _ := strings.Cut(change, "=")
		return !slices.Contains(settingNames(s), name)
	})
}

// BaseName returns a variant's name without its settings.
func BaseName(typed string) string {
	base, _, _ := strings.Cut(typed, ":")
	return base
}

// ParamChanges returns the settings that a variant's name carries, unchecked.
func ParamChanges(typed string) map[string]string {
	settings := map[string]string{}
	_, changes := splitVariant(typed)
	for _, change := range changes {
		name, value, _ := strings.Cut(change, "=")
		settings[name] = value
	}
	return settings
}

func settingNames(s scenarios.Scenario) []string {
	return append(ParamNames(s), placeSetting, memSetting)
}

// splitVariant cuts at the colons that start a name=value. Any other colon after
// the first belongs to the value before it.
func splitVariant(typed string) (base string, changes []string) {
	parts := strings.Split(typed, ":")
	for _, part := range parts[1:] {
		if last := len(changes) - 1; last >= 0 && !strings.Contains(part, "=") {
			changes[last] += ":" + part
		} else {
			changes = append(changes, part)
		}
	}
	return parts[0], changes
}

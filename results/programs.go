package results

import (
	"slices"
	"time"
)

// Programs is the variants of a plan that are shell commands.
type Programs struct {
	Commands []Command `json:"commands"`
	// Rate is a regular expression whose first group is a command's rate, and Duration
	// one for the time of an operation. Without either, a command counts as one operation.
	Rate     string `json:"rate,omitempty"`
	Duration string `json:"duration,omitempty"`
	// Decimal is the decimal mark that the commands print, if the user named it.
	Decimal string `json:"decimal,omitempty"`
	// Scaled says that a rate was read with its unit, so that "2 Mops/s" is 2e6 and not 2.
	Scaled bool `json:"scaled,omitempty"`
	// Limit is how long any one command may take.
	Limit time.Duration `json:"limit_ns,omitempty"`
	// Given says that the user has just given these commands. No file can say so,
	// and a sweep runs no others.
	Given bool `json:"-"`
}

// Command is one variant, as it was typed.
type Command struct {
	Name     string `json:"name"`
	Run      string `json:"run"`
	SetUp    string `json:"set_up,omitempty"`
	TearDown string `json:"tear_down,omitempty"`
}

// Command returns the one of that name, or nil. P may be nil.
func (p *Programs) Command(name string) *Command {
	if p == nil {
		return nil
	}
	if at := slices.IndexFunc(p.Commands, func(c Command) bool { return c.Name == name }); at >= 0 {
		return &p.Commands[at]
	}
	return nil
}

package sweep

import (
	"errors"
	"fmt"
	"slices"

	"github.com/atomstress/atomstress/internal/harness"
	"github.com/atomstress/atomstress/internal/text"
)

// Shortfall is the error for something that was asked for and could not be
// measured, though neither the request nor a workload was at fault.
type Shortfall struct{ Cause error }

func (s *Shortfall) Error() string { return s.Cause.Error() }
func (s *Shortfall) Unwrap() error { return s.Cause }

// Shortfall returns a [*Shortfall] if [Session.Measure] succeeded without some points
// or short of the plan's precision, and otherwise nil. What it did measure is sound.
func (s *Session) Shortfall() error {
	var missing []error
	if len(s.misplaced) > 0 {
		missing = append(missing, errors.New(s.whyLeftOut()))
	}
	for _, e := range s.config.Header.Plan.Experiments {
		scenario, _ := s.config.catalog.Find(e.Scenario)
		if why := s.config.tooFewWorkers(e); why != "" && e.Workers != scenario.Workers {
			missing = append(missing, fmt.Errorf("%s: give --workers from %d up", why, len(scenario.Roles)))
		}
	}
	if why := s.whyImprecise(); why != "" {
		missing = append(missing, errors.New(why))
	}
	if why := s.whyNoTail(); why != "" {
		missing = append(missing, errors.New(why))
	}
	if len(missing) == 0 {
		return nil
	}
	return &Shortfall{errors.Join(missing...)}
}

func (s *Session) whyImprecise() string {
	precision := s.config.Header.Plan.Precision
	if precision == 0 {
		return ""
	}
	wide := slices.DeleteFunc(slices.Clone(s.points), func(p *point) bool { return p.width() <= precision })
	if len(wide) == 0 {
		return ""
	}
	return fmt.Sprintf("the time ran out with %d of %s wider than ±%.3g%%; give more --time to reach it", len(wide), text.Count(len(s.points), "point"), 100*precision)
}

// misplacement is the error for memory that is not known to be where a point's or a
// variant's mem setting says.
type misplacement struct{ why string }

func (m misplacement) Error() string { return m.why }

// misplaced reports whether a child's last reply shows that. Memory that could not be
// bound is still local by first touch, unless the kernel says otherwise.
func (c *child) misplaced(reply harness.Reply) bool {
	meant := c.job.Pool.SharedNodes
	elsewhere := func(node int) bool { return node >= 0 && len(meant) > 0 && !slices.Contains(meant, node) }
	return reply.Warning != "" && (c.bound || reply.Placement != nil && slices.ContainsFunc(reply.Placement.SharedNodes, elsewhere))
}

// leaveOut gives p up, so that no figure bears a label that is not true of it.
func (s *Session) leaveOut(p *point, cause misplacement) {
	p.leftOut, s.misplaced = cause.why, append(s.misplaced, p)
	s.points = slices.DeleteFunc(slices.Clone(s.points), func(other *point) bool { return other == p })
}

func (s *Session) whyLeftOut() string {
	first := s.misplaced[0]
	return fmt.Sprintf("left out %s whose memory could not be placed as asked, first %v: %s; allow mbind (docker run --cap-add SYS_NICE), free memory on that node, or leave out --mem",
		text.Count(len(s.misplaced), "point"), first.key, first.leftOut)
}

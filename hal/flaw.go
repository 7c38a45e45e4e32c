package hal

import (
	"cmp"
	"fmt"
	"slices"
)

// flaw is a range of a buffer that failed work was to write. Reading it is an error until it is written again.
type flaw struct {
	from, to int
	cause    error
}

// traceFlaws applies a submission that has ended to the flaws of its buffers,
// and returns its outcome: its own failure, or that of the work whose results it read.
func (m *memory) traceFlaws(s *submission) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if s.err == nil && !slices.ContainsFunc(s.pinned, func(b *buffer) bool { return len(b.flaws) > 0 }) {
		return nil
	}
	for _, b := range s.owned {
		b.flaws = nil // scratch memory carries nothing from one run to the next
	}
	cause := s.err
	for _, step := range s.steps {
		for _, a := range step.accesses {
			if !a.write {
				cause = cmp.Or(cause, a.flawed())
			}
		}
		for _, a := range step.accesses {
			if a.write {
				a.overwrite(cause)
			}
		}
	}
	if s.err == nil && cause != nil {
		return fmt.Errorf("the commands read a tensor whose computation failed: %w", cause)
	}
	return s.err
}

// flawed returns why the range cannot be read, or nil.
func (a access) flawed() error {
	for _, f := range a.buffer.flaws {
		if f.from < a.to && a.from < f.to {
			return f.cause
		}
	}
	return nil
}

// overwrite makes the range a flaw with the given cause, or sound if that is nil.
func (a access) overwrite(cause error) {
	var flaws []flaw
	for _, f := range a.buffer.flaws {
		if f.from < a.from {
			flaws = append(flaws, flaw{from: f.from, to: min(f.to, a.from), cause: f.cause})
		}
		if f.to > a.to {
			flaws = append(flaws, flaw{from: max(f.from, a.to), to: f.to, cause: f.cause})
		}
	}
	if cause != nil {
		flaws = append(flaws, flaw{from: a.from, to: a.to, cause: cause})
	}
	a.buffer.flaws = flaws
}

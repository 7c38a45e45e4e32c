package tuning

import (
	"slices"
	"time"
)

// stopwatch times work by the wall clock.
type stopwatch struct {
	warmUp time.Duration
	clock  func() time.Time // nil means time.Now
	warm   time.Time        // when the device was last known to be
}

func (w *stopwatch) now() time.Time {
	if w.clock != nil {
		return w.clock()
	}
	return time.Now()
}

// clockTick returns the shortest of a few steps of the wall clock.
func clockTick() time.Duration {
	tick := time.Hour
	for range 3 {
		var step time.Duration
		for begun := time.Now(); step == 0; {
			step = time.Since(begun)
		}
		tick = min(tick, step)
	}
	return tick
}

// series is the times of one piece of work, turn by turn.
type series []time.Duration

// interleave runs each piece of work once in every turn, so that a drifting clock and
// other users of the device hit them all alike. Every other turn goes backwards.
func (w *stopwatch) interleave(turns int, pieces ...func() error) ([]series, error) {
	all := make([]series, len(pieces))
	for turn := range turns {
		for i := range pieces {
			if turn%2 == 1 {
				i = len(pieces) - 1 - i
			}
			begun := w.now()
			if err := pieces[i](); err != nil {
				return nil, err
			}
			all[i] = append(all[i], max(w.now().Sub(begun), 1))
		}
	}
	return all, nil
}

// interleaveWarm first warms the device up with the first piece.
func (w *stopwatch) interleaveWarm(turns int, pieces ...func() error) ([]series, error) {
	defer func() { w.warm = w.now() }()
	// A GPU lowers its clock even if it is busy half the time, so a short pause needs a longer run after it.
	const busyPerIdle = 4
	begun := w.now()
	for needed := busyPerIdle * min(begun.Sub(w.warm), w.warmUp/busyPerIdle); w.now().Sub(begun) < needed; {
		if err := pieces[0](); err != nil {
			return nil, err
		}
	}
	return w.interleave(turns, pieces...)
}

func (s series) median() time.Duration { return slices.Sorted(slices.Values(s))[len(s)/2] }

// margin is the most of the default's time that a candidate may take and still replace it.
const margin = 0.95

// clearlyBeats reports whether s has the margin in its median and in its best time, and is ahead in nearly every turn.
func (s series) clearlyBeats(other series) bool {
	lost := 0
	for turn := range s {
		if s[turn] >= other[turn] {
			lost++
		}
	}
	return ratio(s.median(), other.median()) <= margin && ratio(slices.Min(s), slices.Min(other)) <= margin && lost <= len(s)/8
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }

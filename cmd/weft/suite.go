package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/cases"
)

// trial is a case of a kernel, or else of a model.
type trial struct {
	name    string
	problem cases.Problem
	model   cases.ModelCase
}

// suite is trials that are timed one after another.
type suite []trial

func newSuite(kernels []cases.Case, models []cases.ModelCase) suite {
	var s suite
	for _, c := range kernels {
		s = append(s, trial{name: c.Name, problem: c.Problem})
	}
	for _, c := range models {
		s = append(s, trial{name: c.Name, model: c})
	}
	return s
}

func (s suite) names() []string {
	names := make([]string, len(s))
	for i, t := range s {
		names[i] = t.name
	}
	return names
}

// nameWidth returns the width of a column that holds every name.
func (s suite) nameWidth() int {
	width := 0
	for _, t := range s {
		width = max(width, len(t.name))
	}
	return width
}

// pick returns the trials that the words name, in the suite's order. A word
// that is no trial's whole name is a prefix. No words pick every trial.
func (s suite) pick(words []string) (suite, error) {
	if len(words) == 0 {
		return s, nil
	}
	names, wanted := s.names(), map[string]bool{}
	for _, word := range words {
		matches := []string{word}
		if !slices.Contains(names, word) {
			matches = slices.DeleteFunc(s.names(), func(name string) bool { return !strings.HasPrefix(name, word) })
		}
		if len(matches) == 0 {
			return nil, fmt.Errorf("no case's name starts with %q; the cases are %s", word, strings.Join(names, ", "))
		}
		for _, name := range matches {
			wanted[name] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(s), func(t trial) bool { return !wanted[t.name] }), nil
}

// outcome is how a trial fared.
type outcome struct {
	trial
	cases.Result
	err error
}

// tokensPerSecond returns the speed of a model, and 0 for a kernel.
func (o outcome) tokensPerSecond() float64 {
	if o.problem != nil {
		return 0
	}
	return rate(max(o.model.Prompt, 1), o.Time)
}

func (o outcome) microseconds() float64 { return float64(o.Time) / float64(time.Microsecond) }

func rate(tokens int, took time.Duration) float64 {
	return float64(tokens) / max(took, time.Nanosecond).Seconds()
}

// run times each trial and reports it at once. A failure does not stop the others, and the error names all that failed.
func (s suite) run(ctx context.Context, device *hal.Device, method cases.Method, report func(outcome) error) error {
	timer := trialTimer{device: device, method: method}
	defer timer.closeModel()
	var failed []string
	for _, t := range s {
		result, err := timer.time(ctx, t)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			failed = append(failed, t.name)
		}
		if err := report(outcome{t, result, err}); err != nil {
			return err
		}
	}
	if len(failed) > 0 {
		return fmt.Errorf("%d of %d cases failed: %s", len(failed), len(s), strings.Join(failed, ", "))
	}
	return nil
}

// trialTimer keeps a model for as long as the trials ask for its dimensions, since a large one is slow to make.
type trialTimer struct {
	device     *hal.Device
	method     cases.Method
	model      *cases.Model
	dimensions cases.Dimensions
}

func (tt *trialTimer) time(ctx context.Context, t trial) (cases.Result, error) {
	if t.problem != nil {
		return cases.Time(ctx, tt.device, t.problem, tt.method)
	}
	if tt.model == nil || tt.dimensions != t.model.Dimensions {
		tt.closeModel()
		model, err := cases.NewModel(ctx, tt.device, t.model.Dimensions)
		if err != nil {
			return cases.Result{}, err
		}
		tt.model, tt.dimensions = model, t.model.Dimensions
	}
	return t.model.Time(ctx, tt.model, tt.method)
}

func (tt *trialTimer) closeModel() {
	if tt.model != nil {
		tt.model.Close()
		tt.model = nil
	}
}

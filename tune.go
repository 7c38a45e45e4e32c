package weft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/hal/driver"
	"github.com/weft/weft/internal/diskcache"
	"github.com/weft/weft/internal/errs"
	"github.com/weft/weft/internal/probe"
	"github.com/weft/weft/internal/tuning"
)

// TuneOptions adjusts Tune.
type TuneOptions struct {
	// Duration is about the most that tuning takes. With less time it tries fewer
	// candidates, and then skips the largest problems. 0 means two minutes.
	Duration time.Duration
	// Operations limits tuning to some of "matmul", "attention", "delta" and "scan".
	Operations []string
	// Progress, if set, is told of each result as it is found, and how many of the problems are done.
	Progress func(result TuneResult, done, total int)
}

// TuneReport tells what Tune has found.
type TuneReport struct {
	Device hal.Info
	// Profile is the file that was saved, or "" if nothing was measured. The CPU has no tiles to tune.
	Profile string
	Results []TuneResult
}

// TuneResult is the choice of one kernel's tiles for one problem.
// Its texts are for people to read, and change with the kernels.
type TuneResult struct {
	Problem string
	// Skipped tells why the problem was not measured, and then the fields below are zero.
	Skipped error
	Kernel  string
	// Chosen is Default, unless other tiles were clearly faster or the default ones were rejected.
	Default, Chosen string
	// The times are those of one operation.
	DefaultTime, ChosenTime time.Duration
	// Candidates counts the tiles that suit the device, and Tried those that there was time for.
	Candidates, Tried int
	// Rejected has an error for each candidate that did not build, or computed wrongly.
	Rejected []error
}

// Tune finds the fastest tiles for the device that Open returns with the same options. It times the kernels'
// candidates on problems of typical shapes, checks each against float64, and saves a profile in the
// cache folder. Devices that are opened afterwards use it, until the driver or the kernels change.
//
// The device should be otherwise idle. Problems that are not measured keep what an earlier
// profile says of them. After an error, also that of the context, the earlier profile is as it was.
func Tune(ctx context.Context, tune TuneOptions, options ...Option) (TuneReport, error) {
	s, err := newSettings(backends(), options)
	if err != nil {
		return TuneReport{}, err
	}
	return s.tune(ctx, tune, tuning.Search{Problems: tuning.Problems(), Method: tuning.Usual})
}

func (s settings) tune(ctx context.Context, options TuneOptions, search tuning.Search) (report TuneReport, err error) {
	if err := cmp.Or(options.configure(&search), ctx.Err()); err != nil {
		return report, err
	}
	// The candidates' pipelines would crowd those that are in use out of the cache.
	uncached := s
	uncached.cache = diskcache.Folder{}
	info, opened, err := uncached.choose()
	if err != nil {
		return report, err
	}
	defer opened.Close()
	report.Device = info
	if opened.Capabilities().Go {
		return report, nil
	}
	store := s.profileStore(info, opened)
	if err := store.CheckWritable(); err != nil {
		return report, errs.Invalid("a profile cannot be saved: %w", err)
	}

	search.Report = func(found tuning.Result, done int) {
		report.Results = append(report.Results, TuneResult(found))
		if options.Progress != nil {
			options.Progress(TuneResult(found), done, len(search.Problems))
		}
	}
	choices, err := search.Run(ctx, info, opened, s.config())
	if err != nil || len(choices) == 0 {
		return report, err
	}
	if err := store.Update(choices); err != nil {
		return report, fmt.Errorf("saving the profile: %w", err)
	}
	report.Profile = store.Path()
	return report, nil
}

func (o TuneOptions) configure(search *tuning.Search) error {
	if o.Duration < 0 {
		return errs.Invalid("the duration is %v, and must not be negative", o.Duration)
	}
	search.Limit = cmp.Or(o.Duration, 2*time.Minute)
	var known []string
	var wanted []tuning.Problem
	for _, p := range search.Problems {
		known = append(known, p.Operation)
		if len(o.Operations) == 0 || slices.Contains(o.Operations, p.Operation) {
			wanted = append(wanted, p)
		}
	}
	slices.Sort(known)
	for _, name := range o.Operations {
		if !slices.Contains(known, name) {
			return errs.Invalid("there is no operation %q to tune; the operations are %s", name, strings.Join(slices.Compact(known), ", "))
		}
	}
	search.Problems = wanted
	return nil
}

func (s settings) profileStore(info driver.Info, opened driver.Device) tuning.Store {
	return tuning.Store{Folder: s.cache, Info: info, Capabilities: opened.Capabilities()}
}

// withProfile gives a driver its profile, if there is one. It returns the profile's file, or a note on why that is ignored.
func (s settings) withProfile(info driver.Info, opened driver.Device) (tuned driver.Device, path string, notes []string) {
	store := s.profileStore(info, opened)
	profile, err := store.Load()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return opened, "", nil
	case err != nil:
		s.log.Info("ignored a tuning profile", "device", info.String(), "reason", err)
		return opened, "", []string{fmt.Sprint("the tuning profile is ignored: ", err)}
	}
	s.log.Info("found a tuning profile", "device", info.String(), "file", store.Path())
	caps := opened.Capabilities()
	caps.Tuning = profile
	return probe.WithCapabilities(opened, caps), store.Path(), nil
}

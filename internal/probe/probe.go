// Package probe learns what a driver cannot be asked: the layout of its matrix
// fragments, and whether the features that it claims give right answers.
package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/hal/driver"
	"github.com/weft/weft/internal/cases"
	"github.com/weft/weft/internal/errs"
	"github.com/weft/weft/internal/shader/ir"
	"github.com/weft/weft/internal/shader/lower"
)

// Qualify returns a driver with the capabilities that it has shown to work, and a
// note on each feature that was masked out. It fails if not even the portable kernels do.
func Qualify(ctx context.Context, info driver.Info, opened driver.Device) (driver.Device, []string, error) {
	caps := opened.Capabilities()
	notes := findLayouts(ctx, info, opened, &caps)
	var (
		tried       [][]string
		first, last error
	)
	for _, masks := range retreats {
		reduced, masked := without(caps, masks)
		if slices.ContainsFunc(tried, func(names []string) bool { return slices.Equal(names, masked) }) {
			continue
		}
		if last = selfTest(ctx, info, opened, reduced); last == nil {
			for _, name := range masked {
				notes = append(notes, fmt.Sprintf("%s: not used, after the self-test failed: %v", name, first))
			}
			return WithCapabilities(opened, reduced), notes, nil
		}
		// No feature is to blame for these.
		if errors.Is(last, hal.ErrDeviceLost) || errors.Is(last, hal.ErrOutOfMemory) || ctx.Err() != nil {
			break
		}
		tried, first = append(tried, masked), cmp.Or(first, last)
	}
	return nil, notes, fmt.Errorf("the self-test failed: %w", last)
}

// feature is something that a device can do without. Its mask reports whether it changed anything.
type feature struct {
	name string
	mask func(*driver.Capabilities) bool
}

var (
	layouts   = feature{"fragment layouts", ForgetLayouts}
	matrices  = feature{"matrix units", func(c *driver.Capabilities) (had bool) { had, c.Matrices = len(c.Matrices) > 0, nil; return had }}
	subgroups = feature{"subgroups", func(c *driver.Capabilities) (had bool) { had, c.SubgroupSize = c.SubgroupSize > 0, 0; return had }}
	f16       = feature{"f16", func(c *driver.Capabilities) (had bool) { had, c.F16 = c.F16, false; return had }}
)

// retreats lists what to give up, from nothing to everything. Matrix units need both subgroups and f16.
var retreats = [][]feature{{}, {layouts}, {matrices}, {matrices, subgroups}, {matrices, f16}, {matrices, subgroups, f16}}

// without masks features out of capabilities, and names those that were there.
func without(caps driver.Capabilities, features []feature) (reduced driver.Capabilities, masked []string) {
	for _, f := range features {
		if f.mask(&caps) {
			masked = append(masked, f.name)
		}
	}
	return caps, masked
}

// ForgetLayouts removes the fragment layouts from capabilities, and reports whether there were any.
func ForgetLayouts(caps *driver.Capabilities) (had bool) {
	var shapes []driver.MatrixShape
	for _, shape := range caps.Matrices {
		had = had || shape.Left.Known() || shape.Right.Known() || shape.Result.Known()
		shapes = append(shapes, driver.MatrixShape{M: shape.M, N: shape.N, K: shape.K})
	}
	caps.Matrices = shapes
	return had
}

func selfTest(ctx context.Context, info driver.Info, opened driver.Device, caps driver.Capabilities) error {
	device := borrow(info, opened, caps)
	defer device.Close()
	// The cases run side by side, because their time goes into building pipelines.
	failures := make([]chan error, len(cases.SelfTest))
	for i, c := range cases.SelfTest {
		failures[i] = make(chan error, 1)
		go func() {
			_, err := cases.Run(ctx, device, c.Problem)
			failures[i] <- err
		}()
	}
	var first error
	for i, c := range cases.SelfTest {
		if err := <-failures[i]; err != nil && first == nil {
			first = fmt.Errorf("%s: %w", c.Name, err)
		}
	}
	return first
}

// WithCapabilities returns a driver that reports other capabilities than its own, and emulates f16 if they lack it.
func WithCapabilities(opened driver.Device, caps driver.Capabilities) driver.Device {
	return amended{Device: opened, caps: caps}
}

type amended struct {
	driver.Device
	caps driver.Capabilities
}

func (a amended) Capabilities() driver.Capabilities { return a.caps }

func (a amended) NewProgram(name string, module *ir.Module) (driver.Program, error) {
	// The driver itself emulates only what it knows that it lacks.
	if module.Needs.F16 && !a.caps.F16 && a.Device.Capabilities().F16 {
		var err error
		if module, err = lower.EmulateF16(module); err != nil {
			return nil, errs.Unsupported("%w", err)
		}
	}
	return a.Device.NewProgram(name, module)
}

func (a amended) Time(commands []driver.Command) ([]time.Duration, error) {
	return driver.Time(a.Device, commands)
}

// borrow returns a device whose Close leaves the driver open.
func borrow(info driver.Info, opened driver.Device, caps driver.Capabilities) *hal.Device {
	return hal.NewDevice(info, borrowed{WithCapabilities(opened, caps)}, hal.Config{})
}

type borrowed struct{ driver.Device }

func (borrowed) Close() {}

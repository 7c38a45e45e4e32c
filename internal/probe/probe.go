// Package probe learns what a driver cannot be asked: the layout of its matrix
// fragments, and whether the features that it claims give right answers.
package probe

import (
	"context"
	"fmt"
	"time"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/hal/driver"
	"github.com/weft/weft/internal/cases"
)

// Qualify returns a driver with the capabilities that it has shown to work, and a
// note on each feature that was masked out. It fails if not even the portable kernels do.
func Qualify(ctx context.Context, info driver.Info, opened driver.Device) (driver.Device, []string, error) {
	caps := opened.Capabilities()
	notes := findLayouts(ctx, info, opened, &caps)
	err := selfTest(ctx, info, opened, caps)
	for _, feature := range features {
		if err != nil && feature.mask(&caps) {
			notes = append(notes, fmt.Sprintf("%s: not used, after the self-test failed: %v", feature.name, err))
			err = selfTest(ctx, info, opened, caps)
		}
	}
	if err != nil {
		return nil, notes, fmt.Errorf("the self-test failed: %w", err)
	}
	return WithCapabilities(opened, caps), notes, nil
}

// features lists what can be given up, each before those that it builds on. A mask reports whether it changed anything.
var features = []struct {
	name string
	mask func(*driver.Capabilities) bool
}{
	{"fragment layouts", ForgetLayouts},
	{"matrix units", func(c *driver.Capabilities) (had bool) { had, c.Matrices = len(c.Matrices) > 0, nil; return had }},
	{"subgroups", func(c *driver.Capabilities) (had bool) { had, c.SubgroupSize = c.SubgroupSize > 0, 0; return had }},
	{"f16", func(c *driver.Capabilities) (had bool) { had, c.F16 = c.F16, false; return had }},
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

// WithCapabilities returns a driver that reports other capabilities than its own.
func WithCapabilities(opened driver.Device, caps driver.Capabilities) driver.Device {
	return amended{Device: opened, caps: caps}
}

type amended struct {
	driver.Device
	caps driver.Capabilities
}

func (a amended) Capabilities() driver.Capabilities { return a.caps }

func (a amended) Time(commands []driver.Command) ([]time.Duration, error) {
	return driver.Time(a.Device, commands)
}

// borrow returns a device whose Close leaves the driver open.
func borrow(info driver.Info, opened driver.Device, caps driver.Capabilities) *hal.Device {
	return hal.NewDevice(info, borrowed{WithCapabilities(opened, caps)}, hal.Config{})
}

type borrowed struct{ driver.Device }

func (borrowed) Close() {}

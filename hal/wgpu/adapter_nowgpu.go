//go:build nowgpu && (linux || darwin || windows) && (amd64 || arm64)

package wgpu

import (
	"github.com/weft/weft/hal/driver"
	"github.com/weft/weft/internal/errs"
)

// Adapters reports that this build leaves wgpu out.
func Adapters() ([]driver.Adapter, error) {
	return nil, errs.Unsupported("wgpu: this program was built with the nowgpu tag")
}

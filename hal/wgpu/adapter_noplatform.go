//go:build !((linux || darwin || windows) && (amd64 || arm64))

package wgpu

import (
	"runtime"

	"github.com/weft/weft/hal/driver"
	"github.com/weft/weft/internal/errs"
)

// Adapters reports that wgpu does not exist for this platform.
func Adapters() ([]driver.Adapter, error) {
	return nil, errs.Unsupported("wgpu: the library is not available for %s/%s", runtime.GOOS, runtime.GOARCH)
}

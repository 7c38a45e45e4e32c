// Package metal is the backend for Apple silicon.
package metal

import (
	"github.com/weft/weft/hal/driver"
	"github.com/weft/weft/hal/metal/internal/mtl"
	"github.com/weft/weft/internal/errs"
)

// Adapters lists the Mac's GPUs.
func Adapters() ([]driver.Adapter, error) {
	if err := mtl.Load(); err != nil {
		return nil, errs.Unsupported("metal: no adapter: %w", err)
	}
	return nil, errs.Unsupported("metal: no adapter")
}

//go:build !(darwin || linux)

package metal

import (
	"errors"
	"os"
)

// These are never reached, since there is no adapter.

func mapPages(*os.File, int64, int) ([]byte, error) { return nil, errors.ErrUnsupported }
func unmapPages([]byte)                             {}

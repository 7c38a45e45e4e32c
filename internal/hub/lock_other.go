//go:build !unix && !windows

package hub

import (
	"os"

	"github.com/weft/weft/internal/errs"
)

func tryLock(*os.File) (locked bool, err error) {
	return false, errs.Unsupported("this system has no file locks")
}

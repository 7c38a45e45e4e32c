// Package diskcache keeps what is slow to work out, in a folder that processes share.
//
// A file is replaced in one step, so there are no locks: a reader sees the old
// content or the new. Whatever goes wrong, the caller can do the work again.
package diskcache

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	// Variable names the folder, unless an option does.
	Variable = "WEFT_CACHE_DIR"
	// Off in the place of a folder's name turns the cache off.
	Off = "off"

	// MaxBytes is the most that an entry holds.
	MaxBytes = 32 << 20
)

// ErrOff is the error of the zero Folder. It is also an fs.ErrNotExist.
var ErrOff = fmt.Errorf("the cache is off: %w", fs.ErrNotExist)

// Folder is a cache, which need not exist yet. The zero Folder is off. It is safe for concurrent use.
type Folder struct{ path string }

// Locate returns the folder of the given name, or else of the Variable, or else "weft" in the user's cache folder.
// If the user has none, the cache is off.
func Locate(name string) Folder {
	name = cmp.Or(name, os.Getenv(Variable))
	if name == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return Folder{}
		}
		name = filepath.Join(base, "weft")
	}
	// Entries are written later, perhaps from another working directory.
	path, err := filepath.Abs(name)
	if err != nil || strings.EqualFold(name, Off) {
		return Folder{}
	}
	return Folder{path}
}

// IsOff reports whether the folder keeps nothing.
func (f Folder) IsOff() bool { return f.path == "" }

// Path returns the name of an entry's file, or "" if the folder is off.
func (f Folder) Path(e Entry) string {
	if f.IsOff() {
		return ""
	}
	return filepath.Join(f.path, e.fileName())
}

// Read returns what Write stored. If there is no such entry, the error is an fs.ErrNotExist.
// A file that is damaged, or of another version or key, gives another error.
func (f Folder) Read(e Entry) ([]byte, error) {
	if f.IsOff() {
		return nil, ErrOff
	}
	path := f.Path(e)
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > int64(len(e.header(nil))+MaxBytes) {
		return nil, fmt.Errorf("%s is too large, or not a regular file", path)
	}
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	content, err := e.unwrap(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f.touch(info)
	return content, nil
}

// Write stores an entry, and removes the least used of its kind if there are too many.
// After an error the old content remains.
func (f Folder) Write(e Entry, content []byte) error {
	switch {
	case f.IsOff():
		return ErrOff
	case len(content) > MaxBytes:
		return fmt.Errorf("%d bytes are more than the %d that an entry of the cache holds", len(content), MaxBytes)
	}
	if err := os.MkdirAll(f.path, 0o700); err != nil {
		return err
	}
	// The file is not synced: if a power cut leaves a part of it, the checksum tells.
	draft, err := os.CreateTemp(f.path, e.fileName()+".*"+draftSuffix)
	if err != nil {
		return err
	}
	_, err = draft.Write(append([]byte(e.header(content)), content...))
	if err = errors.Join(err, draft.Close()); err == nil {
		err = os.Rename(draft.Name(), f.Path(e))
	}
	if err != nil {
		_ = os.Remove(draft.Name())
		return err
	}
	f.prune(e.Kind, maxKindEntries, maxKindBytes)
	return nil
}

package compiler

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// DefaultCache returns $METALSIM_CACHE, or else the folder weft-metalsim in the user's cache.
func DefaultCache() (string, error) {
	if folder := os.Getenv("METALSIM_CACHE"); folder != "" {
		return filepath.Abs(folder)
	}
	folder, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("set METALSIM_CACHE: %w", err)
	}
	return filepath.Join(folder, "weft-metalsim"), nil
}

// cached returns the path of an entry in the cache, and has create make it if it is missing. The
// entry is a file or a folder, named by a digest of all that it depends on. It is made elsewhere
// and then renamed, so processes that race see it whole or not at all.
func (c *Compiler) cached(kind, name string, create func(path string) error) (string, error) {
	folder := filepath.Join(c.cache, kind)
	path := filepath.Join(folder, name)
	if exists(path) {
		return path, nil
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp(folder, "unfinished")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	draft := filepath.Join(scratch, name)
	if err := create(draft); err != nil {
		return "", err
	}
	if exists(path) {
		return path, nil
	}
	if err := os.Rename(draft, path); err != nil && !exists(path) {
		return "", err
	}
	return path, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// digest returns a name that differs whenever one of the parts does.
func digest(parts ...any) string {
	hash := sha256.New()
	for _, part := range parts {
		content, isBytes := part.([]byte)
		if !isBytes {
			content = fmt.Append(nil, part)
		}
		fmt.Fprintf(hash, "%d:", len(content))
		hash.Write(content)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:16])
}

// A snapshot is the content of a folder's files, by their paths in it. What is built from one
// matches its digest even if the folder is being edited.
type snapshot map[string][]byte

func takeSnapshot(folder string) (snapshot, error) {
	files := os.DirFS(folder)
	result := snapshot{}
	err := fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			result[path], err = fs.ReadFile(files, path)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", folder, err)
	}
	return result, nil
}

func (s snapshot) digest() string {
	var parts []any
	for _, path := range slices.Sorted(maps.Keys(s)) {
		parts = append(parts, path, s[path])
	}
	return digest(parts...)
}

func (s snapshot) write(folder string) error {
	for name, content := range s {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

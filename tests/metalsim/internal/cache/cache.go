// Package cache keeps what the emulator builds, by content, in a folder that processes can share.
package cache

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Entry returns the path of an entry in a folder, and has create make it if it is missing. The
// entry is a file or a folder, named by a digest of all that it depends on. It is made elsewhere
// and then renamed, so processes that race see it whole or not at all.
func Entry(folder, name string, create func(path string) error) (string, error) {
	path := filepath.Join(folder, name)
	if Exists(path) {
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
	if Exists(path) {
		return path, nil
	}
	if err := os.Rename(draft, path); err != nil && !Exists(path) {
		return "", err
	}
	return path, nil
}

// Exists reports whether there is a file or a folder at a path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Digest returns a name that differs whenever one of the parts does.
func Digest(parts ...any) string {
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

// A Snapshot is the content of a folder's files, by their paths in it. What is built from one
// matches its digest even if the folder is being edited.
type Snapshot map[string][]byte

// TakeSnapshot reads all the files in and below a folder.
func TakeSnapshot(folder string) (Snapshot, error) {
	files := os.DirFS(folder)
	result := Snapshot{}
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

// Digest returns a name that differs whenever a file or its path does.
func (s Snapshot) Digest() string {
	var parts []any
	for _, path := range slices.Sorted(maps.Keys(s)) {
		parts = append(parts, path, s[path])
	}
	return Digest(parts...)
}

// Write puts the files in a folder.
func (s Snapshot) Write(folder string) error {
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

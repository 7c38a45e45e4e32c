package hub

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// The umask narrows these, and a cache that a group shares needs them wide.
const (
	dirMode  = 0o777
	fileMode = 0o666
)

// cache is one model's part of the hub cache:
//
//	models--OWNER--NAME/blobs/ETAG             a file's content
//	models--OWNER--NAME/snapshots/COMMIT/FILE  a link to a blob
//	models--OWNER--NAME/.no_exist/COMMIT/FILE  empty: the commit has no such file
//	models--OWNER--NAME/refs/REVISION          the commit of a branch or tag
//	.locks/models--OWNER--NAME/ETAG.lock       held while a blob is written
type cache struct {
	dir, locksDir string
	symlink       func(target, link string) error
}

func newCache(settings settings, model model) cache {
	folder := "models--" + model.owner + "--" + model.name
	return cache{
		dir:      filepath.Join(settings.cacheDir, folder),
		locksDir: filepath.Join(settings.cacheDir, ".locks", folder),
		symlink:  settings.symlink,
	}
}

func (c cache) blobPath(etag string) string { return filepath.Join(c.dir, "blobs", etag) }

func (c cache) refPath(revision string) string { return filepath.Join(c.dir, "refs", revision) }

func (c cache) commitOf(revision string) (commit string, found bool) {
	if isCommit(revision) {
		return revision, true
	}
	ref, err := os.ReadFile(c.refPath(revision))
	commit = strings.TrimSpace(string(ref))
	return commit, err == nil && isSafeToken(commit)
}

// setCommit writes only a change, so that a complete cache may be read-only.
func (c cache) setCommit(revision, commit string) error {
	isSet := func() bool {
		known, _ := c.commitOf(revision)
		return known == commit
	}
	if isSet() {
		return nil
	}
	err := replace(c.refPath(revision), func(temporary string) error {
		return os.WriteFile(temporary, []byte(commit), fileMode)
	})
	if err != nil && isSet() {
		return nil // Windows cannot replace the file while its other writer reads it.
	}
	return err
}

// lock waits until no other process or goroutine works on a blob. The system
// releases the lock if its holder dies.
func (c cache) lock(ctx context.Context, etag string) (unlock func(), err error) {
	if err := os.MkdirAll(c.locksDir, dirMode); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(c.locksDir, etag+".lock"), os.O_RDWR|os.O_CREATE, fileMode)
	if err != nil {
		return nil, err
	}
	for {
		locked, err := tryLock(file)
		if locked {
			return func() { file.Close() }, nil
		}
		if err == nil {
			err = sleep(ctx, 50*time.Millisecond)
		}
		if err != nil {
			file.Close()
			return nil, fmt.Errorf("locking %s: %w", file.Name(), err)
		}
	}
}

// link makes a blob appear at path. Without symbolic links, which Windows
// grants only to some users, it makes a hard link, or else a copy.
func (c cache) link(blob, path string) error {
	relative, err := filepath.Rel(filepath.Dir(path), blob)
	if err != nil {
		return err
	}
	return replace(path, func(temporary string) error {
		if c.symlink(relative, temporary) == nil && isFile(temporary) {
			return nil
		}
		os.Remove(temporary)
		if os.Link(blob, temporary) == nil {
			return nil
		}
		return copyFile(blob, temporary)
	})
}

// snapshot is the files of one commit.
type snapshot struct {
	commit, dir, absentDir string
}

func (c cache) snapshot(commit string) snapshot {
	return snapshot{
		commit:    commit,
		dir:       filepath.Join(c.dir, "snapshots", commit),
		absentDir: filepath.Join(c.dir, ".no_exist", commit),
	}
}

func (s snapshot) path(file string) string { return filepath.Join(s.dir, file) }

// has is false for a dangling link, which is therefore fetched again.
func (s snapshot) has(file string) bool { return isFile(s.path(file)) }

func (s snapshot) knownAbsent(file string) bool { return isFile(filepath.Join(s.absentDir, file)) }

// markAbsent only saves a request later, so it may fail.
func (s snapshot) markAbsent(file string) {
	marker := filepath.Join(s.absentDir, file)
	if os.MkdirAll(filepath.Dir(marker), dirMode) == nil {
		_ = os.WriteFile(marker, nil, fileMode)
	}
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// replace has create make a file beside path, and then moves it there, so that
// no reader sees a part of it.
func replace(path string, create func(temporary string) error) error {
	if err := os.MkdirAll(filepath.Dir(path), dirMode); err != nil {
		return err
	}
	temporary := filepath.Join(filepath.Dir(path), "."+rand.Text()+".tmp")
	defer os.Remove(temporary)
	if err := create(temporary); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	destination, err := os.Create(to)
	if err != nil {
		return err
	}
	defer destination.Close()
	if _, err := io.Copy(destination, source); err != nil {
		return err
	}
	return destination.Sync()
}

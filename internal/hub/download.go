package hub

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/weft/weft/internal/errs"
)

const (
	chunkBytes = 256 << 10
	// maxTextBytes bounds the files other than weights, which are read whole.
	maxTextBytes = 256 << 20
)

var errCorrupt = errors.New("the download is corrupt")

// download puts a file in the snapshot, transferring it unless its blob is cached.
func (f fetcher) download(ctx context.Context, target snapshot, file remoteFile) error {
	if file.size > maxTextBytes && filepath.Ext(file.name) != filepath.Ext(weightsFile) {
		return errs.Invalid("it has %d bytes; the limit is %d", file.size, maxTextBytes)
	}
	unlock, err := f.cache.lock(ctx, file.etag)
	if err != nil {
		return err
	}
	defer unlock()
	if target.has(file.name) {
		return nil // The lock's last holder fetched it.
	}

	blob := f.cache.blobPath(file.etag)
	if info, err := os.Stat(blob); err != nil || info.Size() != file.size {
		job := transfer{remote: f.remote, commit: target.commit, file: file, progress: f.Progress}
		if err := job.run(ctx, blob); err != nil {
			return err
		}
	}
	return f.cache.link(blob, target.path(file.name))
}

// transfer brings one file into BLOB.incomplete, which survives a failure so
// that the next transfer resumes it.
type transfer struct {
	remote   remote
	commit   string
	file     remoteFile
	progress func(file string, done, total int64)

	partial *os.File
	done    int64 // the length of partial
}

func (t *transfer) run(ctx context.Context, blob string) (err error) {
	if err := os.MkdirAll(filepath.Dir(blob), dirMode); err != nil {
		return err
	}
	path := blob + ".incomplete"
	if t.partial, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE, fileMode); err != nil {
		return err
	}
	// Windows renames and removes only closed files.
	err = cmp.Or(t.complete(ctx), t.partial.Close())
	if errors.Is(err, errCorrupt) {
		os.Remove(path)
	}
	if err != nil {
		return err
	}
	return os.Rename(path, blob)
}

// complete leaves the whole file on disk, verified.
func (t *transfer) complete(ctx context.Context) (err error) {
	if t.done, err = t.partial.Seek(0, io.SeekEnd); err != nil {
		return err
	}
	resumed := t.done > 0
	err = t.receiveAndVerify(ctx)
	if resumed && errors.Is(err, errCorrupt) {
		// The damage may be in the part that was already there.
		if err = t.restart(); err == nil {
			err = t.receiveAndVerify(ctx)
		}
	}
	if err != nil {
		return err
	}
	return t.partial.Sync()
}

func (t *transfer) restart() error {
	t.done = 0
	return t.partial.Truncate(0)
}

// receiveAndVerify keeps trying for as long as the attempts get further.
func (t *transfer) receiveAndVerify(ctx context.Context) error {
	furthest, failures := t.done, 0
	for t.done < t.file.size {
		err := t.receive(ctx)
		if t.done > furthest {
			furthest, failures = t.done, 0
		}
		failures++
		if err != nil && !t.remote.waitToRetry(ctx, err, failures) {
			return err
		}
	}
	if t.done > t.file.size {
		return errs.New(errCorrupt, "received more than the %d bytes that the hub announced", t.file.size)
	}
	return t.verify(ctx)
}

// receive makes one request for the rest of the file.
func (t *transfer) receive(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timeout := t.remote.stallTimeout
	watchdog := time.AfterFunc(timeout, func() {
		cancel(errs.New(errUnavailable, "stalled, with no data for %v (HF_HUB_DOWNLOAD_TIMEOUT)", timeout))
	})
	defer watchdog.Stop()

	response, err := t.remote.send(ctx, http.MethodGet, t.commit, t.file.name, t.done)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := t.accept(response); err != nil {
		return err
	}

	t.report()
	chunk := make([]byte, chunkBytes)
	for t.done <= t.file.size {
		// Only the network is timed, not the disk or the caller's progress bar.
		watchdog.Reset(timeout)
		count, readErr := response.Body.Read(chunk)
		watchdog.Stop()
		if err := t.store(chunk[:count]); err != nil {
			return err
		}
		if readErr != nil && t.done < t.file.size {
			return errs.New(errUnavailable, "interrupted after %d of %d bytes: %w",
				t.done, t.file.size, cmp.Or(context.Cause(ctx), readErr))
		}
		if readErr != nil {
			break
		}
	}
	return nil
}

// accept checks that a response's body continues the partial file. It empties
// that file if the server cannot resume.
func (t *transfer) accept(response *http.Response) error {
	switch contentRange := response.Header.Get("Content-Range"); response.StatusCode {
	case http.StatusOK:
		return t.restart()
	case http.StatusPartialContent, http.StatusRequestedRangeNotSatisfiable:
		if strings.HasPrefix(contentRange, fmt.Sprintf("bytes %d-", t.done)) {
			return nil
		}
		failure := errs.New(errUnavailable, "asked for the bytes from %d, but got the range %.80q", t.done, contentRange)
		return cmp.Or(t.restart(), failure)
	default:
		return t.remote.statusError(response)
	}
}

func (t *transfer) store(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	count, err := t.partial.WriteAt(data, t.done)
	t.done += int64(count)
	t.report()
	return err
}

func (t *transfer) report() {
	if t.progress != nil {
		t.progress(t.file.name, min(t.done, t.file.size), t.file.size)
	}
}

func (t *transfer) verify(ctx context.Context) error {
	digest := digestFor(t.file)
	if digest == nil {
		return nil
	}
	const stride = 64 << 20 // bytes between checks for cancellation
	for offset := int64(0); offset < t.done; offset += stride {
		_, err := io.Copy(digest, io.NewSectionReader(t.partial, offset, stride))
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	if got := hex.EncodeToString(digest.Sum(nil)); !strings.EqualFold(got, t.file.etag) {
		return errs.New(errCorrupt, "the content is corrupt: its checksum is %s, but the hub announced %s", got, t.file.etag)
	}
	return nil
}

// digestFor returns the hash that gives a file's ETag: SHA-256 for a large
// file, and Git's object id for a small one. Some mirrors make up ETags that
// are neither; then it returns nil.
func digestFor(file remoteFile) hash.Hash {
	sum, err := hex.DecodeString(file.etag)
	switch {
	case err == nil && len(sum) == sha256.Size:
		return sha256.New()
	case err == nil && len(sum) == sha1.Size:
		digest := sha1.New()
		fmt.Fprintf(digest, "blob %d\x00", file.size)
		return digest
	}
	return nil
}

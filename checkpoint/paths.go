package checkpoint

import (
	"bytes"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/weft/weft/internal/errs"
)

// maxReadBytes bounds the files that are read rather than mapped. The largest
// tokenizers and shard indexes take some tens of megabytes.
const maxReadBytes = 256 << 20

// pathInside joins dir and a slash-separated name that cannot lead out of it on
// any system. Symbolic links may: a hub snapshot consists of them.
func pathInside(dir, name string) (string, error) {
	if !filepath.IsLocal(name) || strings.ContainsAny(name, "\\:\x00") {
		return "", errs.Invalid("%q is not the name of a file inside %s", name, dir)
	}
	return filepath.Join(dir, name), nil
}

// regularFileSize refuses what cannot be read as a file before it is opened,
// since opening a pipe would block. A dangling link is damage, not absence, so
// its error is not fs.ErrNotExist.
func regularFileSize(path string) (int, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if target, linkErr := os.Readlink(path); linkErr == nil {
			return 0, errs.Invalid("%s is a dangling symbolic link to %s", path, target)
		}
	}
	switch {
	case err != nil:
		return 0, err
	case !info.Mode().IsRegular():
		return 0, errs.Invalid("%s is not a regular file", path)
	case info.Size() > math.MaxInt:
		return 0, errs.Unsupported("%s has %d bytes, more than this system can address", path, info.Size())
	}
	return int(info.Size()), nil
}

func readFile(dir, name string) ([]byte, error) {
	path, err := pathInside(dir, name)
	if err != nil {
		return nil, err
	}
	size, err := regularFileSize(path)
	if err != nil {
		return nil, err
	}
	if size > maxReadBytes {
		return nil, errs.Invalid("%s has %d bytes; the limit is %d", path, size, maxReadBytes)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if kind := recognise(data); kind == lfsPointer || kind == htmlPage {
		return nil, errs.Invalid("%s is %s", path, kind)
	}
	return data, nil
}

const (
	lfsPointer = "a Git LFS pointer; run `git lfs pull` to get the real file"
	htmlPage   = "an HTML page, probably saved by a download that failed"
	truncated  = "the file is truncated, as by an incomplete download"
)

// signatureBytes is how much of a file tells its kind.
const signatureBytes = 256

// recognise describes the files that commonly end up in the place of a model's
// own, and returns "" for any other.
func recognise(data []byte) string {
	start := bytes.ToLower(bytes.TrimLeft(data[:min(len(data), signatureBytes)], "\ufeff \t\r\n"))
	for _, signature := range []struct{ prefix, kind string }{
		{"version https://git-lfs.", lfsPointer},
		{"<!doctype", htmlPage},
		{"<html", htmlPage},
		{"<?xml", "an XML document, probably saved by a download that failed"},
		{`{"`, "JSON text, probably saved by a download that failed"},
		{"cmf\x01", "a CMF file"},
		{"gguf", "a GGUF file"},
		{"pk\x03\x04", "a zip archive, such as a PyTorch checkpoint"},
	} {
		if bytes.HasPrefix(start, []byte(signature.prefix)) {
			return signature.kind
		}
	}
	return ""
}

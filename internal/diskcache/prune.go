package diskcache

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	// The most that is kept of one kind. A model runs some tens of pipelines, of some tens of kilobytes each.
	maxKindEntries = 1024
	maxKindBytes   = 256 << 20

	// touchInterval is how old a file must be for a reader to mark it as used.
	touchInterval = 24 * time.Hour

	draftSuffix = ".draft"
	// draftLife is the age at which a draft's process is taken to have died.
	draftLife = time.Hour
)

// touch moves a file to the end of the line for pruning.
func (f Folder) touch(file fs.FileInfo) {
	if now := time.Now(); now.Sub(file.ModTime()) > touchInterval {
		_ = os.Chtimes(filepath.Join(f.path, file.Name()), now, now)
	}
}

// prune keeps the files of a kind that were used last. The folder may hold the user's own, so it goes by whole names and by how a file begins.
func (f Folder) prune(kind string, maxEntries int, maxBytes int64) {
	ours := regexp.MustCompile(fmt.Sprintf(`^%s-[0-9a-f]{%d}(\.\d+%s)?$`, kind, 2*nameBytes, regexp.QuoteMeta(draftSuffix)))
	files, _ := os.ReadDir(f.path)
	var entries []fs.FileInfo
	for _, file := range files {
		if !file.Type().IsRegular() || !ours.MatchString(file.Name()) {
			continue
		}
		switch info, err := file.Info(); {
		case err != nil:
		case !strings.HasSuffix(file.Name(), draftSuffix):
			entries = append(entries, info)
		case time.Since(info.ModTime()) > draftLife:
			f.remove(kind, info)
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, info := range entries {
		if maxBytes -= info.Size(); i >= maxEntries || maxBytes < 0 {
			f.remove(kind, info)
		}
	}
}

// remove does not mind a failure: another process may have been faster.
func (f Folder) remove(kind string, file fs.FileInfo) {
	if path := filepath.Join(f.path, file.Name()); mayBeginWith(path, signature(kind)) {
		_ = os.Remove(path)
	}
}

// mayBeginWith also holds for a file that ends within the text, as a draft can.
func mayBeginWith(path, text string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, int64(len(text))))
	return err == nil && strings.HasPrefix(text, string(start))
}

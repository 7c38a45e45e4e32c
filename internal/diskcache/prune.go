package diskcache

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	// maxEntries is how many keys of one kind are kept, so that old drivers' files do not pile up.
	maxEntries = 8

	draftSuffix = ".draft"
	// draftLife is the age at which a draft's process is taken to have died.
	draftLife = time.Hour
)

// prune removes old files of the kind that was just written. The folder may hold the user's own, so it matches whole names.
func (f Folder) prune(written Entry) {
	ours := regexp.MustCompile(fmt.Sprintf(`^%s-[0-9a-f]{%d}(\.\d+%s)?$`, written.Kind, 2*nameBytes, regexp.QuoteMeta(draftSuffix)))
	files, _ := os.ReadDir(f.path)
	var others []fs.FileInfo
	for _, file := range files {
		if !ours.MatchString(file.Name()) || file.Name() == written.fileName() {
			continue
		}
		switch info, err := file.Info(); {
		case err != nil:
		case !strings.HasSuffix(file.Name(), draftSuffix):
			others = append(others, info)
		case time.Since(info.ModTime()) > draftLife:
			f.remove(info)
		}
	}
	slices.SortFunc(others, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range others[min(maxEntries-1, len(others)):] {
		f.remove(info)
	}
}

// remove does not mind a failure: another process may have been faster.
func (f Folder) remove(file fs.FileInfo) { _ = os.Remove(filepath.Join(f.path, file.Name())) }

package hub

import (
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"

	"github.com/weft/weft/internal/errs"
)

// model is a revision of a repository on the hub.
type model struct {
	owner, name, revision string
}

var (
	namePattern   = regexp.MustCompile(`^\w([\w.-]{0,94}\w)?$`)
	commitPattern = regexp.MustCompile(`^[0-9a-f]{40}$`)
	// tokenPattern is what a server's ETag or commit must match to name a file.
	tokenPattern = regexp.MustCompile(`^\w[\w+=-]{0,127}$`)
)

func parseName(text string) (model, error) {
	repository, revision, pinned := strings.Cut(text, "@")
	if !pinned {
		revision = "main"
	}
	owner, name, _ := strings.Cut(repository, "/")
	// Two dashes separate the owner from the name in the cache.
	reserved := strings.Contains(repository, "--") || strings.Contains(repository, "..")
	if reserved || !namePattern.MatchString(owner) || !namePattern.MatchString(name) || !isSafePath(revision) {
		return model{}, errs.Invalid("%q is not a hub name of the form owner/model or owner/model@revision", text)
	}
	return model{owner: owner, name: name, revision: revision}, nil
}

func isCommit(revision string) bool { return commitPattern.MatchString(revision) }

func isSafeToken(token string) bool { return tokenPattern.MatchString(token) && isSafePath(token) }

// isSafePath reports whether a slash-separated name stays inside the folder
// that it is joined to, on any system.
func isSafePath(name string) bool {
	forbidden := func(r rune) bool { return r == '\\' || r == ':' || unicode.IsControl(r) }
	return name != "." && fs.ValidPath(name) && filepath.IsLocal(name) && !strings.ContainsFunc(name, forbidden)
}

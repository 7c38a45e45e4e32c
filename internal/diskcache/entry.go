package diskcache

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
)

// Entry names one file of a Folder.
type Entry struct {
	Kind    string // a word in lower case, such as "pipeline"
	Version int    // of the content's format
	Key     string // all that the content depends on, such as the device and its driver
}

// nameBytes is how much of the key's digest a file's name shows.
const nameBytes = 8

func (e Entry) fileName() string {
	key := sha256.Sum256([]byte(e.Key))
	return fmt.Sprintf("%s-%x", e.Kind, key[:nameBytes])
}

// header returns a file's first line, after which the content follows as it is.
func (e Entry) header(content []byte) string {
	return fmt.Sprintf("%s%x\n", e.identity(), sha256.Sum256(content))
}

func (e Entry) identity() string {
	return fmt.Sprintf("%s%d %x ", signature(e.Kind), e.Version, sha256.Sum256([]byte(e.Key)))
}

// signature begins every file of a kind, whatever its version.
func signature(kind string) string { return "weft " + kind + " " }

// unwrap returns the content of a file, if that is just what Write would make of it.
func (e Entry) unwrap(file []byte) ([]byte, error) {
	if !bytes.HasPrefix(file, []byte(e.identity())) {
		return nil, fmt.Errorf("it is not version %d of the %s for this key", e.Version, e.Kind)
	}
	_, content, _ := bytes.Cut(file, []byte("\n"))
	if !bytes.HasPrefix(file, []byte(e.header(content))) {
		return nil, errors.New("it is damaged: the checksum differs")
	}
	return content, nil
}

package checkpoint

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/weft/weft/internal/errs"
)

const (
	lengthBytes = 8 // the u64 length of the header, which starts a file
	metadataKey = "__metadata__"
	// maxHeaderBytes is the format's own limit.
	maxHeaderBytes = 100_000_000
)

// File is an open safetensors file. It is safe for concurrent use.
type File struct {
	name     string
	metadata map[string]string
	tensors  map[string]Tensor

	mu      sync.Mutex
	closed  bool
	mapping []byte
}

// OpenSafetensors maps a safetensors file into memory and checks its header.
// The file must not be truncated while it is open.
func OpenSafetensors(path string) (*File, error) {
	size, err := regularFileSize(path)
	if err != nil {
		return nil, err
	}
	if size == 0 {
		return nil, errs.Invalid("%s: the file is empty", path)
	}
	handle, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	mapping, err := mapFile(handle, size)
	if err != nil {
		return nil, fmt.Errorf("%s: mapping %d bytes: %w", path, size, err)
	}

	file, err := ParseSafetensors(mapping)
	if err != nil {
		_ = unmapFile(mapping)
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	file.name, file.mapping = path, mapping
	return file, nil
}

// ParseSafetensors reads a safetensors file that is in memory. The tensors
// share data.
func ParseSafetensors(data []byte) (*File, error) {
	header, body, err := splitSafetensors(data)
	if err != nil {
		return nil, err
	}
	metadata, entries, err := parseHeader(header)
	if err != nil {
		return nil, err
	}
	if err := checkCoverage(entries, len(body)); err != nil {
		return nil, err
	}

	file := &File{name: "the file", metadata: metadata, tensors: make(map[string]Tensor, len(entries))}
	for _, entry := range entries {
		begin, end := entry.Offsets[0], entry.Offsets[1]
		tensor := Tensor{Name: entry.name, DType: entry.DType, Shape: entry.Shape, Data: body[begin:end:end]}
		if err := tensor.validate(); err != nil {
			return nil, err
		}
		file.tensors[entry.name] = tensor
	}
	return file, nil
}

// Metadata returns a copy of the header's __metadata__.
func (f *File) Metadata() map[string]string { return maps.Clone(f.metadata) }

// Names returns the names of the tensors, sorted.
func (f *File) Names() []string { return slices.Sorted(maps.Keys(f.tensors)) }

// Has reports whether the file holds a tensor of this name.
func (f *File) Has(name string) bool {
	_, found := f.tensors[name]
	return found
}

// Tensor returns a tensor without copying its data.
func (f *File) Tensor(name string) (Tensor, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return Tensor{}, errs.New(ErrClosed, "reading tensor %q: %s is closed", name, f.name)
	}
	tensor, found := f.tensors[name]
	if !found {
		return Tensor{}, errs.Invalid("%s has no tensor %q", f.name, name)
	}
	tensor.Shape = slices.Clone(tensor.Shape)
	return tensor, nil
}

// Close unmaps the file, after which the bytes of its tensors, and of matrices
// made from them, must not be touched. Closing again does nothing.
func (f *File) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	mapping := f.mapping
	f.closed, f.mapping = true, nil
	if mapping == nil {
		return nil
	}
	return unmapFile(mapping)
}

func splitSafetensors(data []byte) (header, body []byte, err error) {
	if len(data) < lengthBytes {
		return nil, nil, notSafetensors(data, "it has only %d bytes", len(data))
	}
	length, rest := binary.LittleEndian.Uint64(data), data[lengthBytes:]
	if length == 0 || length > maxHeaderBytes {
		return nil, nil, notSafetensors(data, "its header would take %d bytes, outside 1 to %d", length, maxHeaderBytes)
	}
	if length > uint64(len(rest)) {
		return nil, nil, errs.Invalid(
			"the file is truncated, as by an incomplete download: it has %d bytes, and its header alone takes %d",
			len(data), length)
	}
	return rest[:length], rest[length:], nil
}

func notSafetensors(data []byte, format string, args ...any) error {
	if kind := recognise(data); kind != "" {
		return errs.Invalid("not a safetensors file but %s", kind)
	}
	return errs.Invalid("not a safetensors file: "+format, args...)
}

// headerEntry is the header's description of one tensor.
type headerEntry struct {
	name    string
	DType   DType `json:"dtype"`
	Shape   []int `json:"shape"`
	Offsets []int `json:"data_offsets"`
}

// parseHeader walks the keys itself, since a map would hide a repeated one.
func parseHeader(header []byte) (metadata map[string]string, entries []headerEntry, err error) {
	decoder := json.NewDecoder(bytes.NewReader(header))
	if opening, _ := decoder.Token(); opening != json.Delim('{') || !json.Valid(header) {
		return nil, nil, errs.Invalid("the safetensors header is not a valid JSON object")
	}
	seen := map[string]bool{}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return nil, nil, errs.Invalid("the safetensors header: %w", err)
		}
		name := fmt.Sprint(key)
		if seen[name] {
			return nil, nil, errs.Invalid("the header lists %q twice", name)
		}
		seen[name] = true

		if name == metadataKey {
			if err := decoder.Decode(&metadata); err != nil {
				return nil, nil, errs.Invalid("%s must map strings to strings: %w", metadataKey, err)
			}
			continue
		}
		entry, err := parseEntry(decoder, name)
		if err != nil {
			return nil, nil, err
		}
		entries = append(entries, entry)
	}
	return metadata, entries, nil
}

func parseEntry(decoder *json.Decoder, name string) (headerEntry, error) {
	entry := headerEntry{name: name}
	if err := decoder.Decode(&entry); err != nil {
		return entry, errs.Invalid("tensor %q: %w", name, err)
	}
	if entry.DType == "" || entry.Shape == nil || len(entry.Offsets) != 2 {
		return entry, errs.Invalid("tensor %q needs a dtype, a shape and two data_offsets", name)
	}
	if entry.Offsets[0] < 0 || entry.Offsets[0] > entry.Offsets[1] {
		return entry, errs.Invalid("tensor %q has the impossible data_offsets %v", name, entry.Offsets)
	}
	return entry, nil
}

// checkCoverage checks that the tensors fill the body without gap or overlap,
// as the format requires. It sorts entries.
func checkCoverage(entries []headerEntry, bodyBytes int) error {
	slices.SortStableFunc(entries, func(a, b headerEntry) int {
		return cmp.Or(cmp.Compare(a.Offsets[0], b.Offsets[0]), cmp.Compare(a.Offsets[1], b.Offsets[1]))
	})
	end := 0
	for _, entry := range entries {
		if entry.Offsets[0] != end {
			return errs.Invalid("tensor %q starts at byte %d of the data, but what comes before it ends at %d",
				entry.name, entry.Offsets[0], end)
		}
		end = entry.Offsets[1]
	}
	switch {
	case end > bodyBytes:
		return errs.Invalid(
			"the file is truncated, as by an incomplete download: it has %d of its %d bytes of data", bodyBytes, end)
	case end < bodyBytes:
		return errs.Invalid("the file has %d bytes after its last tensor", bodyBytes-end)
	}
	return nil
}

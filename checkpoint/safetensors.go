package checkpoint

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/weft/weft/internal/errs"
)

const (
	lengthBytes = 8 // the u64 length of the header, which starts a file
	metadataKey = "__metadata__"
	// maxHeaderBytes is the format's own limit.
	maxHeaderBytes = 100_000_000
)

// OpenSafetensors maps a safetensors file into memory and checks its header.
// The file must not be truncated while it is open.
func OpenSafetensors(path string) (*File, error) { return openMapped(path, ParseSafetensors) }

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

	file := &File{name: "the file", metadata: metadata, tensors: make(map[string]storedTensor, len(entries))}
	for _, entry := range entries {
		begin, end := entry.Offsets[0], entry.Offsets[1]
		tensor := Tensor{Name: entry.name, DType: entry.DType, Shape: entry.Shape, Data: body[begin:end:end]}
		if err := tensor.validate(); err != nil {
			return nil, err
		}
		file.tensors[entry.name] = storedTensor{Tensor: tensor, offset: int64(len(data) - len(body) + begin)}
	}
	return file, nil
}

func startsAsSafetensors(data []byte) bool {
	return len(data) > lengthBytes && data[lengthBytes] == '{' && binary.LittleEndian.Uint64(data) <= maxHeaderBytes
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
		return nil, nil, errs.Invalid("%s: it has %d bytes, and its header alone takes %d", truncated, len(data), length)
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
		return errs.Invalid("%s: it has %d of its %d bytes of data", truncated, bodyBytes, end)
	case end < bodyBytes:
		return errs.Invalid("the file has %d bytes after its last tensor", bodyBytes-end)
	}
	return nil
}

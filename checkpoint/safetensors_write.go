package checkpoint

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/weft/weft/internal/errs"
)

// WriteSafetensors writes a safetensors file in which every tensor is aligned
// for its type. The metadata may be nil. Invalid tensors are refused before
// anything is written.
func WriteSafetensors(w io.Writer, tensors []Tensor, metadata map[string]string) error {
	// With the widest types first, alignment needs no gaps, which the format forbids.
	tensors = slices.Clone(tensors)
	slices.SortStableFunc(tensors, func(a, b Tensor) int { return cmp.Compare(b.DType.size(), a.DType.size()) })

	header, err := encodeHeader(tensors, metadata)
	if err != nil {
		return err
	}
	if _, err := w.Write(header); err != nil {
		return err
	}
	for _, tensor := range tensors {
		if _, err := w.Write(tensor.Data); err != nil {
			return err
		}
	}
	return nil
}

// encodeHeader returns all that comes before the data.
func encodeHeader(tensors []Tensor, metadata map[string]string) ([]byte, error) {
	entries := map[string]any{}
	if len(metadata) > 0 {
		entries[metadataKey] = metadata
	}
	offset := 0
	for _, tensor := range tensors {
		switch {
		case tensor.Name == metadataKey || !utf8.ValidString(tensor.Name):
			return nil, errs.Invalid("a tensor cannot be named %q", tensor.Name)
		case entries[tensor.Name] != nil:
			return nil, errs.Invalid("two tensors are named %q", tensor.Name)
		case tensor.DType.size() == 0:
			return nil, errs.Unsupported("tensor %q has the unknown dtype %q", tensor.Name, tensor.DType)
		}
		if err := tensor.validate(); err != nil {
			return nil, err
		}
		entries[tensor.Name] = headerEntry{
			DType:   tensor.DType,
			Shape:   append([]int{}, tensor.Shape...), // a scalar's shape is [], not null
			Offsets: []int{offset, offset + len(tensor.Data)},
		}
		offset += len(tensor.Data)
	}

	header, err := json.Marshal(entries)
	if err != nil {
		return nil, err
	}
	for len(header)%8 != 0 {
		header = append(header, ' ')
	}
	if len(header) > maxHeaderBytes {
		return nil, errs.Invalid("the header would take %d bytes; the limit is %d", len(header), maxHeaderBytes)
	}
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...), nil
}

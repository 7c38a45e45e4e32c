package hal

// Overlaps reports whether two tensors may share a byte. Disjoint ranges of a
// buffer do not overlap, and neither do disjoint columns of a panel.
func (t Tensor) Overlaps(other Tensor) bool {
	if t.buffer == nil || t.buffer != other.buffer {
		return false
	}
	if t.offset >= other.offset+other.Span() || other.offset >= t.offset+t.Span() {
		return false
	}
	return !t.interleaves(other) && !other.interleaves(t) && !t.rowsApart(other)
}

// rowsApart reports whether two tensors are parts of the rows of one panel, and share nothing within a row.
func (t Tensor) rowsApart(other Tensor) bool {
	row, pitch := t.firstRow()
	otherRow, otherPitch := other.firstRow()
	width := max(row.offset+row.Span(), otherRow.offset+otherRow.Span()) - min(row.offset, otherRow.offset)
	return pitch == otherPitch && width <= pitch && !row.Overlaps(otherRow)
}

// firstRow returns the first slice along the outermost axis, and the bytes to the next. They are 0 for one element.
func (t Tensor) firstRow() (row Tensor, pitch int) {
	row = t
	for axis, n := range t.shape {
		if bytes := t.strides[axis] * t.dtype.Size(); n > 1 && bytes > pitch {
			row, pitch = t.Slice(axis, 0, 1), bytes
		}
	}
	return row, pitch
}

// interleaves reports whether other lies wholly in the gaps that one of t's strides leaves.
func (t Tensor) interleaves(other Tensor) bool {
	for _, stride := range t.strides {
		pitch := stride * t.dtype.Size()
		gap := ((other.offset-t.offset)%pitch + pitch) % pitch
		if gap >= t.widthWithin(pitch) && gap+other.widthWithin(pitch) <= pitch {
			return true
		}
	}
	return false
}

// widthWithin returns the bytes that the tensor covers when addresses are taken modulo pitch.
func (t Tensor) widthWithin(pitch int) int {
	size := t.dtype.Size()
	width := size
	for axis, n := range t.shape {
		width += (n - 1) * (t.strides[axis] * size % pitch)
	}
	return width
}

package hal

// access is a range of bytes that one command reads or writes.
type access struct {
	buffer   *buffer
	from, to int
	write    bool
}

func accessTo(t Tensor, write bool) access {
	return access{buffer: t.buffer, from: t.offset, to: t.offset + t.Span(), write: write}
}

func (a access) conflicts(b access) bool {
	return a.buffer == b.buffer && (a.write || b.write) && a.from < b.to && b.from < a.to
}

// hazards holds the accesses since the last barrier, so that a barrier goes only between real dependencies.
type hazards []access

// maxHazards bounds the cost of recording a long run of independent commands.
const maxHazards = 256

// admit adds one command's accesses and reports whether a barrier must precede it.
func (h *hazards) admit(accesses []access) (barrier bool) {
	barrier = len(*h) > maxHazards
	for _, earlier := range *h {
		for _, a := range accesses {
			barrier = barrier || a.conflicts(earlier)
		}
	}
	if barrier {
		*h = (*h)[:0]
	}
	*h = append(*h, accesses...)
	return barrier
}

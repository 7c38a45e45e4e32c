package kernels

import (
	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/errs"
)

// attendInPieces cuts an attention by sequences, heads and queries until the device can bind its tensors.
func (o *op) attendInPieces(a attention) {
	if o.failed() {
		return
	}
	keys, rest := o.oversized(a.k, a.v, a.kNorms, a.vNorms, a.PrefixK, a.PrefixV), o.oversized(a.q, a.out, a.Gate, a.Visible)
	if rest.IsZero() && a.queries() <= decodeQueries && a.partialBytes() > o.caps.Limits.BindingBytes {
		rest = a.out
	}
	var first, second attention
	switch {
	case keys.IsZero() && rest.IsZero():
		o.attend(a)
		return
	case a.sequences() > 1:
		first, second = a.cutSequences()
	case keys.IsZero() && outerAxis(rest) != headAxis && a.queries() > 1:
		first, second = a.cutQueries()
	case outerAxis(keys) == tokenAxis && a.denseKeyBytes() <= o.caps.Limits.BindingBytes:
		o.attendOnDenseKeys(a)
		return
	case a.k.Dim(headAxis) > 1 || keys.IsZero() && a.heads() > 1:
		first, second = a.cutHeads()
	default:
		o.cmd.Fail(errs.Unsupported("%s: the keys of one head take %d bytes, and the device binds %d",
			o.name, a.denseKeyBytes(), o.caps.Limits.BindingBytes))
		return
	}
	o.attendInPieces(first)
	o.attendInPieces(second)
}

func (a attention) denseKeyBytes() int { return max(a.k.Len(), a.PrefixK.Len()) * a.k.DType().Size() }

// attendOnDenseKeys copies keys and values that only the gaps between their tokens make too large.
// Each query needs all the tokens, so no cut would do.
func (o *op) attendOnDenseKeys(a attention) {
	for _, t := range []*hal.Tensor{&a.k, &a.v, &a.kNorms, &a.vNorms, &a.PrefixK, &a.PrefixV} {
		if !t.IsZero() {
			dense := o.cmd.Scratch(t.DType(), t.Shape()...)
			defer o.cmd.Recycle(dense)
			o.copy(dense, *t)
			*t = dense
		}
	}
	o.attendInPieces(a)
}

func (a attention) cutSequences() (first, second attention) {
	first, second = a, a
	at := splitPoint(a.sequences())
	a.cutRows(&first, &second, sequenceAxis, at)
	first.Position, second.Position = cut(a.Position, sequenceAxis, at)
	first.Visible, second.Visible = cut(a.Visible, sequenceAxis, at)
	a.cutKeys(&first, &second, sequenceAxis, at)
	return first, second
}

func (a attention) cutQueries() (first, second attention) {
	first, second = a, a
	at := splitPoint(a.queries())
	a.cutRows(&first, &second, tokenAxis, at)
	first.Visible, second.Visible = cut(a.Visible, tokenAxis, at)
	second.firstQuery += at
	return first, second
}

// cutHeads keeps the heads that share a key head together, for as long as there are several key heads.
func (a attention) cutHeads() (first, second attention) {
	first, second = a, a
	at := splitPoint(a.heads())
	if keyHeads := a.k.Dim(headAxis); keyHeads > 1 {
		a.cutKeys(&first, &second, headAxis, splitPoint(keyHeads))
		at = splitPoint(keyHeads) * a.headsPerKey()
	}
	a.cutRows(&first, &second, headAxis, at)
	return first, second
}

// cutRows cuts the tensors that have a row for each head of each query.
func (a attention) cutRows(first, second *attention, axis, at int) {
	first.q, second.q = cut(a.q, axis, at)
	first.out, second.out = cut(a.out, axis, at)
	first.Gate, second.Gate = cut(a.Gate, axis, at)
}

func (a attention) cutKeys(first, second *attention, axis, at int) {
	first.k, second.k = cut(a.k, axis, at)
	first.v, second.v = cut(a.v, axis, at)
	first.kNorms, second.kNorms = cut(a.kNorms, axis, at)
	first.vNorms, second.vNorms = cut(a.vNorms, axis, at)
	first.PrefixK, second.PrefixK = cut(a.PrefixK, axis, at)
	first.PrefixV, second.PrefixV = cut(a.PrefixV, axis, at)
}

package kernels

import (
	"math"
	"slices"

	"github.com/weft/weft/hal"
)

const (
	// A head with no more than this norm has the codes of zeros.
	leastTurboNorm = 1e-10
	// Past this norm, a score could fall below the finite one that stands for a hidden key.
	largestTurboNorm = 1e12
)

// turboHeads is a TurboCache of four axes as a CPU kernel sees it.
type turboHeads struct {
	turboFormat
	cache    TurboCache
	codes    []byte
	norms    []float32
	codebook []float32
	signs    []float32
}

func turboHeadsOf(host hal.Host, cache TurboCache, width int) turboHeads {
	format := turboFormatOf(cache.Codes, width)
	return turboHeads{
		turboFormat: format, cache: cache, codes: host.Bytes(cache.Codes), norms: float32sOf(host, cache.Norms),
		codebook: codebooks[format.bits], signs: standardSignsOf(width),
	}
}

// unit returns what a centroid is multiplied by, for a norm of 1.
func (f turboFormat) unit() float64 {
	if f.norms() > 1 {
		return 1
	}
	return 1 / math.Sqrt(float64(f.width))
}

func (t turboHeads) at(sequence, token, head int) (codes []byte, norms []float32) {
	return t.codes[headStart(t.cache.Codes, sequence, token, head):][:t.codeBytes()],
		t.norms[headStart(t.cache.Norms, sequence, token, head):][:t.cache.Norms.Dim(-1)]
}

// encode stores a head, and spoils x.
func (t turboHeads) encode(x []float32, sequence, token, head int) {
	scaleRow(x, x, float32(1/math.Sqrt(float64(t.width))), t.signs)
	butterflies(x)
	codes, norms := t.at(sequence, token, head)
	for part, values := range slices.Collect(slices.Chunk(x, t.width/len(norms))) {
		inverse := inverseRMS(values, 0)
		norms[part] = float32(1 / (float64(inverse) * t.unit()))
		if !(norms[part] <= largestTurboNorm) {
			norms[part] = nan()
		}
		if norms[part] > leastTurboNorm {
			scaleRow(values, values, inverse, nil)
		} else {
			clear(values)
		}
	}
	clear(codes)
	for i, u := range x {
		codes[i*t.bits/8] |= byte(nearest(t.codebook, u) << (i * t.bits % 8))
	}
}

// decode fills r with a head that is still transformed.
func (t turboHeads) decode(r []float32, sequence, token, head int) {
	codes, norms := t.at(sequence, token, head)
	for part, norm := range norms {
		scale := norm * float32(t.unit())
		values, bytes := r[part*len(r)/len(norms):], codes[part*len(codes)/len(norms):][:len(codes)/len(norms)]
		for i, code := range bytes {
			if t.bits == 4 {
				values[2*i], values[2*i+1] = scale*t.codebook[code%16], scale*t.codebook[code/16]
			} else {
				values[i] = scale * t.codebook[code]
			}
		}
	}
}

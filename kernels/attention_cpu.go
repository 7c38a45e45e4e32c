package kernels

import (
	"math"

	"github.com/weft/weft/hal"
)

// hostQueries is how many queries share one widening of the keys and values.
const hostQueries = 16

func (a attention) onHost(host hal.Host) {
	tiles := ceilDiv(a.queries(), hostQueries)
	host.Parallel(a.sequences()*a.heads()*tiles, func(from, to int) {
		worker := attentionWorker{attention: a, host: host, row: make([]float32, a.width())}
		for unit := from; unit < to; unit++ {
			worker.attendTile(unit/tiles/a.heads(), unit/tiles%a.heads(), unit%tiles*hostQueries)
		}
	})
}

// attentionWorker holds one goroutine's buffers.
type attentionWorker struct {
	attention
	host    hal.Host
	row     []float32
	vectors [hostQueries][]float32 // a query, and later its output
	scores  [hostQueries][]float32
}

func (w *attentionWorker) visibleKeys(sequence, query int) int {
	capacity := w.keyCapacity()
	count := capacity
	if positions := uint32sOf(w.host, w.Position); positions != nil {
		count = w.prefixKeys() + int(min(int64(positions[sequence]), int64(capacity))) + w.allQueries
	}
	if w.Causal {
		count += w.firstQuery + query + 1 - w.allQueries
	}
	if list := uint32sOf(w.host, w.Visible); list != nil {
		listed := list[sequence*stride(w.Visible, 0, 1)+query*stride(w.Visible, 1, 1)]
		count = int(min(int64(count), int64(listed)))
	}
	return min(max(count, 0), capacity)
}

// loader returns what loads one of a head's keys, or values, into w.row.
func (w *attentionWorker) loader(prefix, own, norms hal.Tensor, sequence, head int) func(key int) {
	if w.coded() {
		heads := turboHeadsOf(w.host, TurboCache{Codes: own, Norms: norms}, w.width())
		return func(key int) { heads.decode(w.row, sequence, key, head) }
	}
	prefixRows, ownRows, prefixKeys := floatsOf(w.host, prefix), floatsOf(w.host, own), w.prefixKeys()
	prefixSequence := min(sequence, prefix.Dim(0)-1)
	return func(key int) {
		if key < prefixKeys {
			prefixRows.load(w.row, headStart(prefix, prefixSequence, key, head))
		} else {
			ownRows.load(w.row, headStart(own, sequence, key-prefixKeys, head))
		}
	}
}

func (w *attentionWorker) attendTile(sequence, head, first int) {
	q, out, gate := floatsOf(w.host, w.q), floatsOf(w.host, w.out), float32sOf(w.host, w.Gate)
	count, keyHead := min(hostQueries, w.queries()-first), head/w.headsPerKey()
	loadKey, loadValue := w.loader(w.PrefixK, w.k, w.kNorms, sequence, keyHead), w.loader(w.PrefixV, w.v, w.vNorms, sequence, keyHead)
	vectors, scores, keys := w.vectors[:count], w.scores[:count], 0
	for i := range count {
		vectors[i], scores[i] = resized(vectors[i], w.width()), resized(scores[i], w.visibleKeys(sequence, first+i))
		q.load(vectors[i], headStart(w.q, sequence, first+i, head))
		keys = max(keys, len(scores[i]))
	}

	for key := range keys {
		loadKey(key)
		for i := range count {
			if key < len(scores[i]) {
				scores[i][key] = w.Scale * dot(vectors[i], w.row)
			}
		}
	}
	for i := range count {
		softmax(scores[i])
		clear(vectors[i])
	}
	for key := range keys {
		loadValue(key)
		for i := range count {
			if key < len(scores[i]) {
				addScaled(vectors[i], scores[i][key], w.row)
			}
		}
	}
	for i := range count {
		scaleRow(vectors[i], vectors[i], w.OutputScale, nil)
		if gate != nil {
			gateRow(vectors[i], gate[headStart(w.Gate, sequence, first+i, head):])
		}
		out.store(headStart(w.out, sequence, first+i, head), vectors[i])
	}
}

func resized(values []float32, length int) []float32 {
	return append(values[:0], make([]float32, length)...)
}

func softmax(scores []float32) {
	peak, total := float32(math.Inf(-1)), 0.0
	for _, score := range scores {
		peak = max(peak, score)
	}
	for i, score := range scores {
		weight := math.Exp(float64(score - peak))
		scores[i], total = float32(weight), total+weight
	}
	scaleRow(scores, scores, float32(1/total), nil)
}

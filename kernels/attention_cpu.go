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
	capacity := w.k.Dim(1)
	count := capacity
	if positions := uint32sOf(w.host, w.Position); positions != nil {
		count = int(min(int64(positions[sequence]), int64(capacity))) + w.queries()
	}
	if w.Causal {
		count += query + 1 - w.queries()
	}
	return min(max(count, 0), capacity)
}

func (w *attentionWorker) attendTile(sequence, head, first int) {
	q, k, v, out := floatsOf(w.host, w.q), floatsOf(w.host, w.k), floatsOf(w.host, w.v), floatsOf(w.host, w.out)
	count, keyHead := min(hostQueries, w.queries()-first), head/w.headsPerKey()
	vectors, scores := w.vectors[:count], w.scores[:count]
	for i := range count {
		vectors[i], scores[i] = resized(vectors[i], w.width()), resized(scores[i], w.visibleKeys(sequence, first+i))
		q.load(vectors[i], headStart(w.q, sequence, first+i, head))
	}

	keys := len(scores[count-1])
	for key := range keys {
		k.load(w.row, headStart(w.k, sequence, key, keyHead))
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
		v.load(w.row, headStart(w.v, sequence, key, keyHead))
		for i := range count {
			if key < len(scores[i]) {
				addScaled(vectors[i], scores[i][key], w.row)
			}
		}
	}
	for i := range count {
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

func addScaled(sums []float32, factor float32, values []float32) {
	for i, value := range values[:len(sums)] {
		sums[i] += factor * value
	}
}

package kernels

import "fmt"

// vectorTiles configures matmul/vector.wgsl.
type vectorTiles struct{ lanes, slices, rows, depth, tokens int }

func (t vectorTiles) String() string {
	return fmt.Sprintf("lanes=%d slices=%d rows=%d depth=%d tokens=%d", t.lanes, t.slices, t.rows, t.depth, t.tokens)
}

// workgroupBytes returns the memory in which the slices' sums meet.
func (t vectorTiles) workgroupBytes() int { return 4 * t.tokens * t.rows * t.lanes * (t.slices + 1) }

func (o *op) vectorTiles(p product) vectorTiles {
	usual := o.fillingVectorTiles(p)
	return tuned(o, "matmul/vector", p, usual, func() []vectorTiles { return o.vectorCandidates(p, usual.tokens) })
}

// blocksInFlight is the most that a thread of matmul/vector.wgsl loads in one round.
const blocksInFlight = 8

func (o *op) vectorCandidates(p product, tokens int) (all []vectorTiles) {
	blocks := p.w.rowBlocks()
	for threads := o.maxThreads(); threads >= min(128, o.maxThreads()); threads /= 2 {
		for slices := min(ceilPower(blocks), 128, threads); slices >= min(ceilPower(blocks), 16); slices /= 2 {
			for _, rows := range []int{1, 2, 4} {
				t := vectorTiles{lanes: threads / slices, slices: slices, rows: rows, tokens: tokens}
				t.depth = largestDivisor(ceilDiv(blocks, slices), max(1, blocksInFlight/rows/tokens))
				if t.workgroupBytes() <= o.caps.Limits.WorkgroupBytes {
					all = append(all, t)
				}
			}
		}
	}
	return all
}

// fillingVectorTiles spreads a small matrix over as many threads as it has blocks, since its
// time is latency. Once that fills the device, each thread takes more rows and shares its loads of x among them.
func (o *op) fillingVectorTiles(p product) vectorTiles {
	const threadsPerCore, minSlices = 1024, 16
	blocks, threads := p.w.rowBlocks(), o.maxThreads()
	maxSlices, maxRows, blocksPerSlice := 64, 4, 4
	if p.w.Format.Bits() == 8 {
		blocksPerSlice = 8 // the same inputs as at 4 bits
	}
	if !p.w.quantised() && p.tokens() == 1 {
		maxSlices, maxRows = 128, 2
	}
	t := vectorTiles{slices: min(ceilPower(blocks), maxSlices, threads), rows: 1, tokens: evenShare(p.tokens(), 4)}
	for t.slices > minSlices && 8*roundUp(blocks, t.slices) > 9*blocks {
		t.slices /= 2
	}
	overfull := func() bool { return p.w.Rows*p.tokens()*t.slices/t.rows > o.cores()*threadsPerCore }
	for t.rows < maxRows && overfull() {
		t.rows *= 2
	}
	for t.slices > minSlices && blocks < blocksPerSlice*t.slices && overfull() {
		t.slices /= 2
	}
	if t.rows == 4 {
		threads = min(threads, 128)
	}
	t.lanes = threads / t.slices
	t.depth = largestDivisor(ceilDiv(blocks, t.slices), max(1, blocksInFlight/t.rows/t.tokens))
	return t
}

// evenShare cuts n into the fewest runs of at most limit, and returns the length that evens them out.
func evenShare(n, limit int) int { return ceilDiv(n, ceilDiv(n, limit)) }

func largestDivisor(n, limit int) int {
	for n%limit != 0 {
		limit--
	}
	return limit
}

// portableTiles configures matmul/portable.wgsl.
type portableTiles struct{ side, span int }

func (t portableTiles) String() string { return fmt.Sprintf("side=%d span=%d", t.side, t.span) }

// portableTiles returns the largest tiles that still fill the device.
func (o *op) portableTiles(p product) (usual portableTiles) {
	candidates := o.portableCandidates()
	for _, usual = range candidates {
		if ceilDiv(p.tokens(), usual.side)*ceilDiv(p.w.Rows, usual.side) >= o.cores() && p.tokens() > usual.side/2 {
			break
		}
	}
	return tuned(o, "matmul/portable", p, usual, func() []portableTiles { return candidates })
}

// portableCandidates returns the tiles that the device takes, the largest first. Every device takes the last.
func (o *op) portableCandidates() (all []portableTiles) {
	const bytesPerLine = 2 * 32 * 4
	for _, t := range []portableTiles{{128, 8}, {64, 4}} {
		threads := (t.side / t.span) * (t.side / t.span)
		if t.side*bytesPerLine <= o.caps.Limits.WorkgroupBytes && threads <= o.maxThreads() {
			all = append(all, t)
		}
	}
	return append(all, portableTiles{32, 4})
}

package tuning

import (
	"slices"
	"sync"

	"github.com/weft/weft/internal/tiles"
	"github.com/weft/weft/quant"
)

// Typical returns the shapes of language models of up to some billions of weights, and of diffusion transformers.
func Typical() (all []tiles.Shape) {
	matMuls := func(format quant.Format, rows, cols int, batches ...int) {
		for _, tokens := range batches {
			all = append(all, tiles.MatMul{Format: format.String(), Tokens: tokens, Rows: rows, Cols: cols})
		}
	}
	matMuls(quant.Affine4, 1024, 2048, 1, 8, 64, 512)
	matMuls(quant.Affine4, 4096, 1024, 1, 8, 64, 512)
	matMuls(quant.Affine4, 4096, 4096, 1, 8, 64, 512, 2048)
	matMuls(quant.Affine4, 14336, 4096, 1, 8, 64, 512)
	matMuls(quant.Affine4, 4096, 14336, 1, 512)
	for _, format := range []quant.Format{quant.Affine8, quant.BF16, quant.Q4TiledP, quant.Q8TwoField} {
		matMuls(format, 4096, 2048, 1, 512)
	}

	cached := func(queries, heads, width int, caches ...int) {
		for _, keys := range caches {
			all = append(all, tiles.Attention{
				Sequences: 1, Queries: queries, Keys: keys, Heads: heads, KeyHeads: heads / 4, Width: width, Causal: true, Positioned: true,
			})
		}
	}
	cached(1, 32, 128, 512, 2048, 8192)
	cached(1, 16, 64, 2048)
	cached(1, 8, 256, 2048)
	cached(512, 32, 128, 768, 3072)
	cached(512, 16, 64, 768)
	cached(512, 8, 256, 768)
	all = append(all,
		tiles.Attention{Sequences: 1, Queries: 1024, Keys: 1024, Heads: 32, KeyHeads: 32, Width: 64},
		tiles.Attention{Sequences: 1, Queries: 2048, Keys: 2048, Heads: 32, KeyHeads: 32, Width: 128})

	for _, tokens := range []int{1, 512, 2048} {
		all = append(all, tiles.Delta{Sequences: 1, Tokens: tokens, Heads: 32, KeyHeads: 16, KeyWidth: 128, Width: 128})
	}
	for _, tokens := range []int{512, 2048} {
		all = append(all, tiles.Scan{Tokens: tokens, Heads: 32, P: 64, N: 128, Angles: 32, Rank: 4})
	}
	return all
}

// Collector is the Tuning of a device that notes the shapes of its work, and keeps the default tiles.
type Collector struct {
	mu     sync.Mutex
	shapes []tiles.Shape
}

// Choose notes a site's shape, once.
func (c *Collector) Choose(site tiles.Site) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !slices.Contains(c.shapes, site.Shape) {
		c.shapes = append(c.shapes, site.Shape)
	}
	return ""
}

// Shapes returns those so far.
func (c *Collector) Shapes() []tiles.Shape {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.shapes)
}

package tuning

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft/weft/internal/tiles"
)

func product(tokens, rows int) tiles.Site {
	return tiles.Site{Kernel: "matmul/direct", Default: "usual", Shape: tiles.MatMul{Format: "bf16", Tokens: tokens, Rows: rows, Cols: 1024}}
}

func TestChoiceOfTheNearestProblem(t *testing.T) {
	var profile Profile
	profile.add(choiceAt(product(64, 4096), "replaced"))
	profile.add(choiceAt(product(64, 4096), "narrow"))
	profile.add(choiceAt(product(128, 4096), "usual"))
	profile.add(choiceAt(product(2048, 4096), "wide"))

	otherKernel, otherDefault, otherFormat := product(64, 4096), product(64, 4096), product(64, 4096)
	otherKernel.Kernel, otherDefault.Default = "matmul/staged", "another"
	otherFormat.Shape = tiles.MatMul{Format: "f16", Tokens: 64, Rows: 4096, Cols: 1024}
	for site, want := range map[tiles.Site]string{
		product(64, 4096):   "narrow",
		product(32, 8192):   "narrow",
		product(90, 4096):   "narrow",
		product(91, 4096):   "usual",
		product(1024, 2048): "wide",
		product(31, 4096):   "",
		product(512, 4096):  "",
		product(64, 8193):   "",
		otherKernel:         "",
		otherDefault:        "",
		otherFormat:         "",
	} {
		assert.Equal(t, want, profile.Choose(site), "%+v", site)
	}
}

func TestUnlikeness(t *testing.T) {
	const leader = "tile=64x128 depth=8 ahead=true"
	assert.Zero(t, unlikeness(leader, leader))
	assert.Equal(t, 1.0, unlikeness(leader, "tile=32x128 depth=8 ahead=true"))
	assert.Equal(t, 3.0, unlikeness(leader, "tile=64x128 depth=32 ahead=false"))
	assert.Greater(t, unlikeness(leader, "tile=64"), 100.0)
}

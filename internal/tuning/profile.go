// Package tuning finds the tiles that are fastest on a device, and keeps them in a profile.
package tuning

import (
	"math"
	"slices"

	"github.com/weft/weft/internal/tiles"
)

// Profile is the choices that were measured on a device. It is a tiles.Chooser.
type Profile struct {
	Choices []Choice `json:"choices"`
}

// Choice is the tiles that won at one site, which may be the default ones.
type Choice struct {
	Kernel  string `json:"kernel"`
	Kind    string `json:"kind"`
	Sizes   []int  `json:"sizes"`
	Default string `json:"default"`
	Chosen  string `json:"chosen"`
}

func choiceAt(site tiles.Site, chosen string) Choice {
	return Choice{Kernel: site.Kernel, Kind: site.Shape.Kind(), Sizes: site.Shape.Sizes(), Default: site.Default, Chosen: chosen}
}

// reach is the factor by which each size of a problem may differ from the one that was measured.
const reach = 2

// Choose returns the choice of the nearest problem within reach. That must have had
// the same default: beating some tiles says nothing about beating others.
func (p *Profile) Choose(site tiles.Site) (chosen string) {
	here, least := choiceAt(site, ""), math.Inf(1)
	for _, c := range p.Choices {
		if c.Kernel != here.Kernel || c.Kind != here.Kind || c.Default != here.Default || len(c.Sizes) != len(here.Sizes) {
			continue
		}
		if sum, widest := octavesApart(c.Sizes, here.Sizes); widest <= math.Log2(reach) && sum < least {
			chosen, least = c.Chosen, sum
		}
	}
	return chosen
}

// octavesApart compares two equally long lists of numbers. It counts 0 as a half.
func octavesApart(a, b []int) (sum, widest float64) {
	for i := range a {
		octaves := math.Abs(math.Log2(max(float64(a[i]), 0.5) / max(float64(b[i]), 0.5)))
		sum, widest = sum+octaves, max(widest, octaves)
	}
	return sum, widest
}

// add enters a choice, in the place of an earlier one for the same problem.
func (p *Profile) add(choice Choice) {
	p.Choices = append(slices.DeleteFunc(p.Choices, func(c Choice) bool {
		return c.Kernel == choice.Kernel && c.Kind == choice.Kind && slices.Equal(c.Sizes, choice.Sizes)
	}), choice)
}

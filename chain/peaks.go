package chain

import "math"

// peaks is the largest stored magnitude at each site of each block, and then that of the result.
type peaks []float32

func peakCount(s Stack) int { return len(s)*int(sites) + 1 }

func (p peaks) blocks() int { return (len(p) - 1) / int(sites) }

func (p peaks) at(block int, s site) float64 { return float64(p[s.in(block)]) }

// overflow returns the first site that left the range. What follows it is spoilt, and tells nothing.
func (p peaks) overflow() (block int, s site, found bool) {
	for i, peak := range p[:len(p)-1] {
		if !(peak < largestF16) {
			return i / int(sites), site(i) % sites, true
		}
	}
	return 0, 0, false
}

func (p peaks) finite() bool {
	_, _, overflowed := p.overflow()
	return !overflowed && p[len(p)-1] <= math.MaxFloat32
}

// report returns the largest true value over the blocks at each site that has a guard.
func (p peaks) report(guards guardTable) (report []Peak) {
	for s := range sites {
		if s == normedHeads {
			continue
		}
		largest := Peak{Site: siteNames[s]}
		for block := range p.blocks() {
			if actual := p.at(block, s) / float64(guards.shrink(block, s)); actual > largest.True {
				largest.Block, largest.Stored, largest.True = block, p.at(block, s), actual
			}
		}
		report = append(report, largest)
	}
	return report
}

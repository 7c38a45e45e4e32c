// Package tiles lets something other than the kernels' own rules choose their
// tiles: the profile of a tuned device, or the search that makes one.
package tiles

// Site is one choice of tiles.
type Site struct {
	Kernel  string
	Shape   Shape
	Default string // the name of the tiles that the kernel's rules give
}

// Chooser overrides the kernels' rules. It must be safe for concurrent use.
type Chooser interface {
	// Choose names the tiles to use, or returns "". A kernel
	// ignores any name but those of its candidates for the problem at hand.
	Choose(Site) string
}

// Observer is a Chooser that is told the candidates of each site before it chooses.
type Observer interface {
	Chooser
	Observe(site Site, candidates []string)
}

package tuning

import (
	"slices"
	"strings"

	"github.com/weft/weft/hal"
	"github.com/weft/weft/internal/tiles"
)

// Offer is a site and the names of its candidates, without the default.
type Offer struct {
	tiles.Site
	Others []string
}

// Selector is the Tuning of a device whose candidates are tried one by one. It serves one goroutine.
type Selector struct {
	site    tiles.Site
	name    string
	offered []Offer
}

// Select has a site take a candidate in what is recorded from now on. All others take their default.
func (s *Selector) Select(site tiles.Site, name string) { s.site, s.name = site, name }

// Reset gives every site its default, and forgets the offers.
func (s *Selector) Reset() { *s = Selector{} }

// Offers returns the sites since Reset that have a choice, and whose kernel is among the programs that were recorded.
func (s *Selector) Offers(programs []hal.Program) []Offer {
	return slices.DeleteFunc(slices.Clone(s.offered), func(o Offer) bool { return len(o.Others) == 0 || !Runs(programs, o.Site) })
}

// Runs reports whether a site's kernel is among some programs. An operation passes over one that the device refuses.
func Runs(programs []hal.Program, site tiles.Site) bool {
	return slices.ContainsFunc(programs, func(p hal.Program) bool { return strings.HasPrefix(p.Path, site.Kernel+".") })
}

// Observe notes a site, once.
func (s *Selector) Observe(site tiles.Site, candidates []string) {
	if s.name == "" && !slices.ContainsFunc(s.offered, func(o Offer) bool { return o.Site == site }) {
		offer := Offer{Site: site}
		for _, name := range candidates {
			if name != site.Default && !slices.Contains(offer.Others, name) {
				offer.Others = append(offer.Others, name)
			}
		}
		s.offered = append(s.offered, offer)
	}
}

// Choose returns what Select has named.
func (s *Selector) Choose(site tiles.Site) string {
	if site == s.site {
		return s.name
	}
	return ""
}

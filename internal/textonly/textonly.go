// Package textonly tells which parts of a checkpoint a text model does without.
package textonly

import "strings"

// Ignores reports whether a tensor or a module belongs to a vision tower, or to a head that predicts further tokens.
func Ignores(name string) bool {
	for part := range strings.SplitSeq(name, ".") {
		if part == "visual" || part == "vision_tower" || part == "mtp" {
			return true
		}
	}
	return false
}

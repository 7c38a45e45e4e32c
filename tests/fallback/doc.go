// Package fallback tests what weft does on emulated Macs that lack something, or on which something fails.
package fallback

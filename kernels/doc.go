// Package kernels records the operations of a transformer into [hal.Commands].
//
// Shapes come from the tensors, and the output comes first. An operation checks
// its arguments and leaves any error in the commands, to be returned by Run.
// It then picks a variant and tiles from the device's capabilities and the shapes.
//
// Any view is a valid argument. The fast ones have a last axis without gaps, and
// rows that start and end on multiples of 16 bytes; others pass through an aligned copy.
// An output must not overlap an input unless the operation says that it may.
//
// Sums are f32, and a run repeats bit for bit on one device.
package kernels

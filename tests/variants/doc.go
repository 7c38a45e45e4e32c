// Package variants checks the kernels that devices which are not at hand would
// run: that each fits its device, and that its SPIR-V is valid. It has only tests.
package variants

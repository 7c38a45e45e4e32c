// Package variants checks the kernels that devices which are not at hand would
// run: that each fits its device, that its SPIR-V is valid, and that its MSL
// passes the emulator's check build. It has only tests.
package variants

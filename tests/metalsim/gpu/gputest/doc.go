// Package gputest tests the emulated GPU: its standard library, its scheduler, and the faults that
// it reports. It drives ../client.h through the small program in testdata/launch.cpp.
package gputest

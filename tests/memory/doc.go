// Package memory measures the host memory that loading a model takes.
package memory

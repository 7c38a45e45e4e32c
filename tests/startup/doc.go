// Package startup measures what a program waits for before its first token: opening a device,
// building pipelines and uploading weights. It holds only benchmarks.
package startup

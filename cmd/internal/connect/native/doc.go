// Package native is the only part of the program that links DuckDB and iceberg-go.
// DuckDB needs cgo. A build without cgo is the slim program, which has every other engine.
package native

// Package examples holds a complete property test of a consumer for each Go
// client library, to copy from.
package examples

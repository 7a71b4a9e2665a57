// Package scriptfiles makes the sources and sinks of a script's FileSource and FileSink.
package scriptfiles

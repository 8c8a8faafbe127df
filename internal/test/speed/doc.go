// Package speed holds the benchmarks of whole crawls that docs/performance.md quotes.
// Each crawl is a process of its own, so that the site's CPU is not counted.
package speed

// Package skitter is the vocabulary of a crawl: spiders, requests, responses,
// pages, components, signals and stats. Package crawl runs spiders, and package
// rules builds them from YAML.
//
// A page is a transaction. The items, requests and state that a callback yields
// are stored together with its request's fate, or not at all, so a crawl that is
// killed at any moment resumes without losing or repeating an item.
package skitter

// Version is the release that this source belongs to.
const Version = "0.1.0"

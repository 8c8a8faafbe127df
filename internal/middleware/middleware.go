// Package middleware holds the built-in downloader and spider middlewares. They
// use the same interfaces as a user's own.
package middleware

import "github.com/skitter/skitter"

// All returns the built-in middlewares.
func All() []skitter.Component {
	return nil
}

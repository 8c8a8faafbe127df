//go:build !unix

package network

import "math"

func openFileLimit() int { return math.MaxInt32 }

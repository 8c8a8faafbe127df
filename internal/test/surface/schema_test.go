package surface

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/skitter/skitter/internal/server/scrapyd"
	"github.com/skitter/skitter/internal/test/testenv"
)

func ruleLines(t *testing.T) []string { return documentLines(t, "rule", read(t, "rules/schema.json")) }

func read(t *testing.T, path string) []byte {
	data, err := os.ReadFile(filepath.Join(testenv.Root(), path))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func routeLines(t *testing.T) []string {
	lines := documentLines(t, "route", read(t, "internal/server/api/openapi.yaml"))
	for pattern := range (&scrapyd.API{}).Routes() {
		lines = append(lines, "route scrapyd "+pattern)
	}
	return lines
}

// documentLines lists the names that a JSON Schema or an OpenAPI document gives.
func documentLines(t *testing.T, kind string, text []byte) []string {
	var document any
	if err := yaml.Unmarshal(text, &document); err != nil {
		t.Fatal(err)
	}
	return namesIn(document, "", kind)
}

var (
	// The keys of these maps are names, where others' are keywords.
	namingMaps  = []string{"$defs", "properties", "paths", "schemas", "parameters"}
	httpMethods = []string{"get", "post", "put", "patch", "delete"}
)

func namesIn(node any, keyword, place string) (lines []string) {
	switch node := node.(type) {
	case []any:
		for _, member := range node {
			if keyword == "enum" {
				lines = append(lines, fmt.Sprint(place, "=", member))
			}
			lines = append(lines, namesIn(member, "", place)...)
		}
	case map[string]any:
		if in, ok := node["in"].(string); ok {
			place = fmt.Sprint(place, " ", in, ":", node["name"])
			lines = append(lines, place)
		}
		for key, value := range node {
			if slices.Contains(namingMaps, keyword) || slices.Contains(httpMethods, key) {
				inner := strings.TrimSpace(place + " " + key)
				lines = append(append(lines, inner), namesIn(value, "", inner)...)
			} else {
				lines = append(lines, namesIn(value, key, place)...)
			}
		}
	}
	return lines
}

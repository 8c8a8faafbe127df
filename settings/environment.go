package settings

import "strings"

const environmentPrefix = "SKITTER_"

// SetEnvironment sets NAME for each SKITTER_NAME=value in environ, which has
// the form that os.Environ returns. An empty variable counts as unset. What is
// wrong with a variable is reported by [Settings.Check].
func (s *Settings) SetEnvironment(environ []string) {
	for _, variable := range environ {
		key, value, _ := strings.Cut(variable, "=")
		name, ours := strings.CutPrefix(key, environmentPrefix)
		if !ours || value == "" {
			continue
		}
		if err := s.Set(name, Located{Value: value, Where: "environment variable " + key}, Environment); err != nil {
			s.mu.Lock()
			s.refused = append(s.refused, err)
			s.mu.Unlock()
		}
	}
}

package reply

import (
	"net/http"
	"os"
	"time"
)

// File answers with the file at path, or the range of it that was asked for. The caller
// sets the Content-Type.
func File(w http.ResponseWriter, r *http.Request, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	http.ServeContent(w, r, "", time.Time{}, file)
	return nil
}

package crawl

// The places for feeds that need no heavy dependency, and so no plug-in.
import (
	_ "github.com/skitter/skitter/internal/feed/database" // sqlite:
	_ "github.com/skitter/skitter/internal/feed/ftp"      // ftp:// and ftps://
)

package crawl

// These destinations need no heavy dependency, so they are built in rather than plug-ins.
import (
	_ "github.com/skitter/skitter/internal/feed/database" // sqlite:
	_ "github.com/skitter/skitter/internal/web/ftp"       // ftp:// and ftps://
)

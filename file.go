package skitter

import "encoding/json"

// A File in an item is downloaded into FILES_STORE before the item commits. The spider
// sets URL, directly or with [Response.Scan], and the crawl fills in the rest. A File
// without a URL is ignored.
type File struct {
	URL string `json:"url"` // may be relative to the page
	// Request, if not nil, has the Method, Header and Body with which URL is asked for,
	// as for a file behind a form. Its other fields are not used.
	Request *Request `json:"-"`
	// Path is where the file is in the store, with forward slashes. The spider may set it,
	// but must not give two URLs the same path. It is empty if the download failed.
	Path     string `json:"path,omitempty"`
	Checksum string `json:"checksum,omitempty"` // MD5 of what is stored, in hex
	Size     int64  `json:"size,omitempty"`     // in bytes
	// Status is "downloaded", whether by this run or an earlier one, or "failed".
	Status string `json:"status,omitempty"`
	Error  string `json:"error,omitempty"` // why it failed
}

// An Image is a [File] for IMAGES_STORE, where it is kept as an upright JPEG.
type Image struct {
	File
	Width  int               `json:"width,omitempty"`
	Height int               `json:"height,omitempty"`
	Thumbs map[string]string `json:"thumbs,omitempty"` // a path for each name in IMAGES_THUMBS
}

// UnmarshalText takes text as the URL.
func (f *File) UnmarshalText(text []byte) error {
	*f = File{URL: string(text)}
	return nil
}

// UnmarshalJSON reads an object, or a string as the URL.
func (f *File) UnmarshalJSON(data []byte) error {
	if len(data) > 0 && data[0] == '"' {
		*f = File{}
		return json.Unmarshal(data, &f.URL)
	}
	type plain File
	return json.Unmarshal(data, (*plain)(f))
}

// UnmarshalJSON reads an object, or a string as the URL.
func (i *Image) UnmarshalJSON(data []byte) error {
	if err := i.File.UnmarshalJSON(data); err != nil || data[0] != '{' {
		return err
	}
	return json.Unmarshal(data, &struct {
		Width, Height *int
		Thumbs        *map[string]string
	}{&i.Width, &i.Height, &i.Thumbs})
}

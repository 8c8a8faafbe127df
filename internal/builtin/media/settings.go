package media

import "github.com/skitter/skitter/settings"

const maxExpiry = 100 * 365 // days

var fileSettings = []settings.Definition{
	{Name: "FILES_STORE", Default: "", Secret: true, Help: "Where the files of items are kept: a folder, or an s3:// or ftp:// address."},
	{Name: "FILES_EXPIRES", Default: 90.0, Max: maxExpiry, Help: "Days after which a stored file is downloaded again; 0 is in every run."},
	{Name: "FILES_MAXSIZE", Default: 16 << 30, Help: "The most bytes that a file may have; 0 is no limit."},
	{Name: "FILES_URLS_FIELD", Default: "file_urls", Help: "The field of a map or a rule spider's item that lists files to download."},
	{Name: "FILES_RESULT_FIELD", Default: "files", Help: "The field that gets the results for FILES_URLS_FIELD."},
	{Name: "MEDIA_ALLOW_OFFSITE", Default: false, Help: "Download files and images from any host, not only from the allowed domains."},
}

var imageSettings = []settings.Definition{
	{Name: "IMAGES_STORE", Default: "", Secret: true, Help: "Where the images of items are kept: a folder, or an s3:// or ftp:// address."},
	{Name: "IMAGES_EXPIRES", Default: 90.0, Max: maxExpiry, Help: "Days after which a stored image is downloaded again; 0 is in every run."},
	{Name: "IMAGES_MAXSIZE", Default: 64 << 20, Help: "The most bytes that an image may have; 0 is no limit."},
	{Name: "IMAGES_URLS_FIELD", Default: "image_urls", Help: "The field of a map or a rule spider's item that lists images to download."},
	{Name: "IMAGES_RESULT_FIELD", Default: "images", Help: "The field that gets the results for IMAGES_URLS_FIELD."},
	{Name: "IMAGES_THUMBS", Default: map[string]any{}, Help: "Thumbnails to make, each a name and the [width, height] that it must fit."},
	{Name: "IMAGES_MIN_WIDTH", Default: 0, Help: "A narrower image fails."},
	{Name: "IMAGES_MIN_HEIGHT", Default: 0, Help: "A lower image fails."},
	{Name: "IMAGES_MAX_PIXELS", Default: 64_000_000, Help: "An image with more pixels fails before it is decoded; 0 is no limit."},
	{Name: "IMAGES_CONCURRENCY", Default: 2, Max: 1024, Help: "How many images are decoded at once."},
}

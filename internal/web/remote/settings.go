package remote

import (
	"time"

	"github.com/skitter/skitter/settings"
)

// Settings returns the settings of stores and retries.
func Settings() []settings.Definition {
	return []settings.Definition{
		{Name: "FEED_RETRY_TIMES", Default: 8, Help: "How often a failing store or sink is tried again before the crawl fails."},
		{Name: "FEED_RETRY_DELAY", Default: 500 * time.Millisecond, Help: "The first wait for a failing store or sink; it doubles, up to 30 seconds."},
		{Name: "AWS_ACCESS_KEY_ID", Default: "", Secret: true, Help: "The key for s3:// addresses; the environment's variable of this name if empty."},
		{Name: "AWS_SECRET_ACCESS_KEY", Default: "", Secret: true, Help: "The secret of AWS_ACCESS_KEY_ID."},
		{Name: "AWS_SESSION_TOKEN", Default: "", Secret: true, Help: "The token of AWS_ACCESS_KEY_ID, if that is temporary."},
		{Name: "AWS_PROFILE", Default: "", Help: "A profile in ~/.aws to use when no key is given; the environment's variable of this name if empty."},
		{Name: "AWS_ROLE_ENABLED", Default: false, Help: "Whether to take the machine's or container's role when no key or profile is given. This asks the cloud's metadata service."},
		{Name: "AWS_ENDPOINT_URL", Default: "", Help: "The address of an S3 service other than Amazon's; the environment's variable of this name if empty."},
		{Name: "AWS_S3_ADDRESSING_STYLE", Default: "", Choices: []string{"auto", "path", "virtual"}, Help: "Whether the bucket's name goes in the path or, if virtual, in the host; as the profile says if empty."},
		{Name: "AWS_REGION_NAME", Default: "", Help: "The bucket's region; if empty, the environment's AWS_REGION, or else the service is asked."},
	}
}

package notify

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse"
)

func headline(e lakehouse.Event) string {
	what := map[lakehouse.EventKind]string{
		lakehouse.EventStart: "started", lakehouse.EventFinish: "finished", lakehouse.EventFailure: "failed",
		lakehouse.EventEmpty: "has a slice with no rows", lakehouse.EventSlow: "is slow",
	}[e.Kind]
	return fmt.Sprintf("Backfill of %s %s on %s %s", e.Table, e.Range, e.Connection, what)
}

func shortened(text string, mostBytes int) string {
	if len(text) <= mostBytes {
		return text
	}
	return strings.ToValidUTF8(text[:mostBytes-3], "") + "..."
}

func webhookPayload(e lakehouse.Event) any {
	return struct {
		Version int    `json:"version"`
		Summary string `json:"summary"`
		lakehouse.Event
	}{1, headline(e), e}
}

// These three are all that Slack reads as markup of its own, such as <!channel>.
var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// slackPayload is an incoming webhook's message.
func slackPayload(e lakehouse.Event) any {
	lines := []string{headline(e) + ".", shortened(e.Message, 2500), fmt.Sprintf("Run %s, by %s", cmp.Or(e.Run, "not started"), e.By)}
	if e.Kind == lakehouse.EventFailure && e.Command != "" {
		lines = append(lines, "To resume: "+e.Command)
	}
	return map[string]any{"text": slackEscapes.Replace(strings.Join(lines, "\n")), "mrkdwn": false, "unfurl_links": false}
}

// pagerDutyPayload is an event of the Events API v2. Its key is the range's, so the run that finishes it resolves a failure.
func pagerDutyPayload(routingKey string) func(lakehouse.Event) any {
	return func(e lakehouse.Event) any {
		key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", e.Connection, e.Table, e.Range))
		event := map[string]any{"routing_key": routingKey, "event_action": "resolve", "dedup_key": fmt.Sprintf("lakefill-%x", key[:16])}
		if e.Kind == lakehouse.EventFinish {
			return event
		}
		// A failure must page even if a warning has opened the alert, and PagerDuty ignores a second trigger of one key.
		if e.Kind != lakehouse.EventFailure {
			event["dedup_key"] = fmt.Sprintf("%s-%s", event["dedup_key"], e.Kind)
		}
		cause, _, _ := strings.Cut(e.Message, "\n")
		event["event_action"], event["client"], event["payload"] = "trigger", "lakefill", map[string]any{
			"summary": shortened(headline(e)+": "+cause, 1024), "source": e.By, "timestamp": e.Time.Format(time.RFC3339), "component": e.Table, "group": e.Connection,
			"severity": cmp.Or(map[lakehouse.EventKind]string{lakehouse.EventFailure: "error", lakehouse.EventStart: "info"}[e.Kind], "warning"),
			"class":    string(e.Kind), "custom_details": e,
		}
		return event
	}
}

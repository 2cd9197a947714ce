package notify

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse"
)

const (
	maxSlackMessageBytes     = 2500
	maxPagerDutySummaryBytes = 1024
)

var whatHappened = map[lakehouse.EventKind]string{
	lakehouse.EventStart:   "started",
	lakehouse.EventFinish:  "finished",
	lakehouse.EventFailure: "failed",
	lakehouse.EventEmpty:   "has a slice with no rows",
	lakehouse.EventSlow:    "is slow",
}

func headline(event lakehouse.Event) string {
	happened := whatHappened[event.Kind]
	switch {
	case event.Paused:
		happened = "paused"
	case event.Staged:
		happened = "is staged"
	}
	return fmt.Sprintf("Backfill of %s %s on %s %s", event.Table, event.Range, event.Connection, happened)
}

func shortened(text string, maxBytes int) string {
	const ellipsis = "..."
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes-len(ellipsis)], "") + ellipsis
}

func webhookPayload(event lakehouse.Event) any {
	return struct {
		Version int    `json:"version"`
		Summary string `json:"summary"`
		lakehouse.Event
	}{Version: 1, Summary: headline(event), Event: event}
}

// slackEscapes covers the three signs that Slack reads as markup of its own, such as <!channel>.
var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// slackPayload is an incoming webhook's message.
func slackPayload(event lakehouse.Event) any {
	lines := []string{
		headline(event) + ".",
		shortened(event.Message, maxSlackMessageBytes),
		fmt.Sprintf("Run %s, by %s", cmp.Or(event.Run, "not started"), event.By),
	}
	if event.Kind == lakehouse.EventFailure && event.Command != "" {
		lines = append(lines, "To resume: "+event.Command)
	}
	return map[string]any{
		"text":         slackEscapes.Replace(strings.Join(lines, "\n")),
		"mrkdwn":       false,
		"unfurl_links": false,
	}
}

// pager writes the events of PagerDuty's Events API v2.
type pager struct {
	routingKey string
	kinds      []lakehouse.EventKind // those that the recipient gets
}

// payloads triggers an alert for every kind of event but a finish, which resolves its range's alerts.
func (p pager) payloads(event lakehouse.Event) []any {
	if event.Kind != lakehouse.EventFinish {
		return []any{p.trigger(event)}
	}
	if event.Paused || event.Staged { // most of the range, or all, is still to publish
		return nil
	}
	// An earlier run may have triggered any of them. PagerDuty ignores the key of an alert that is not open.
	resolves := []any{p.resolve(event, lakehouse.EventFailure)}
	for _, kind := range []lakehouse.EventKind{lakehouse.EventEmpty, lakehouse.EventSlow, lakehouse.EventStart} {
		if slices.Contains(p.kinds, kind) {
			resolves = append(resolves, p.resolve(event, kind))
		}
	}
	return resolves
}

func (p pager) trigger(event lakehouse.Event) any {
	cause, _, _ := strings.Cut(event.Message, "\n")
	return map[string]any{
		"routing_key":  p.routingKey,
		"dedup_key":    alertKey(event, event.Kind),
		"event_action": "trigger",
		"client":       "lakefill",
		"payload": map[string]any{
			"summary":        shortened(headline(event)+": "+cause, maxPagerDutySummaryBytes),
			"source":         event.By,
			"timestamp":      event.Time.Format(time.RFC3339),
			"component":      event.Table,
			"group":          event.Connection,
			"severity":       alertSeverity(event.Kind),
			"class":          string(event.Kind),
			"custom_details": event,
		},
	}
}

func (p pager) resolve(event lakehouse.Event, kind lakehouse.EventKind) any {
	return map[string]any{"routing_key": p.routingKey, "dedup_key": alertKey(event, kind), "event_action": "resolve"}
}

// alertKey names an alert by the event's range and not its run, so that the run that finishes a range can resolve it.
// Each kind has its own key: PagerDuty ignores a second trigger of one key, and a failure must page even after a warning.
func alertKey(event lakehouse.Event, kind lakehouse.EventKind) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", event.Connection, event.Table, event.Range))
	key := fmt.Sprintf("lakefill-%x", sum[:16])
	if kind == lakehouse.EventFailure {
		return key
	}
	return key + "-" + string(kind)
}

func alertSeverity(kind lakehouse.EventKind) string {
	switch kind {
	case lakehouse.EventFailure:
		return "error"
	case lakehouse.EventStart:
		return "info"
	}
	return "warning"
}

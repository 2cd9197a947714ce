package notify

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/cmd/internal/config"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
)

const pagerDutyURL = "https://events.pagerduty.com/v2/enqueue"

var (
	types = []string{"pagerduty", "slack", "webhook"}
	kinds = []lakehouse.EventKind{lakehouse.EventStart, lakehouse.EventFinish, lakehouse.EventFailure, lakehouse.EventEmpty, lakehouse.EventSlow}
)

// Targets reads the notify section of lakefill.yaml. One whose secret is not in the environment is left out
// with a warning: an undo must not wait for it.
func Targets(section config.Section, warn func(text string)) (targets []Target, err error) {
	for i, item := range section.Items() {
		keys, err := item.Keys("type", "url", "routing_key", "on")
		if err != nil {
			return nil, err
		}
		address, urlErr := keys["url"].Text()
		routingKey, keyErr := keys["routing_key"].Text()
		if unset, ok := errors.AsType[*sqlgen.InputError](cmp.Or(urlErr, keyErr)); ok && item.ReadsEnvironment() {
			warn(fmt.Sprintf("warning: %s:%d: %s, so these notices are not sent", unset.Path, unset.Line, unset.Cause))
			continue
		}
		target, err := targetOf(item, keys, strings.TrimSpace(address), strings.TrimSpace(routingKey))
		if err = cmp.Or(urlErr, keyErr, err); err != nil {
			return nil, err
		}
		target.name = fmt.Sprintf("%s (number %d under notify)", target.name, i+1)
		targets = append(targets, target)
	}
	return targets, nil
}

func targetOf(item config.Section, keys map[string]config.Section, address, routingKey string) (t Target, err error) {
	kind, err := keys["type"].Text()
	t = Target{name: strings.ToLower(cmp.Or(kind, "webhook")), url: address, events: kinds}
	switch {
	case err != nil:
		return t, err
	case !slices.Contains(types, t.name):
		return t, keys["type"].Error("unknown type of notice", sqlgen.Suggest(kind, types))
	case (t.name == "pagerduty") != (routingKey != ""):
		return t, item.Error("a routing_key is for the type pagerduty, which needs one", `Write {type: pagerduty, routing_key: "${PAGERDUTY_KEY}"}.`)
	case t.name == "pagerduty":
		t.url, t.events, t.payload = cmp.Or(address, pagerDutyURL), kinds[1:], pagerDutyPayload(routingKey) // a start is nothing to be woken for
	case t.name == "slack":
		t.payload = slackPayload
	default:
		t.payload = webhookPayload
	}
	if parsed, err := url.Parse(t.url); err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return t, item.Error("url is missing, or is not an http or https URL", `Write it as url: "${WEBHOOK_URL}".`)
	}
	if chosen := keys["on"].Items(); len(chosen) > 0 {
		t.events, err = eventsOf(chosen)
	}
	return t, err
}

func eventsOf(items []config.Section) (events []lakehouse.EventKind, err error) {
	for _, item := range items {
		name, err := item.Text()
		if kind := lakehouse.EventKind(strings.ToLower(name)); err == nil && slices.Contains(kinds, kind) {
			events = append(events, kind)
		} else {
			return nil, item.Error("unknown event under on", "List any of start, finish, failure, empty and slow.")
		}
	}
	return events, nil
}

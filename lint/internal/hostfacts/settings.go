package hostfacts

import "github.com/lakefill/lakefill/lint/internal/facts"

// sessionCall follows the calls that change a Spark setting.
func (p *Program) sessionCall(owner *value, name string, args *arguments) *value {
	switch name {
	case "set", "setConf", "config", "unset", "setIfMissing", "setAll":
	default:
		return nil
	}
	entries := &value{kind: dict}
	switch first := args.get(0, "key", "map"); {
	case first == nil:
		return nil
	case first.kind == dict:
		entries = first
	case first.kind == list:
		for _, pair := range first.elements() {
			if len(pair.items) == 2 {
				entries.put(pair.items[0], pair.items[1])
			}
		}
	default:
		entries.put(first, args.get(1, "value"))
	}
	isSpark := facts.HasWord(plainName(owner.name), "spark", "conf", "builder", "session")
	for i, key := range entries.keys[:min(len(entries.keys), maxItems)] {
		setting := p.setting(key, entries.items[i])
		if setting.Key == "" && isSpark && name != "unset" {
			setting.Unknown = true // it could be any setting
		} else if setting.Key == "" {
			continue
		}
		p.sql.Set(setting)
	}
	return owner
}

package sources

import (
	"reflect"

	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/poller"
)

// Changes returns what differs under [sources]. It goes by the tables and not
// by the kinds, so that a table is compared even if no kind words its changes.
func Changes(base, head config.Sources) []poller.SettingChange {
	return changes(base, head, Kind)
}

func changes(base, head config.Sources, kindOf func(name string) poller.Kind) []poller.SettingChange {
	var all []poller.SettingChange
	for table := range reflect.TypeFor[config.Sources]().Fields() {
		kind := kindOf(table.Tag.Get("toml"))
		if kind.Changes != nil {
			all = append(all, kind.Changes(base, head)...)
			continue
		}
		was := reflect.ValueOf(base).FieldByIndex(table.Index).Interface()
		is := reflect.ValueOf(head).FieldByIndex(table.Index).Interface()
		if !reflect.DeepEqual(was, is) {
			// No value is shown, since an address may hold a secret.
			all = append(all, poller.SettingChange{Key: "sources." + kind.Name, What: "changes", Loosens: true})
		}
	}
	return all
}

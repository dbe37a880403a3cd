package hook

import (
	"encoding/json"
	"maps"
	"strconv"
	"strings"

	"belay/internal/plainjson"
)

// An object is JSON whose members are passed on unread.
type object map[string]json.RawMessage

// parseObject takes anything but an object for an empty one.
func parseObject(data json.RawMessage) object {
	var o object
	if json.Unmarshal(data, &o) != nil || o == nil {
		return object{}
	}
	return o
}

func (o object) encode() json.RawMessage { return plainjson.Raw(o) }

func (o object) with(key, value string) object {
	o = maps.Clone(o)
	o[key] = plainjson.Raw(value)
	return o
}

func (o object) rename(from, to string) {
	if value, ok := o[from]; ok {
		delete(o, from)
		o[to] = value
	}
}

func (o object) text(key string) (text string) {
	_ = json.Unmarshal(o[key], &text)
	return text
}

// number also reads one that a model has put in quotes.
func (o object) number(key string) float64 {
	n, _ := strconv.ParseFloat(strings.Trim(string(o[key]), `"`), 64)
	return n
}

func (o object) takeNumber(key string) (n float64, ok bool) {
	n = o.number(key)
	delete(o, key)
	return n, n > 0
}

func (o object) setNumber(key string, n float64) { o[key] = strconv.AppendFloat(nil, n, 'f', -1, 64) }

package config

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var days = regexp.MustCompile(`[\d.]+d`)

// ParseDuration is time.ParseDuration with days of 24 hours, as in 7d or 1d12h.
func ParseDuration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(days.ReplaceAllStringFunc(text, func(part string) string {
		count, err := strconv.ParseFloat(strings.TrimSuffix(part, "d"), 64)
		if err != nil {
			return part
		}
		return strconv.FormatFloat(count*24, 'f', -1, 64) + "h"
	}))
	if err != nil {
		return 0, fmt.Errorf("%q is not a duration; write it as 30s, 15m, 12h or 7d", text)
	}
	return duration, nil
}

// Duration is written as "30s", "2m" or "1d".
type Duration struct{ time.Duration }

// UnmarshalJSON takes a positive duration.
func (d *Duration) UnmarshalJSON(data []byte) error {
	var text string
	err := json.Unmarshal(data, &text)
	if err == nil {
		d.Duration, err = ParseDuration(text)
	}
	if err != nil || d.Duration <= 0 {
		return fmt.Errorf("%s is not a duration; write it as 30s or 2m", data)
	}
	return nil
}

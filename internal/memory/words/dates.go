package words

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A Date is a day or a month that a text names. What it leaves out is 0.
type Date struct{ Year, Month, Day int }

const months = "jan feb mar apr may jun jul aug sep oct nov dec"

var datePattern = sync.OnceValue(func() *regexp.Regexp {
	const day = `(\d{1,2})(?:st|nd|rd|th)?`
	const month = `(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)`
	return regexp.MustCompile(`(?i)\b(?:(\d{4})-(\d\d)-(\d\d)|(?:` + day + `\s+(?:of\s+)?)?` + month + `\b(?:\s+` + day + `\b)?(?:,?\s*(\d{4})\b)?)`)
})

// Dates returns the dates in text: 2024-05-08, 8 May 2024, May 8th, "in May".
// Forms such as 5/8/2024 mean different days in different places, and are left alone.
func Dates(text string) (dates []Date) {
	number := func(digits string) int { n, _ := strconv.Atoi(digits); return n }
	for _, m := range datePattern().FindAllStringSubmatch(text, -1) {
		date := Date{number(cmp.Or(m[1], m[7])), number(m[2]), number(cmp.Or(m[3], m[4], m[6]))}
		if name := m[5]; name != "" {
			if date == (Date{}) && name == strings.ToLower(name) {
				continue // "it may fail"
			}
			date.Month = strings.Index(months, strings.ToLower(name[:3]))/4 + 1
		}
		dates = append(dates, date)
	}
	return dates
}

// Span returns when d starts and ends, taking year for one that it leaves out.
func (d Date) Span(year int) (start, end time.Time) {
	start = time.Date(cmp.Or(d.Year, year), time.Month(d.Month), cmp.Or(d.Day, 1), 0, 0, 0, 0, time.UTC)
	if d.Day == 0 {
		return start, start.AddDate(0, 1, 0)
	}
	return start, start.AddDate(0, 0, 1)
}

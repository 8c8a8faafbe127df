package redis

import (
	"errors"
	"strconv"
)

// maxRowsRead bounds one read of requests.
const maxRowsRead = 500

// A row is all that is stored of one request.
type row struct {
	id       int64
	request  requestRecord
	attempts []attemptRecord
	fate     *fateRecord // nil while it is pending
}

// rows returns those of the requests that have not been trimmed.
func (k keys) rows(run int, ids ...string) ([]row, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	var columns [3][]string
	for i, name := range []string{"fates", "attempts", "requests"} { // requests last, so that a row which is trimmed meanwhile is left out whole
		result, err := k.read("HMGET", k.of(run, name), ids...)
		if err == nil {
			columns[i], err = result.AsStrSlice()
		}
		if err != nil {
			return nil, err
		}
	}
	var rows []row
	for i, id := range ids {
		fate, attempts, request := columns[0][i], columns[1][i], columns[2][i]
		if request == "" {
			continue
		}
		r := row{id: parseNumber(id)}
		var err error
		if r.attempts, err = decodeAttempts(attempts); err == nil && fate != "" {
			err = decode(fate, &r.fate)
		}
		if err = errors.Join(err, decode(request, &r.request)); err != nil {
			return nil, err
		}
		rows = append(rows, r)
	}
	return rows, nil
}

// rowsAfter returns the first of the run's requests with an id above after.
func (k keys) rowsAfter(r *runRecord, after int64, limit int) (rows []row, err error) {
	for next := max(after+1, r.FirstRequest); next <= r.LastRequest && len(rows) < limit && !r.Dropped; {
		var ids []string
		for ; next <= r.LastRequest && len(ids) < maxRowsRead; next++ {
			ids = append(ids, number(next))
		}
		some, err := k.rows(r.Number, ids...)
		if err != nil {
			return nil, err
		}
		rows = append(rows, some...)
	}
	return rows[:min(len(rows), max(limit, 0))], nil
}

func (k keys) failedRows(run int, after int64, limit int) ([]row, error) {
	result, err := k.read("ZRANGE", k.of(run, "failed"), number(after+1), "+inf", "BYSCORE", "LIMIT", "0", strconv.Itoa(max(limit, 0)))
	if err != nil {
		return nil, err
	}
	ids, err := result.AsStrSlice()
	if err != nil {
		return nil, err
	}
	return k.rows(run, ids...)
}

// landing returns the request's URL after its redirects.
func (r row) landing() string {
	if r.fate != nil && r.fate.FinalURL != "" {
		return r.fate.FinalURL
	}
	return r.request.URL
}

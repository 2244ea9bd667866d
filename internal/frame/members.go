package frame

// members lists the rows of each group, in order: those of group g are rows[starts[g]:starts[g+1]].
type members struct{ starts, rows []int32 }

func (m members) of(group int32) []int32 { return m.rows[m.starts[group]:m.starts[group+1]] }

func (e Env) membersOf(groups []int32, count int) (members, error) {
	rows, starts, err := byGroup(e, groups, count, func(row int) int32 { return int32(row) })
	return members{starts, rows}, err
}

// byGroup sorts what item gives for each row by the row's group, and says where each group starts.
func byGroup[T any](e Env, groups []int32, count int, item func(row int) T) (items []T, starts []int32, err error) {
	if starts, err = allocate[int32](e, count+2); err != nil {
		return nil, nil, err
	}
	if items, err = allocate[T](e, len(groups)); err != nil {
		return nil, nil, err
	}
	for _, group := range groups {
		starts[int(group)+2]++
	}
	for group := range count {
		starts[group+2] += starts[group+1]
	}
	next := starts[1:]
	return items, starts[:count+1], e.inOrder(len(groups), func(start, end int) error {
		for row := start; row < end; row++ {
			items[next[groups[row]]] = item(row)
			next[groups[row]]++
		}
		return nil
	})
}

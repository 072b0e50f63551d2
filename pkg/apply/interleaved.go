package apply

import "slices"

// untangle gives each action its own number in a journal that two applies wrote at once. The first release
// had no lock, so both applies counted from the same number. Other journals are returned as they are.
func untangle(entries []Entry) []Entry {
	entries = slices.Clone(entries)
	highest := 0
	for _, entry := range entries {
		highest = max(highest, entry.Number)
	}
	// For each number as written: the begins that have it, and those of them that have no end yet.
	begun, open := map[int][]*Entry{}, map[int][]*Entry{}
	doubtful := map[int]bool{}
	for i := range entries {
		entry, written := &entries[i], entries[i].Number
		switch {
		case entry.Event == begins && entry.Action != nil:
			if len(begun[written]) > 0 {
				highest++
				entry.Number = highest
			}
			entry.After = renumbered(entry.After, begun)
			begun[written], open[written] = append(begun[written], entry), append(open[written], entry)
		case entry.Event == ends && len(open[written]) > 0:
			candidates := open[written]
			chosen := max(0, slices.IndexFunc(candidates, func(begin *Entry) bool { return creates(begin) == (entry.Created != "") }))
			// If two different actions are open, either may be the one that ended. Undo then looks at both targets.
			if slices.ContainsFunc(candidates, func(begin *Entry) bool { return !sameAction(begin, candidates[chosen]) }) {
				for _, begin := range candidates {
					doubtful[begin.Number] = true
				}
			}
			if entry.Number = candidates[chosen].Number; doubtful[entry.Number] {
				entry.Changed = maybe
			}
			open[written] = slices.Delete(candidates, chosen, chosen+1)
		}
	}
	return entries
}

func renumbered(numbers []int, begun map[int][]*Entry) []int {
	var all []int
	for _, number := range numbers {
		for _, begin := range begun[number] {
			all = append(all, begin.Number)
		}
	}
	return all
}

func creates(begin *Entry) bool {
	r, err := newRecord(*begin)
	return err == nil && r.change.Creates()
}

func sameAction(a, b *Entry) bool {
	return a.Action.Verb == b.Action.Verb && a.Action.Target.Key() == b.Action.Target.Key() && string(a.Action.Params) == string(b.Action.Params)
}

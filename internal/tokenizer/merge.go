package tokenizer

// merger merges one word in O(n log n): its symbols form a linked list, and a
// heap holds the pairs that have a rule. Its memory is reused from word to word.
type merger struct {
	symbols []symbol
	queue   candidates
}

type symbol struct {
	id             uint32
	absorbed       bool
	previous, next int // -1 and len(symbols) at the ends
}

func (m *merger) reset() {
	m.symbols = m.symbols[:0]
}

func (m *merger) add(id uint32) {
	position := len(m.symbols)
	m.symbols = append(m.symbols, symbol{id: id, previous: position - 1, next: position + 1})
}

// appendMerged applies the rules, lowest rank first, and appends what is left.
func (m *merger) appendMerged(ids []int, rules map[pair]rule) []int {
	for position := range m.symbols {
		m.enqueue(position, rules)
	}
	for len(m.queue) > 0 {
		best := m.queue.pop()
		// Either symbol may have changed since the pair was queued.
		if current, ok := m.ruleAt(best.position, rules); !ok || current.merged != best.merged {
			continue
		}
		left := &m.symbols[best.position]
		right := &m.symbols[left.next]
		right.absorbed = true
		left.id, left.next = best.merged, right.next
		if left.next < len(m.symbols) {
			m.symbols[left.next].previous = best.position
		}
		m.enqueue(left.previous, rules)
		m.enqueue(best.position, rules)
	}
	for position := 0; position < len(m.symbols); position = m.symbols[position].next {
		ids = append(ids, int(m.symbols[position].id))
	}
	return ids
}

// ruleAt returns the rule for the symbol at position and the one after it.
func (m *merger) ruleAt(position int, rules map[pair]rule) (rule, bool) {
	if position < 0 {
		return rule{}, false
	}
	left := m.symbols[position]
	if left.absorbed || left.next == len(m.symbols) {
		return rule{}, false
	}
	found, ok := rules[pair{left.id, m.symbols[left.next].id}]
	return found, ok
}

func (m *merger) enqueue(position int, rules map[pair]rule) {
	if found, ok := m.ruleAt(position, rules); ok {
		m.queue.push(candidate{found, position})
	}
}

type candidate struct {
	rule
	position int
}

func (c candidate) before(other candidate) bool {
	if c.rank != other.rank {
		return c.rank < other.rank
	}
	return c.position < other.position
}

// candidates is a binary heap. container/heap would allocate for every entry.
type candidates []candidate

func (c *candidates) push(entry candidate) {
	heap := append(*c, entry)
	for child := len(heap) - 1; child > 0; {
		parent := (child - 1) / 2
		if !heap[child].before(heap[parent]) {
			break
		}
		heap[child], heap[parent] = heap[parent], heap[child]
		child = parent
	}
	*c = heap
}

func (c *candidates) pop() candidate {
	heap := *c
	best, last := heap[0], len(heap)-1
	heap[0] = heap[last]
	heap = heap[:last]
	for parent, child := 0, 1; child < len(heap); parent, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].before(heap[child]) {
			child++
		}
		if !heap[child].before(heap[parent]) {
			break
		}
		heap[child], heap[parent] = heap[parent], heap[child]
	}
	*c = heap
	return best
}

package replay

import "bytes"

// A board's marks, in rising order of merit.
const (
	stale     byte = iota // the node changed since it was scored
	noRoom                // for good: pods never leave
	zeroScore             // and above it, the other scores
)

// board keeps each node's score for each shape, a byte apiece. A placement
// changes one node, so a decision scores only the few nodes that changed since
// a pod of its shape last arrived, and reads one row.
type board struct {
	nodes   []node
	shapes  []shape
	allowed [][]bool
	score   scorer
	rows    [][]byte // by shape, then node; nil until that shape arrives
}

func newBoard(e *experiment, nodes []node, score scorer) *board {
	return &board{nodes, e.pods.shapes, e.allowed, score, make([][]byte, len(e.pods.shapes))}
}

// marks returns a shape's row with nothing stale in it. Memory is left for the caller to check.
func (b *board) marks(shape int) []byte {
	if b.rows[shape] == nil {
		b.rows[shape] = make([]byte, len(b.nodes))
	}
	row := b.rows[shape]
	for at := 0; ; at++ {
		skipped := bytes.IndexByte(row[at:], stale)
		if skipped < 0 {
			return row
		}
		at += skipped
		row[at] = b.mark(&b.nodes[at], shape)
	}
}

func (b *board) mark(n *node, shape int) byte {
	if !b.allowed[shape][n.model] || !n.hasRoom(&b.shapes[shape]) {
		return noRoom
	}
	score, _ := b.score(n, &b.shapes[shape])
	return zeroScore + byte(score)
}

// highest is the policy that takes the first node with the highest score.
func (b *board) highest(p pod) (node, gpu int, ok bool) {
	best := noRoom
	for i, mark := range b.marks(p.shape) {
		if mark > best && b.nodes[i].memory >= p.memory {
			node, best = i, mark
		}
	}
	if best == noRoom {
		return 0, 0, false
	}
	_, gpu = b.score(&b.nodes[node], &b.shapes[p.shape])
	return node, gpu, true
}

func (b *board) place(p pod, node, gpu int) {
	b.nodes[node].take(&b.shapes[p.shape], gpu)
	b.nodes[node].memory -= p.memory
	for _, row := range b.rows {
		if row != nil && row[node] != noRoom {
			row[node] = stale
		}
	}
}

package tomltree

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"
)

// Fault is a violation of TOML's own rules.
type Fault struct {
	Offset  int
	Start   int // of the statement, which is lines earlier if a quote or bracket was left open
	Message string
}

// maxDepth bounds the parts of one dotted key, and with it the depth of the tree.
const maxDepth = 16

// Parse reads a whole document. After a syntax error it goes on at the next line that
// starts with resume, so that one mistake does not hide the faults further down.
// It gives up after maxFaults.
func Parse(text []byte, resume string, maxFaults int) (*Node, []Fault) {
	b := builder{text: text, defined: map[entry]*Node{}, maxFaults: maxFaults}
	root := newNode(Table, "", 0)
	for b.parse(root) {
		b.base = b.faults[len(b.faults)-1].Offset
		skip := bytes.Index(text[b.base:], []byte("\n"+resume))
		if skip < 0 {
			break
		}
		b.base += skip + 1
	}
	return root, b.faults[:min(len(b.faults), maxFaults)]
}

// entry is one key of one table.
type entry struct {
	table *Node
	key   string
}

type builder struct {
	text    []byte
	base    int // where the parser started
	parser  unstable.Parser
	defined map[entry]*Node // Node.Get would make a large table quadratic

	faults    []Fault
	maxFaults int
}

// parse adds the expressions from base on, and reports whether a syntax error stopped it.
func (b *builder) parse(root *Node) (stopped bool) {
	b.parser.Reset(b.text[b.base:])
	current := root
	done := -1 // done is on the last line that parsed
	for len(b.faults) < b.maxFaults && b.parser.NextExpression() {
		if expression := b.parser.Expression(); expression.Kind == unstable.KeyValue {
			b.assign(current, expression)
			done = b.base + int(expression.Raw.Offset+expression.Raw.Length)
		} else {
			current = b.open(root, expression)
			done = b.base + int(expression.Child().Raw.Offset)
		}
	}
	var syntax *unstable.ParserError
	if !errors.As(b.parser.Error(), &syntax) {
		return false
	}
	root.Cut = true
	current.Cut = true
	offset := len(b.text)
	if len(syntax.Highlight) > 0 {
		offset = min(offset, max(b.base, cap(b.text)-cap(syntax.Highlight)))
	}
	b.faults = append(b.faults, Fault{
		Offset:  offset,
		Start:   min(offset, b.statementAfter(done)),
		Message: "not valid TOML: " + explain(syntax.Message, b.text[offset:]),
	})
	return true
}

// explain adds the remedy for the most common mistakes. The parser itself would name only a character's first byte.
func explain(message string, rest []byte) string {
	switch r, size := utf8.DecodeRune(rest); {
	case size > 1:
		return fmt.Sprintf("unexpected character %#U; retype it in plain ASCII, or put it in quotes", r)
	case r == '\\':
		return message + "; in 'single quotes' a backslash is taken as it is"
	case unicode.IsLetter(r) && strings.Contains(message, "start of value"):
		return message + "; put a text in quotes"
	case strings.Contains(message, "UTF-8"):
		return message + "; save the file as UTF-8"
	default:
		return message
	}
}

// statementAfter finds the next line that is neither blank nor a comment. For -1 it starts at base.
func (b *builder) statementAfter(done int) int {
	at := max(done, b.base)
	for line := range bytes.Lines(b.text[at:]) {
		if content := bytes.TrimSpace(line); at != done && len(content) > 0 && content[0] != '#' {
			break
		}
		at += len(line)
	}
	return at
}

// open handles [a.b] and [[a.b]], and returns the table that the next keys go to.
func (b *builder) open(root *Node, expression *unstable.Node) *Node {
	parent, key, offset := b.descend(root, expression.Key(), implied)
	table := newNode(Table, key, offset)
	table.origin = header
	if parent == nil {
		return table
	}
	known := b.defined[entry{parent, key}]
	isArray := expression.Kind == unstable.ArrayTable
	switch {
	case known == nil && isArray:
		array := b.put(parent, newNode(Array, key, offset))
		array.origin = header
		array.Items = []*Node{table}
	case known == nil:
		b.put(parent, table)
	case isArray && known.Kind == Array && known.origin == header:
		known.Items = append(known.Items, table)
	case !isArray && known.origin == implied:
		known.origin = header
		return known
	default:
		b.redefined(key, offset)
	}
	return table
}

func (b *builder) assign(table *Node, pair *unstable.Node) {
	parent, key, offset := b.descend(table, pair.Key(), dotted)
	switch {
	case parent == nil:
	case b.defined[entry{parent, key}] != nil:
		b.redefined(key, offset)
	default:
		b.put(parent, b.value(pair.Value(), key, offset))
	}
}

// descend follows all but the last part of a key, making tables as it goes. After a fault it returns no table.
func (b *builder) descend(table *Node, parts unstable.Iterator, by origin) (parent *Node, key string, offset int) {
	for depth := 1; parts.Next(); depth++ {
		key = string(parts.Node().Data)
		offset = b.base + int(parts.Node().Raw.Offset)
		if parts.IsLast() {
			break
		}
		switch next := b.defined[entry{table, key}]; {
		case depth == maxDepth:
			b.faults = append(b.faults, Fault{offset, offset, fmt.Sprintf("a key has more than %d parts", maxDepth)})
			return nil, key, offset
		case next == nil:
			table = b.put(table, newNode(Table, key, offset))
			table.origin = by
		case next.origin == literal, by == dotted && next.origin != dotted:
			b.redefined(key, offset)
			return nil, key, offset
		case next.Kind == Array:
			table = next.Items[len(next.Items)-1]
		default:
			table = next
		}
	}
	return table, key, offset
}

func (b *builder) value(source *unstable.Node, key string, offset int) *Node {
	node := newNode(kindOf(source.Kind), key, offset)
	children := source.Children()
	switch node.Kind {
	case Table:
		for children.Next() {
			b.assign(node, children.Node())
		}
	case Array:
		for children.Next() {
			if raw := children.Node().Raw; raw.Length > 0 {
				offset = b.base + int(raw.Offset)
			}
			node.Items = append(node.Items, b.value(children.Node(), key, offset))
		}
	default:
		node.Text = string(source.Data)
	}
	return node
}

func kindOf(kind unstable.Kind) Kind {
	switch kind {
	case unstable.InlineTable:
		return Table
	case unstable.Array:
		return Array
	case unstable.String:
		return String
	case unstable.Integer:
		return Integer
	case unstable.Float:
		return Float
	case unstable.Bool:
		return Bool
	default:
		return Date
	}
}

func newNode(kind Kind, key string, offset int) *Node {
	return &Node{Kind: kind, Key: key, Offset: offset}
}

func (b *builder) put(table, item *Node) *Node {
	table.Items = append(table.Items, item)
	b.defined[entry{table, item.Key}] = item
	return item
}

func (b *builder) redefined(key string, offset int) {
	b.faults = append(b.faults, Fault{offset, offset, fmt.Sprintf("%.60q is already defined above; keep one of the two, or add the [[heading]] that is missing between them", key)})
}

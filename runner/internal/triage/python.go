package triage

import "bytes"

// sourceLines is how far below a frame its source can stand, with the carets of Python 3.11 and later.
const sourceLines = 8

// traceback follows Python's tracebacks, to tell the code that they quote from the exception that ends them.
type traceback struct {
	open      int  // how many more lines may belong to the last frame
	installed bool // that frame is in an installed package
}

// frame notes a line that opens a traceback or names a frame, and reports whether it was one.
func (t *traceback) frame(message []byte) bool {
	if hasPrefix(message, "Traceback (most recent call last)") {
		*t = traceback{open: sourceLines}
		return true
	}
	if !hasPrefix(message, `File "`) {
		return false
	}
	*t = traceback{open: sourceLines, installed: isInstalled(message)}
	return true
}

// isInstalled also knows the folders in which the vLLM images keep their editable installs.
func isInstalled(frame []byte) bool {
	return bytes.Contains(frame, []byte("-packages/")) || bytes.Contains(frame, []byte("/vllm"))
}

// quotes reports whether a line that is not a frame is code.
func (t *traceback) quotes(message []byte, indented bool) bool {
	t.open = max(0, t.open-1)
	if message[0] == '\'' || message[0] == '"' {
		return true
	}
	// CANN indents its own messages, and another rank's can land inside a traceback.
	return indented && (t.open > 0 && !hasSuffix(message, "]") || looksLikeCode(message))
}

// ends reports whether the message is an exception. At the end of a traceback its class can have any name.
func (t *traceback) ends(message []byte) bool {
	size := skip(message, 0, dottedName)
	name, rest := message[:size], message[size:]
	if size == 0 || len(rest) > 0 && !hasPrefix(rest, ":") && !hasSuffix(name, ".RayTaskError") {
		return false
	}
	class := name[bytes.LastIndexByte(name, '.')+1:]
	if len(class) == 0 || class[0] < 'A' || class[0] > 'Z' {
		return string(class) == "error" && size > len(class) && t.open > 0 // as in re.error
	}
	named := hasSuffix(class, "Error") && size > len("Error") || hasSuffix(class, "Exception")
	if !named && (t.open == 0 || len(class) == size && !isCamelCase(class)) {
		return false
	}
	t.open = 0
	return true
}

func isCamelCase(name []byte) bool {
	for at := 1; at+1 < len(name); at++ {
		if name[at-1] >= 'a' && name[at] >= 'A' && name[at] <= 'Z' {
			return true
		}
	}
	return false
}

func looksLikeCode(message []byte) bool {
	size := skip(message, 0, dottedName)
	rest := message[size:]
	switch string(message[:size]) {
	case "raise", "assert", "return", "if", "elif", "except", "with", "def":
		return hasPrefix(rest, " ")
	case "f":
		return hasPrefix(rest, `"`) || hasPrefix(rest, "'")
	case "":
		return message[0] == '#'
	}
	return hasPrefix(rest, "(") || hasPrefix(rest, " = ")
}

// chains reports whether the message joins two tracebacks.
func chains(message []byte) bool {
	return hasPrefix(message, "During handling of the above exception") || hasPrefix(message, "The above exception was the direct cause")
}

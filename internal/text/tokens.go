package text

// Tokens counts the words of s, and the signs that do not end one. Whatever the
// language, a parser makes about that many nodes, and at most a few times as many.
func Tokens(s string) int {
	count, inWord := 0, false
	for _, c := range []byte(s) {
		isWord := c >= 0x80 || c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
		if !inWord && c != ' ' && c != '\t' && c != '\n' {
			count++
		}
		inWord = isWord
	}
	return count
}

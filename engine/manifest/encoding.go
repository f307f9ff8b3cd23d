package manifest

import (
	"bytes"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// encodingOf returns what the data's byte-order mark announces, in which the file is also
// written back, or nil for plain UTF-8.
func encodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		return unicode.UTF8BOM
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return nil
}

// Text returns the file's content as UTF-8.
func (f *File) Text() []byte {
	if marked := encodingOf(f.Data); marked != nil {
		text, _ := marked.NewDecoder().Bytes(f.Data) // these decoders do not fail
		return text
	}
	return f.Data
}

// encode returns text in the encoding that the file came in.
func (f *File) encode(text []byte) ([]byte, error) {
	if marked := encodingOf(f.Data); marked != nil {
		return marked.NewEncoder().Bytes(text)
	}
	return text, nil
}

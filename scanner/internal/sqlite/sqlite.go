// Package sqlite looks up a value in an SQLite file, as https://sqlite.org/fileformat.html
// lays it out. A port of the engine would add megabytes and start-up time to every
// run for this one look-up, and would take locks on a file that an editor has open.
package sqlite

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
)

const (
	headerSize = 100

	interiorTable = 0x05
	leafTable     = 0x0d
)

var errDamaged = errors.New("it is damaged")

type database struct {
	file     []byte
	pageSize int
	// usable is the page size, less what extensions reserve.
	usable int
	// logged holds the pages that the write-ahead log replaces.
	logged map[uint32][]byte
	// visited keeps a hostile file from leading in circles.
	visited map[uint32]bool
}

// Lookup returns the second column of each row of a table whose first column is
// key. Wal is the content of the write-ahead log, if there is one.
func Lookup(file, wal []byte, table, key string) ([][]byte, error) {
	db, err := open(file, wal)
	if err != nil {
		return nil, err
	}
	const name, rootPage = 1, 3 // columns of the schema, whose first is "table" or the like
	objects, err := db.rows(1, "table")
	if err != nil {
		return nil, err
	}
	var values [][]byte
	for _, object := range objects {
		if len(object) <= rootPage || !bytes.EqualFold(object[name], []byte(table)) {
			continue
		}
		var root uint32
		for _, b := range object[rootPage] {
			root = root<<8 | uint32(b)
		}
		rows, err := db.rows(root, key)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if len(row) > 1 {
				values = append(values, row[1])
			}
		}
	}
	return values, nil
}

func open(file, wal []byte) (*database, error) {
	if len(file) < headerSize || !bytes.HasPrefix(file, []byte("SQLite format 3\x00")) {
		return nil, errors.New("it has no SQLite header")
	}
	db := &database{file: file, pageSize: int(binary.BigEndian.Uint16(file[16:])), visited: map[uint32]bool{}}
	if db.pageSize == 1 {
		db.pageSize = 1 << 16
	}
	if db.usable = db.pageSize - int(file[20]); db.usable < 480 {
		return nil, errDamaged
	}
	db.logged = committedPages(wal, db.pageSize)
	header := file
	if logged, ok := db.logged[1]; ok {
		header = logged
	}
	if binary.BigEndian.Uint32(header[56:]) > 1 {
		return nil, errors.New("its text is not UTF-8")
	}
	return db, nil
}

func (db *database) page(number uint32) ([]byte, error) {
	if db.visited[number] {
		return nil, fmt.Errorf("%w: page %d is used twice", errDamaged, number)
	}
	db.visited[number] = true
	if page, ok := db.logged[number]; ok {
		return page[:db.usable], nil
	}
	if number == 0 || int64(number) > int64(len(db.file)/db.pageSize) {
		return nil, fmt.Errorf("%w: page %d is missing", errDamaged, number)
	}
	return db.file[int(number-1)*db.pageSize:][:db.usable], nil
}

// rows walks a table's tree, and returns the columns of the rows that start with key.
func (db *database) rows(root uint32, key string) ([][][]byte, error) {
	var rows [][][]byte
	for pending := []uint32{root}; len(pending) > 0; pending = pending[1:] {
		page, err := db.page(pending[0])
		if err != nil {
			return nil, err
		}
		header := page
		if pending[0] == 1 {
			header = page[headerSize:]
		}
		pointers, count := header[8:], int(binary.BigEndian.Uint16(header[3:]))
		if header[0] == interiorTable {
			pending, pointers = append(pending, binary.BigEndian.Uint32(header[8:])), header[12:]
		}
		if header[0] != interiorTable && header[0] != leafTable || 2*count > len(pointers) {
			return nil, fmt.Errorf("page %d is not part of a plain table", pending[0])
		}
		for i := range count {
			cell := page[min(int(binary.BigEndian.Uint16(pointers[2*i:])), len(page)):]
			switch {
			case len(cell) < 4:
				return nil, errDamaged
			case header[0] == interiorTable:
				pending = append(pending, binary.BigEndian.Uint32(cell))
			default:
				row, err := db.row(cell, key)
				if err != nil {
					return nil, err
				}
				if row != nil {
					rows = append(rows, row)
				}
			}
		}
	}
	return rows, nil
}

// row returns a cell's columns if the first is key. It follows the overflow pages of no other row.
func (db *database) row(cell []byte, key string) ([][]byte, error) {
	size, cell := varint(cell)
	_, cell = varint(cell) // the row's id
	local := db.localSize(size)
	if local > len(cell) || uint64(local) < size && local+4 > len(cell) {
		return nil, errDamaged
	}
	if start := columns(cell[:local]); len(start) > 0 && string(start[0]) != key {
		return nil, nil
	}
	payload, link := cell[:local:local], cell[local:]
	for uint64(len(payload)) < size {
		page, err := db.page(binary.BigEndian.Uint32(link))
		if err != nil {
			return nil, err
		}
		payload, link = append(payload, page[4:]...), page
	}
	if row := columns(payload[:size]); len(row) > 0 && string(row[0]) == key {
		return row, nil
	}
	return nil, nil
}

// localSize is how much of a payload stays on its cell's page.
func (db *database) localSize(size uint64) int {
	most, least := uint64(db.usable-35), uint64((db.usable-12)*32/255-23)
	if size <= most {
		return int(size)
	}
	if fitted := least + (size-least)%uint64(db.usable-4); fitted <= most {
		return int(fitted)
	}
	return int(least)
}

// columns returns the bytes of each column that a record, or the start of one, holds in full.
func columns(record []byte) [][]byte {
	size, rest := varint(record)
	used := len(record) - len(rest)
	if size > uint64(len(record)) || size < uint64(used) {
		return nil
	}
	var all [][]byte
	for types, body := record[used:size], record[size:]; len(types) > 0; {
		var serial, length uint64
		if serial, types = varint(types); serial >= 12 {
			length = (serial - 12) / 2
		} else {
			length = [12]uint64{0, 1, 2, 3, 4, 6, 8, 8}[serial]
		}
		if length > uint64(len(body)) {
			break
		}
		all, body = append(all, body[:length]), body[length:]
	}
	return all
}

func varint(data []byte) (n uint64, rest []byte) {
	for i, b := range data {
		if i == 8 {
			return n<<8 | uint64(b), data[9:]
		}
		if n = n<<7 | uint64(b&0x7f); b < 0x80 {
			return n, data[i+1:]
		}
	}
	return n, nil
}

package advisory

import (
	"archive/zip"
	"fmt"
	"io"

	"google.golang.org/protobuf/encoding/protojson"
)

// Export writes the advisories for some packages as an OSV archive, which is how osv-scanner takes its data.
// The records name each package as it is spelled here, and hold only what matching needs.
func (x *Index) Export(w io.Writer, ecosystem string, names []string) error {
	archive := zip.NewWriter(w)
	for i, name := range names {
		entries, err := x.entries(ecosystem, name)
		if err != nil {
			return err
		}
		for j, e := range entries {
			data, err := protojson.Marshal(e.osv(ecosystem, name))
			if err != nil {
				return err
			}
			file, err := archive.CreateHeader(&zip.FileHeader{Name: fmt.Sprintf("%d-%d.json", i, j)})
			if err != nil {
				return err
			}
			if _, err := file.Write(data); err != nil {
				return err
			}
		}
	}
	return archive.Close()
}

package content

import "gostream/internal/codec"

func compressed(c codec.Codec) Type {
	return Type{Kind: Compressed, Name: string(c) + " data", Codec: c}
}

func binary(name string) Type { return Type{Kind: Binary, Name: name} }

var (
	tarArchive = Type{Kind: Tar, Name: "a tar archive"}
	zipArchive = Type{Kind: Zip, Name: "a zip archive"}
	avroFile   = Type{Kind: Avro, Name: "an Avro file"}
)

// libraryTypes returns the library's own types that count. One that is not here
// counts as its parent, and at last as text. Those left out are text themselves,
// or have signatures so short that a user's own binary records would meet them.
func libraryTypes() map[string]Type {
	const office, openDocument = "application/vnd.openxmlformats-officedocument.", "application/vnd.oasis.opendocument."
	return map[string]Type{
		"application/gzip":               compressed(codec.Gzip),
		"application/x-bzip2":            compressed(codec.BZip2),
		"application/zstd":               compressed(codec.Zstd),
		"application/x-xz":               compressed(codec.XZ),
		"application/x-lz4":              compressed(codec.LZ4),
		"application/x-tar":              tarArchive,
		"application/zip":                zipArchive,
		"application/vnd.apache.parquet": {Kind: Parquet, Name: "a Parquet file"},

		office + "spreadsheetml.sheet":         binary("an Excel workbook"),
		office + "wordprocessingml.document":   binary("a Word document"),
		office + "presentationml.presentation": binary("a PowerPoint presentation"),
		openDocument + "spreadsheet":           binary("an OpenDocument workbook"),
		openDocument + "text":                  binary("an OpenDocument document"),
		openDocument + "presentation":          binary("an OpenDocument presentation"),
		openDocument + "graphics":              binary("an OpenDocument drawing"),
		"application/vnd.ms-excel":             binary("an Excel workbook"),
		"application/x-ole-storage":            binary("a Microsoft Office workbook or document"),
		"application/epub+zip":                 binary("an EPUB book"),
		"application/pdf":                      binary("a PDF document"),

		"application/vnd.sqlite3":           binary("an SQLite database"),
		"application/x-msaccess":            binary("an Access database"),
		"application/vnd.apache.arrow.file": binary("an Arrow file"),
		"application/vnd.shp":               binary("a shapefile"),
		"application/vnd.tcpdump.pcap":      binary("a packet capture"),
		"application/dicom":                 binary("a DICOM image"),
		"application/grib":                  binary("a GRIB file"),

		"application/x-7z-compressed":       binary("a 7z archive"),
		"application/vnd.rar":               binary("a RAR archive"),
		"application/vnd.ms-cab-compressed": binary("a cabinet archive"),
		"application/x-rpm":                 binary("an RPM package"),
		"application/lzip":                  binary("lzip data"),

		"image/png":                 binary("a PNG image"),
		"image/jpeg":                binary("a JPEG image"),
		"image/jp2":                 binary("a JPEG 2000 image"),
		"image/jxl":                 binary("a JPEG XL image"),
		"image/gif":                 binary("a GIF image"),
		"image/webp":                binary("a WebP image"),
		"image/tiff":                binary("a TIFF image"),
		"image/bmp":                 binary("a BMP image"),
		"image/avif":                binary("an AVIF image"),
		"image/heic":                binary("a HEIC image"),
		"image/heif":                binary("a HEIF image"),
		"image/vnd.adobe.photoshop": binary("a Photoshop image"),

		"audio/mpeg":      binary("MP3 audio"),
		"audio/flac":      binary("FLAC audio"),
		"audio/wav":       binary("WAV audio"),
		"audio/aiff":      binary("AIFF audio"),
		"application/ogg": binary("Ogg audio or video"),
		"video/mp4":       binary("MP4 audio or video"),
		"video/quicktime": binary("a QuickTime video"),
		"video/webm":      binary("a WebM video"),
		"video/matroska":  binary("a Matroska video"),
		"video/x-msvideo": binary("an AVI video"),

		"application/x-elf":         binary("a compiled program"),
		"application/x-mach-binary": binary("a compiled program"),
		"application/wasm":          binary("a compiled program"),
		"application/x-java-applet": binary("a Java class"),
	}
}

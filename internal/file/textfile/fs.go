package textfile

import "io/fs"

// ReadIn is Read for a file of fsys.
func ReadIn(fsys fs.FS, name string) ([]byte, error) {
	data, err := ReadBytesIn(fsys, name)
	if err != nil {
		return nil, err
	}
	return Decode(data)
}

// ReadBytesIn is ReadBytes for a file of fsys, such as that of an os.Root.
func ReadBytesIn(fsys fs.FS, name string) ([]byte, error) {
	info, err := fs.Stat(fsys, name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, &fs.PathError{Op: "read", Path: name, Err: ErrNotRegular}
	case info.Size() > MaxSize:
		return nil, &fs.PathError{Op: "read", Path: name, Err: ErrTooLarge}
	}
	return fs.ReadFile(fsys, name)
}

package gocodec

// Put saves one value under a key.
func Put[T any](to interface {
	Put(key string, value []byte)
}, key string, value T) error {
	codec, err := New[T]()
	if err != nil {
		return err
	}
	saved, err := codec.Save(&value)
	to.Put(key, saved)
	return err
}

// Get loads one value.
func Get[T any](saved []byte) (value T, err error) {
	codec, err := New[T]()
	if err != nil {
		return value, err
	}
	return codec.Load(saved)
}

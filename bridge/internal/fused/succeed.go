package fused

import (
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"
)

// Succeed readies a chain to take the place of one that has the same functions in older code, or says why it cannot.
func (c *Chain) Succeed(old *Chain, checkType func(function string, before, now arrow.DataType) error) error {
	sharesObjects := len(c.functions) > 1 || old.lent
	for i, f := range c.functions {
		before := old.functions[i]
		if err := checkType(f.Label, before.Type, f.Type); err != nil {
			return err
		}
		if err := checkType(f.Label, before.Hint, f.Hint); err != nil {
			return err
		}
		if sharesObjects && !f.Opened.Conduct.Fuses {
			return fmt.Errorf("%s: it took one row at a call, and now takes whole batches; restart the job for that", f.Label)
		}
	}
	c.lent = old.lent
	c.isRead = old.isRead
	c.readers = old.readers
	return nil
}

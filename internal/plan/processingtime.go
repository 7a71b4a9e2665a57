package plan

// HasProcessingTime reports whether the times of all its rows, and so its watermark, come from the clock.
func (h Handle) HasProcessingTime() bool {
	switch {
	case h.draft == nil:
		return false
	case h.draft.spec.Policy != nil:
		return h.draft.spec.Policy.Processing
	}
	return len(h.draft.inputs) > 0 && allOf(h.draft.inputs, Handle.HasProcessingTime)
}

package kafka

import "github.com/transom/transom/engine"

// Preview lets engine.Peek read the topic apart from the job, and outside its group. The job gives any warnings.
func (s source) Preview() engine.Source {
	return source{&settings{
		brokers:   s.brokers,
		topic:     s.topic,
		security:  s.security,
		format:    s.format,
		declared:  s.declared,
		times:     s.times,
		unit:      s.unit,
		start:     s.start,
		stopAtEnd: s.stopAtEnd,
		reading:   s.reading,
		err:       s.err,
	}}
}

package recovery

import (
	"github.com/transom/transom/bridge/internal/exchange"
	"github.com/transom/transom/proto/workerpb"
)

// marshal returns a request as the log keeps it and as the present worker gets it. They differ for a step whose
// objects that worker holds: it is told their numbers, and any other is given their sources.
func (s *Session) marshal(request *workerpb.Request) (logged, wire []byte, err error) {
	step := request.GetStep()
	whole := step.GetObjects()
	var short []*workerpb.Objects
	holdsAny := false
	for _, piece := range whole {
		if piece.Held != 0 && piece.Life == s.life.number {
			piece = &workerpb.Objects{Held: piece.Held, Rows: piece.Rows, Fresh: piece.Fresh, Wears: piece.Wears}
			holdsAny = true
		}
		short = append(short, piece)
	}
	if !holdsAny || !s.off {
		logged, err = exchange.Marshal(request)
	}
	if !holdsAny || err != nil {
		return logged, logged, err
	}
	step.Objects = short
	wire, err = exchange.Marshal(request)
	step.Objects = whole
	return logged, wire, err
}

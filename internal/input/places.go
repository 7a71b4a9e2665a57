package input

import (
	"context"
	"fmt"
	"slices"

	"github.com/transom/transom/internal/advice/setting"
	"github.com/transom/transom/internal/checkpoint"
	"github.com/transom/transom/window"
)

func freshPlaces(splits []Split) []checkpoint.Split {
	places := make([]checkpoint.Split, len(splits))
	for i, split := range splits {
		places[i] = freshPlace(split)
	}
	return places
}

func freshPlace(split Split) checkpoint.Split {
	next, _ := split.Position()
	return checkpoint.Split{Name: split.Name(), Replays: split.Replays(), Next: next, Greatest: window.MinTime}
}

// Resume readies each split to go on from where a checkpoint left it. It comes before Describe.
func (s *Source) Resume(ctx context.Context, saved checkpoint.Source) error {
	places, err := match(s.splits, saved.Splits)
	if err != nil {
		return err
	}
	for i, f := range s.feeds {
		place := places[i]
		if err := resumeAt(ctx, f.Split, &place, saved.Finished); err != nil {
			return err
		}
		place.Name = f.Name()
		place.Replays = f.Replays()
		f.start = place
	}
	s.saved = saved
	return nil
}

// match finds each split's saved place, by its name or, for one that has moved, its order.
func match(splits []Split, saved []checkpoint.Split) ([]checkpoint.Split, error) {
	byName := map[string][]int{}
	for at, place := range saved {
		byName[place.Name] = append(byName[place.Name], at)
	}
	places := freshPlaces(splits)
	taken := make([]bool, len(saved))
	var unplaced []int
	for i, split := range splits {
		if named := byName[split.Name()]; len(named) > 0 {
			places[i] = saved[named[0]]
			taken[named[0]] = true
			byName[split.Name()] = named[1:]
		} else {
			places[i].Next = 0
			unplaced = append(unplaced, i)
		}
	}
	var left []checkpoint.Split
	for at, place := range saved {
		if !taken[at] {
			left = append(left, place)
		}
	}
	_, seeks := splits[0].Position()
	if len(left) == len(unplaced) && !seeks {
		for n, i := range unplaced {
			places[i] = left[n]
		}
	} else if at := slices.IndexFunc(left, func(s checkpoint.Split) bool { return !s.Ended }); at >= 0 {
		return nil, fmt.Errorf("the job was still reading %s, which is not among its inputs now; put it back under that name, or choose another folder to start again", left[at].Name)
	}
	return places, nil
}

func resumeAt(ctx context.Context, split Split, place *checkpoint.Split, isFinished bool) error {
	_, seeks := split.Position()
	holder := abilitiesOf(split).Holder
	switch {
	case seeks && isFinished:
	case place.Held != nil && holder == nil:
		return fmt.Errorf("it holds text that the job has taken from %s and not yet used; give it a pipe again, as in %s", place.Name, setting.Pipe)
	case seeks:
		if place.Mark != nil {
			if err := split.Verify(ctx, place.Mark); err != nil {
				return err
			}
		}
		return split.Resume(*place)
	case place.Replays && !split.Replays(), split.Replays() && !place.Replays && place.Next > 0:
		return fmt.Errorf("the job was reading %s, and of that and %s only one can be read again; give it the same kind of input", place.Name, split.Name())
	case place.Held != nil:
		place.Ended = false
		return holder.Restore(place.Held)
	case !split.Replays():
		place.Next = 0
		place.Used = 0
		place.Ended = false
	case place.Mark != nil:
		if err := split.Verify(ctx, place.Mark); err != nil {
			return fmt.Errorf("%s has changed in the part that the job has read (%w); put it back, or choose another folder to start again", split.Name(), err)
		}
		if skipTo := abilitiesOf(split).SkipTo; skipTo != nil {
			skipTo(place.Next)
		}
	}
	return nil
}

package setting

var all []Setting

// define takes each spelling's name, and the format of the values that [Setting.With] puts after it.
func define(flag, flagValues, option, optionValues string) Setting {
	s := Setting{spelling{flag, flagValues}, spelling{option, optionValues}}
	all = append(all, s)
	return s
}

// plain defines a setting of which advice gives no example.
func plain(flag, option string) Setting { return define(flag, "", option, "") }

// Settings of inputs. FileColumn and KafkaColumn take a name and a type, and Column is whichever of them was given.
var (
	FileColumn  = define("--schema", " '%s:%s'", "file.Column", "(%q, %q)")
	KafkaColumn = define("--schema", " '%s:%s'", "kafka.Column", "(%q, %q)")
	Column      = plain("--schema", "Column")
	Format      = define("--format", " %s", "file.Format", "(%q)")
	Encoding    = plain("--encoding", "file.Encoding")
	Delimiter   = plain("--delimiter", "file.Delimiter")
	Decimal     = define("--decimal", " '%c'", "file.Decimal", "(%q)")
	MaxRowBytes = plain("--max-row-bytes", "file.MaxRowBytes")
	Follow      = plain("--follow", "file.Follow")
	Repartition = plain("repartition=true", "kafka.Repartition")
	// Pipe is an input that cannot be read again.
	Pipe = plain("cat FILE | transom", "file.Reader")
)

// Times are the settings that say how one column's times are read. A column may have none.
type Times struct {
	Format, Zone, Unit Setting
}

// Seconds writes the setting that makes a column's numbers seconds.
func (t Times) Seconds() string {
	if NamesFlags() || t == EventTimes {
		return Seconds.String()
	}
	return t.Unit.String() + " with the unit time.Second"
}

// Settings of time. Seconds is the unit of event times with its value.
var (
	EventTime     = define("--time", " %s", "engine.Stream.EventTime", "(%q)")
	IdleTimeout   = plain("--idle-timeout", "engine.IdleTimeout")
	LocalTimeZone = define("--local-time-zone", " %s", "sql.Catalog.LocalTimeZone", " with %s")
	OutOfOrder    = plain("--out-of-order", "engine.OutOfOrder")
	Seconds       = plain("--time-unit s", "engine.TimeUnit(time.Second)")

	// EventTimes read the column of event times.
	EventTimes = Times{
		Format: plain("--time-format", "engine.TimeFormat"),
		Zone:   plain("--time-zone", "engine.TimeZone"),
		Unit:   plain("--time-unit", "engine.TimeUnit"),
	}
	// FileTimes read a file's columns that are declared as timestamps.
	FileTimes = Times{
		Format: plain("--time-format", "file.Times"),
		Zone:   plain("--time-zone", "file.Times"),
		Unit:   plain("--time-unit", "file.Times"),
	}
	// KafkaTimes do so for a topic.
	KafkaTimes = Times{
		Format: plain("--time-format", "kafka.Times"),
		Zone:   plain("--time-zone", "kafka.Times"),
		Unit:   plain("--time-unit", "kafka.Times"),
	}
)

// Settings of a run. SkipRow takes a split's name and a position.
var (
	Checkpoint             = plain("--checkpoint", "engine.Checkpoint")
	AllowChangedAggregates = plain("--allow-changed-aggregates", "engine.AllowChangedAggregates")
	AllowDroppedState      = plain("--allow-dropped-state", "engine.AllowDroppedState")
	DropFailedWindows      = plain("--drop-failed-windows", "engine.DropFailedWindows")
	Named                  = plain("--name", "engine.Stream.Named")
	Rejected               = plain("--rejected FILE", "engine.RejectTo")
	SkipRow                = define("--skip-row", " '%s:%d'", "engine.SkipRow", "(%q, %d)")
	MaxChainedTimers       = plain("--max-chained-timers", "engine.MaxChainedTimers")
	MaxLiveState           = plain("--max-live-state", "engine.MaxLiveState")
	MaxWindowsPerRow       = plain("--max-windows-per-row", "engine.MaxWindowsPerRow")
	NoCompile              = plain("--no-compile", "bridge.NoCompile")
	Parallelism            = plain("--parallelism", "engine.Parallelism")
)

// Settings of functions. Those that the worker names are in python/transom/_settings.py.
var (
	Python      = plain("--python", "bridge.Interpreter")
	CallTimeout = plain("--call-timeout", "bridge.CallTimeout")
	SQLFunction = plain("--udf NAME=file.py:Class", "sql.Catalog.Function or sql.Catalog.Aggregate")
	Key         = plain("--key or --key-fn", "engine.Stream.KeyBy")
	// Filter is the function that chooses rows, which advice offers for rows that a later stage cannot take.
	Filter = plain("--filter", "engine.Stream.Filter")
)

package interpreter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/transom/transom/bridge/internal/process"
)

// StartDriver returns a process that is ready to run a script. folder is private to it and its host.
func StartDriver(ctx context.Context, config Config, folder string, stdio process.Stdio) (*process.Driver, error) {
	return start(ctx, config, func(ctx context.Context, config Config, python string, serve bool) (*process.Driver, greeting, error) {
		var said greeting
		command, err := bootCommand(config, python, folder, "drive", serve)
		if err != nil {
			return nil, said, err
		}
		command.Args = append(command.Args, folder)
		driver, err := process.StartDriver(command, stdio)
		if err != nil {
			return nil, said, fmt.Errorf("cannot run Python (%w): %s", err, config.chooseAnother())
		}
		select {
		case <-ctx.Done():
			err = context.Cause(ctx)
		case line := <-driver.Messages():
			if json.Unmarshal(line, &said) != nil {
				err = fmt.Errorf("cannot start %s: %s", python, config.chooseAnother())
			}
		}
		if err != nil || !said.Ready {
			return nil, said, errors.Join(err, driver.Close())
		}
		return driver, said, nil
	})
}

"""One module a suite, found by being here. Each defines `run(options: Options) -> Report`."""

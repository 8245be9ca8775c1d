# `doorman agent approve` adds to this log.
version: 1
entries: []
